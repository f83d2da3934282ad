package arrowio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	// headBytes is how much of a file is looked at to tell its format and, for a pipe, its columns' kinds.
	headBytes = 4 << 20
	// headPatience is how long a slow pipe gets to fill the head, once it has given a few lines.
	headPatience = 2 * time.Second
)

// source is the bytes of a data file, unzipped. A regular file can be read many times, a pipe once.
type source struct {
	regular *io.SectionReader // nil for a pipe
	pipe    io.Reader         // what follows the head
	zipped  bool

	head  []byte
	short bool // the head is all there is

	// progress hears of bytes as they are stored, of passes times the size in all.
	progress func(done, total int64)
	passes   int64
	done     int64

	cleanups []func() error
}

func (s *source) open(path string, stdin io.Reader) error {
	r := stdin
	if path != "-" {
		file, err := os.Open(path)
		if pathError := new(os.PathError); errors.As(err, &pathError) {
			return pathError.Err // the caller names the file
		}
		r, s.cleanups = file, append(s.cleanups, file.Close)
	}
	if file, ok := r.(*os.File); ok {
		info, err := file.Stat()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return errors.New("it is a folder; name one file")
		case info.Mode().IsRegular():
			start, err := file.Seek(0, io.SeekCurrent)
			if err != nil {
				return err
			}
			s.regular = io.NewSectionReader(file, start, info.Size()-start)
			r = io.NewSectionReader(s.regular, 0, s.regular.Size())
		}
	}
	buffered := bufio.NewReader(r)
	magic, _ := buffered.Peek(2) // an error comes up again below
	s.zipped = bytes.Equal(magic, []byte{0x1f, 0x8b})
	r, err := s.unzip(buffered)
	if err != nil {
		return err
	}
	return s.readHead(r)
}

func (s *source) unzip(r io.Reader) (io.Reader, error) {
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

// readHead fills the head, or as much of it as a live pipe gives in good time.
func (s *source) readHead(r io.Reader) error {
	type chunk struct {
		data []byte
		err  error
	}
	chunks, buffer := make(chan chunk, 1), make([]byte, 64<<10)
	read := func() {
		n, err := r.Read(buffer)
		chunks <- chunk{buffer[:n], err}
	}
	var impatience <-chan time.Time
	for len(s.head) < headBytes {
		go read()
		select {
		case c := <-chunks:
			s.head = append(s.head, c.data...)
			if s.short = errors.Is(c.err, io.EOF); s.short {
				s.pipe = bytes.NewReader(nil)
				return nil
			} else if c.err != nil {
				return c.err
			}
		case <-impatience:
			// One read is still under way, and its bytes come first.
			var late *bytes.Reader
			var lateErr error
			s.pipe = readerFunc(func(p []byte) (int, error) {
				if late == nil {
					c := <-chunks
					late, lateErr = bytes.NewReader(c.data), c.err
				}
				if late.Len() > 0 {
					return late.Read(p)
				} else if lateErr != nil {
					return 0, lateErr
				}
				return r.Read(p)
			})
			return nil
		}
		if impatience == nil && s.regular == nil && (isArrowStream(s.head) || bytes.Count(s.head, []byte("\n")) >= 2) {
			impatience = time.After(headPatience)
		}
	}
	s.pipe = r
	return nil
}

// repeatable reports whether reader may be called more than once.
func (s *source) repeatable() bool { return s.regular != nil || s.short }

// headLines is the head without a last line that is cut short.
func (s *source) headLines() []byte {
	if s.short {
		return s.head
	}
	end := bytes.LastIndexAny(s.head, "\r\n") + 1
	if bytes.HasPrefix(s.head, []byte{0xff, 0xfe}) { // UTF-16 puts a zero after each line end
		end = min(end+1, len(s.head))
	}
	return slices.Clip(s.head[:end])
}

// reader starts at the first byte.
func (s *source) reader() (io.Reader, error) {
	if s.regular == nil {
		return s.counted(io.MultiReader(bytes.NewReader(s.head), s.pipe)), nil
	}
	return s.unzip(bufio.NewReaderSize(s.counted(io.NewSectionReader(s.regular, 0, s.regular.Size())), 64<<10))
}

func (s *source) counted(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		s.advance(n)
		return n, err
	})
}

func (s *source) advance(n int) {
	s.done += int64(n)
	if s.regular == nil {
		s.progress(s.done, 0)
	} else {
		s.progress(min(s.done/s.passes, s.regular.Size()), s.regular.Size())
	}
}

// randomAccess serves the formats that keep their index at the end. What comes zipped or through a pipe
// is first copied to a temporary file.
func (s *source) randomAccess() (*io.SectionReader, error) {
	switch {
	case s.regular != nil && !s.zipped:
		return io.NewSectionReader(readerAtFunc(func(p []byte, at int64) (int, error) {
			n, err := s.regular.ReadAt(p, at)
			s.advance(n)
			return n, err
		}), 0, s.regular.Size()), nil
	case s.short:
		return io.NewSectionReader(bytes.NewReader(s.head), 0, int64(len(s.head))), nil
	}
	r, err := s.reader()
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

func (s *source) close() error {
	var errs []error
	for _, cleanup := range s.cleanups {
		errs = append(errs, cleanup())
	}
	s.cleanups = nil
	return errors.Join(errs...)
}
