package parquet

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

// partFile is where a part lies in its folder.
type partFile struct {
	name         string // with slashes, from the folder on
	size         int64
	keys, values []string // of the key=value folders above it
	order        []string
}

// listParts returns the Parquet files under root, with part-2 before part-10.
func listParts(root string, warn func(string)) ([]partFile, error) {
	var files []partFile
	var others []string
	tree := os.DirFS(root)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if name == "_delta_log" {
			warn("it is a Delta table, whose log is not read, so rows that were deleted or replaced may be included; export the table to Parquet")
		}
		switch {
		case isBookkeeping(entry) && entry.IsDir():
			return fs.SkipDir
		case isBookkeeping(entry) || entry.IsDir():
			return nil
		}
		info, err := fs.Stat(tree, name) // through a link
		if err != nil {
			return err
		}
		if info.Mode().IsRegular() && isPart(tree, name) {
			files = append(files, newPartFile(name, info.Size()))
		} else {
			others = append(others, name)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(files) == 0:
		return nil, errors.New("it is a folder with no Parquet files; name one file")
	case len(others) == 1:
		warn(fmt.Sprintf("%q is left out, since it is not a Parquet file", others[0]))
	case len(others) > 1:
		warn(fmt.Sprintf("%q and %d more are left out, since they are not Parquet files", others[0], len(others)-1))
	}
	slices.SortStableFunc(files, func(a, b partFile) int { return slices.Compare(a.order, b.order) })
	return files, nil
}

// isBookkeeping reports whether a writer made an entry for itself, such as _SUCCESS, _temporary or a checksum.
func isBookkeeping(entry fs.DirEntry) bool {
	name := entry.Name()
	isKey := entry.IsDir() && strings.Contains(name, "=")
	return name[0] == '.' || name[0] == '_' && !isKey || strings.HasSuffix(name, ".crc") || strings.HasSuffix(name, "_$folder$")
}

// isPart also goes by content, since Hive's parts have no extension. A file that cannot be opened fails later.
func isPart(tree fs.FS, name string) bool {
	file, err := tree.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	const enough = 64
	head, _ := io.ReadAll(io.LimitReader(file, enough))
	return strings.EqualFold(path.Ext(name), ".parquet") || hasMagic(head)
}

var digits = regexp.MustCompile(`[0-9]+`)

func newPartFile(name string, size int64) partFile {
	// No name is longer than 255 bytes, so numbers padded to that sort by their values.
	padded := digits.ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("%0255s", number) })
	file := partFile{name: name, size: size, order: strings.Split(padded, "/")}
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if key, value, found := strings.Cut(folder, "="); found {
			file.keys, file.values = append(file.keys, unescape(key)), append(file.values, unescape(value))
		}
	}
	return file
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// nullValue is how a folder's name spells a null.
const nullValue = "__HIVE_DEFAULT_PARTITION__"

// key is a column whose values are in the names of folders.
type key struct {
	name string
	form *columnar.Form
}

func keysOf(files []partFile, config model.Columns) ([]key, error) {
	values := make([][]string, len(files[0].keys))
	for _, file := range files {
		if !slices.Equal(file.keys, files[0].keys) {
			return nil, fmt.Errorf("%s and %s lie in folders with different keys; move one, or name a folder further down", files[0].name, file.name)
		}
		for i, value := range file.values {
			if value != nullValue {
				values[i] = append(values[i], value)
			}
		}
	}
	var keys []key
	for i, name := range files[0].keys {
		keys = append(keys, key{name, keyForm(name, values[i], config)})
	}
	return keys, nil
}

var int32Form = columnar.FormOf(arrow.PrimitiveTypes.Int32, nil)

// keyForm is int32 if all the values fit, as in pyarrow. As in CSV, it knows booleans, and a copied column keeps its zeros.
func keyForm(name string, values []string, config model.Columns) *columnar.Form {
	isCopied := mentions(model.Columns{ID: config.ID, Keep: config.Keep}, name) && !mentions(model.Columns{Features: config.Features}, name)
	whole, boolean := true, true
	for _, value := range values {
		n, err := strconv.ParseInt(value, 10, 32)
		whole = whole && err == nil && (!isCopied || value == strconv.FormatInt(n, 10))
		boolean = boolean && (strings.EqualFold(value, "true") || strings.EqualFold(value, "false"))
	}
	switch {
	case mentions(model.Columns{Text: config.Text}, name):
	case whole:
		return int32Form
	case boolean:
		return columnar.BoolForm
	}
	return columnar.TextForm
}

// column has the same value in every row.
func (k key) column(value string) column {
	c := column{Field: columnar.Field{Name: k.name, Form: k.form}}
	c.made = func(_ int64, rows int) columnar.Column {
		switch k.form {
		case columnar.TextForm:
			return columnar.TextColumn(slices.Repeat([]string{value}, rows), nil)
		case columnar.BoolForm:
			return columnar.BoolColumn(rows, func(int) bool { return strings.EqualFold(value, "true") }, nil)
		}
		n, _ := strconv.ParseInt(value, 10, 32)
		return columnar.Column{Form: int32Form, Len: rows, Data: slices.Repeat(le.AppendUint32(nil, uint32(n)), rows)}
	}
	if value == nullValue {
		c.made = nulls(c.Form)
	}
	return c
}
