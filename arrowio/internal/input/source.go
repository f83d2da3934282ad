package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	// headBytes is how much of a file is looked at to tell its format and, for a pipe, its columns' kinds.
	headBytes = 4 << 20
	// headTimeout is how long a slow pipe gets to fill the head, once it has given a few lines.
	headTimeout = 2 * time.Second
	// readBytes is enough to make the cost of each system call small.
	readBytes = 64 << 10
)

// Source is the bytes of a data file, unzipped. A regular file can be read many times, a pipe once.
type Source struct {
	regular *io.SectionReader // nil for a pipe
	pipe    io.Reader         // what follows the head
	zipped  bool

	Head     []byte // the first bytes, from which the format is told
	complete bool   // the head is all there is

	// Checking, if set, hears of the first pass in place of progress.
	Checking func(done, total int64)

	// progress hears of bytes as they are stored, of passes times the size in all.
	progress func(done, total int64)
	passes   int64
	done     int64

	cleanups []func() error
}

// OpenSource opens the file at path, or stdin if that is "-", and reads its Head. Progress hears of
// bytes as they are read. A slow pipe's head ends early, once it has two lines or isStream accepts it.
func OpenSource(path string, stdin io.Reader, progress func(done, total int64), isStream func(head []byte) bool) (*Source, error) {
	s := &Source{progress: progress, passes: 1}
	r, err := s.open(path, stdin)
	if err == nil {
		err = s.readHead(r, isStream)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// open returns the unzipped bytes from their start.
func (s *Source) open(path string, stdin io.Reader) (io.Reader, error) {
	r := stdin
	if path != "-" {
		file, err := os.Open(path)
		if pathError := new(os.PathError); errors.As(err, &pathError) {
			return nil, pathError.Err // the caller names the file
		}
		r, s.cleanups = file, append(s.cleanups, file.Close)
	}
	if file, ok := r.(*os.File); ok {
		info, err := file.Stat()
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, errors.New("it is a folder; name one file")
		case info.Mode().IsRegular():
			start, err := file.Seek(0, io.SeekCurrent)
			if err != nil {
				return nil, err
			}
			s.regular = io.NewSectionReader(file, start, info.Size()-start)
			r = io.NewSectionReader(s.regular, 0, s.regular.Size())
		}
	}
	buffered := bufio.NewReader(r)
	magic, _ := buffered.Peek(2) // an error comes up again below
	s.zipped = bytes.Equal(magic, []byte{0x1f, 0x8b})
	return s.unzip(buffered)
}

func (s *Source) unzip(r io.Reader) (io.Reader, error) {
	if !s.zipped {
		return r, nil
	}
	unzipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, damagedZip(err)
	}
	return readerFunc(func(p []byte) (int, error) {
		n, err := unzipped.Read(p)
		if err != nil && !errors.Is(err, io.EOF) {
			err = damagedZip(err)
		}
		return n, err
	}), nil
}

// damagedZip hides an unexpected EOF, which a reader further on might take for its own.
func damagedZip(err error) error {
	return errors.New("the gzip file is damaged or cut short: " + err.Error())
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// FirstPass returns all the bytes ahead of a call to Reader, or nil if they can be read only once.
func (s *Source) FirstPass() (io.Reader, error) {
	if s.regular == nil && !s.complete {
		return nil, nil
	}
	if s.Checking == nil {
		s.passes = 2
		return s.Reader()
	}
	var done int64
	return s.read(func(n int) {
		done += int64(n)
		s.Checking(done, s.size())
	})
}

// size is 0 for a pipe.
func (s *Source) size() int64 {
	if s.regular == nil {
		return 0
	}
	return s.regular.Size()
}

// Reader starts at the first byte.
func (s *Source) Reader() (io.Reader, error) { return s.read(s.advance) }

// read tells advance of the bytes as they are stored.
func (s *Source) read(advance func(n int)) (io.Reader, error) {
	if s.regular == nil {
		return counted(io.MultiReader(bytes.NewReader(s.Head), s.pipe), advance), nil
	}
	return s.unzip(bufio.NewReaderSize(counted(io.NewSectionReader(s.regular, 0, s.regular.Size()), advance), readBytes))
}

func counted(r io.Reader, advance func(n int)) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		advance(n)
		return n, err
	})
}

func (s *Source) advance(n int) {
	s.done += int64(n)
	if s.regular == nil {
		s.progress(s.done, 0)
	} else {
		s.progress(min(s.done/s.passes, s.regular.Size()), s.regular.Size())
	}
}

// RandomAccess serves the formats that keep their index at the end. What comes zipped or through a pipe
// is first copied to a temporary file.
func (s *Source) RandomAccess() (*io.SectionReader, error) {
	switch {
	case s.regular != nil && !s.zipped:
		return io.NewSectionReader(readerAtFunc(func(p []byte, at int64) (int, error) {
			n, err := s.regular.ReadAt(p, at)
			s.advance(n)
			return n, err
		}), 0, s.regular.Size()), nil
	case s.complete:
		return io.NewSectionReader(bytes.NewReader(s.Head), 0, int64(len(s.Head))), nil
	}
	r, err := s.Reader()
	if err != nil {
		return nil, err
	}
	spool, err := os.CreateTemp("", "hinge-input-")
	if err != nil {
		return nil, fmt.Errorf("copying it to a temporary file: %w", err)
	}
	s.cleanups = append(s.cleanups, spool.Close)
	if os.Remove(spool.Name()) != nil { // Windows cannot remove an open file
		s.cleanups = append(s.cleanups, func() error { return os.Remove(spool.Name()) })
	}
	size, err := io.Copy(spool, r)
	return io.NewSectionReader(spool, 0, size), err
}

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, at int64) (int, error) { return f(p, at) }

// Close releases the file. It leaves stdin open.
func (s *Source) Close() error {
	var errs []error
	for _, cleanup := range s.cleanups {
		errs = append(errs, cleanup())
	}
	s.cleanups = nil
	return errors.Join(errs...)
}
