package arrowio

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

type fileFormat int

const (
	csvFormat fileFormat = iota
	svmFormat
	parquetFormat
	streamFormat  // Arrow IPC
	indexedFormat // Arrow IPC with a footer
)

// svmStart matches text whose first row with a feature is LIBSVM's.
var svmStart = regexp.MustCompile(`^\x{feff}?(?:[ \t]*(?:[-+.\d]+[ \t]*)?(?:#.*)?\r?\n)*[ \t]*(?:[-+.\deE]+[ \t]+)?(?:qid|\d+):[-+.\deE]+(?:\s|$)`)

// strangers are the starts of formats that people may hope are read.
var strangers = []struct{ start, advice string }{
	{"PK\x03\x04", "it is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
	{"\xd0\xcf\x11\xe0", "it is an old Excel workbook; save it as CSV"},
	{"\x28\xb5\x2f\xfd", "it is packed with zstd; unpack it, or use gzip"},
	{"\xfd7zXZ\x00", "it is packed with xz; unpack it, or use gzip"},
	{"BZh9", "it is packed with bzip2; unpack it, or use gzip"},
	{"FEA1", "it is Feather version 1; write version 2, which is Arrow IPC"},
	{`{"`, "it is JSON; save it as CSV, Parquet or Arrow"},
	{`[{`, "it is JSON; save it as CSV, Parquet or Arrow"},
}

// formatOfContent tells a file's format from its first bytes. Its name only decides among what they leave open.
func formatOfContent(path string, head []byte) (fileFormat, error) {
	switch {
	case len(head) == 0:
		return 0, errors.New("the file is empty")
	case bytes.HasPrefix(head, []byte("PAR1\x15")) || bytes.HasPrefix(head, []byte("PAR1")) && bytes.IndexByte(head, 0) >= 0:
		return parquetFormat, nil
	case bytes.HasPrefix(head, []byte(fileMagic+"\x00")):
		return indexedFormat, nil
	case isArrowStream(head):
		return streamFormat, nil
	}
	for _, stranger := range strangers {
		if bytes.HasPrefix(head, []byte(stranger.start)) {
			return 0, errors.New(stranger.advice)
		}
	}
	switch extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")); extension {
	case ".svm", ".libsvm", ".svmlight":
		return svmFormat, nil
	case ".arrow", ".arrows", ".feather", ".ipc", ".stream":
		return streamFormat, nil // from before Arrow 0.15, or else its reader says what is wrong
	case ".parquet":
		return 0, fmt.Errorf("it is named %s, but does not start as Parquet does", extension)
	}
	start := head[:min(len(head), 64<<10)]
	switch utf16 := bytes.HasPrefix(head, []byte{0xff, 0xfe}) || bytes.HasPrefix(head, []byte{0xfe, 0xff}); {
	case svmStart.Match(start):
		return svmFormat, nil
	case !utf16 && bytes.IndexByte(start[:min(len(start), 8)], 0) >= 0:
		return 0, errors.New("it is not CSV in UTF-8, Parquet, Arrow IPC or LIBSVM text")
	}
	return csvFormat, nil
}

func isArrowStream(head []byte) bool { return bytes.HasPrefix(head, []byte{0xff, 0xff, 0xff, 0xff}) }
