package cmd

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeFile gives path what write writes, whole or not at all. It starts before
// write does, so that a path that cannot be written fails ahead of long work.
// The path - is stdout.
func writeFile(path string, write func(io.Writer) error) error {
	if path == "-" {
		return buffered(os.Stdout, write)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return writeInPlace(path, write)
	}
	mode := fs.FileMode(0o666)
	if err == nil {
		mode = old.Mode().Perm()
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".hinge-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if err = buffered(draft, write); err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// writeInPlace is for devices and pipes, which a rename would replace.
func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return errors.Join(buffered(file, write), file.Close())
}

func buffered(file *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

func writeBytes(path string, data []byte) error {
	return writeFile(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// checkOutput refuses an output that is missing, or that would replace one of the inputs.
func checkOutput(output string, inputs ...string) error {
	if output == "" {
		return usagef("say where to write the result, with -o FILE")
	}
	for _, input := range inputs {
		out, outErr := os.Stat(output)
		in, inErr := os.Stat(input)
		if outErr == nil && inErr == nil && os.SameFile(out, in) {
			return usagef("writing %s would replace an input; choose another name", output)
		}
	}
	return nil
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func printf(format string, args ...any) error {
	_, err := fmt.Printf(format, args...)
	return err
}
