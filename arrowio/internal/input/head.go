package input

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"
)

// readHead fills the head, or as much of it as a live pipe gives in good time.
func (s *Source) readHead(r io.Reader, isStream func(head []byte) bool) error {
	type chunk struct {
		data []byte
		err  error
	}
	chunks, buffer := make(chan chunk, 1), make([]byte, readBytes)
	read := func() {
		n, err := r.Read(buffer)
		chunks <- chunk{buffer[:n], err}
	}
	var timeout <-chan time.Time
	for len(s.Head) < headBytes {
		go read()
		select {
		case c := <-chunks:
			s.Head = append(s.Head, c.data...)
			if errors.Is(c.err, io.EOF) {
				s.complete, s.pipe = true, bytes.NewReader(nil)
				return nil
			}
			if c.err != nil {
				return c.err
			}
		case <-timeout:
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
		if timeout == nil && s.regular == nil && (isStream(s.Head) || bytes.Count(s.Head, []byte("\n")) >= 2) {
			timeout = time.After(headTimeout)
		}
	}
	s.pipe = r
	return nil
}

// HeadLines is the head without a last line that is cut short.
func (s *Source) HeadLines() []byte {
	if s.complete {
		return s.Head
	}
	end := bytes.LastIndexAny(s.Head, "\r\n") + 1
	if bytes.HasPrefix(s.Head, []byte{0xff, 0xfe}) { // UTF-16 puts a zero after each line end
		end = min(end+1, len(s.Head))
	}
	return slices.Clip(s.Head[:end])
}
