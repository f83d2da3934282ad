package input

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// unsupported lists the starts of formats that people may expect to be read.
var unsupported = []struct{ start, advice string }{
	{"PK\x03\x04", "it is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
	{"\xd0\xcf\x11\xe0", "it is an old Excel workbook; save it as CSV"},
	{"\x28\xb5\x2f\xfd", "it is packed with zstd; unpack it, or use gzip"},
	{"\xfd7zXZ\x00", "it is packed with xz; unpack it, or use gzip"},
	{"BZh9", "it is packed with bzip2; unpack it, or use gzip"},
	{"FEA1", "it is Feather version 1; write version 2, which is Arrow IPC"},
}

// sampleBytes is how much of the head Format.LooksLike sees, which bounds the time that a pattern takes.
const sampleBytes = 64 << 10

// Detect picks a file's format by its magic bytes, else by its name, else by the look of its
// first lines. Where several formats show the same sign, the first wins.
func Detect(formats []Format, path string, head []byte) (Format, error) {
	if len(head) == 0 {
		return Format{}, errors.New("the file is empty")
	}
	for _, format := range formats {
		if format.HasMagic != nil && format.HasMagic(head) {
			return format, nil
		}
	}
	for _, other := range unsupported {
		if bytes.HasPrefix(head, []byte(other.start)) {
			return Format{}, errors.New(other.advice)
		}
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	for _, format := range formats {
		if slices.Contains(format.Extensions, extension) {
			return format, nil
		}
	}
	sample := head[:min(len(head), sampleBytes)]
	for _, format := range formats {
		if format.LooksLike != nil && format.LooksLike(sample) {
			return format, nil
		}
	}
	return Format{}, errors.New("it is not CSV in UTF-8, JSON, Parquet, Arrow IPC, ARFF or LIBSVM text")
}
