package arff

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// reading is a file's content, spelt for comparison: "name=cell|cell" for each column, with text in quotes.
type reading struct {
	columns, warnings string
	opened            bool
	err               error
}

func read(file io.Reader, roles model.Columns, size int) (r reading) {
	source, err := input.OpenSource("-", file, func(int64, int64) {}, func([]byte) bool { return false })
	if err != nil {
		return reading{err: err}
	}
	defer source.Close()
	warn := func(message string) { r.warnings += message + "\n" }
	batches, err := open(source, input.Options{Columns: roles, Limits: model.Limits{Features: 8}, BatchRows: size, Warn: warn})
	if r.err, r.opened = err, err == nil; err != nil {
		return r
	}
	var names []string
	cells := map[string][]string{}
	for rows, err := range batches.Rows {
		if r.err = err; err != nil {
			return r
		}
		names = nil
		for _, c := range rows.Columns {
			names = append(names, c.Name)
			for i := range rows.Len {
				cells[c.Name] = append(cells[c.Name], spell(c, i))
			}
		}
	}
	for i, name := range names {
		names[i] += "=" + strings.Join(cells[name], "|")
	}
	r.columns = strings.Join(names, " ")
	return r
}

func spell(c model.Column, i int) string {
	switch {
	case c.Null != nil && c.Null[i]:
		return "_"
	case c.Kind == model.Float:
		return fmt.Sprint(c.Floats[i])
	case c.Kind == model.Text:
		return fmt.Sprintf("%q", c.Texts[i])
	case c.Kind == model.Timestamp:
		return time.Unix(0, c.Ints[i]).UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(c.Ints[i])
}

var defaults = model.DefaultSpec().Columns

const (
	header = "@relation demo\n@attribute 'wind speed' numeric\n@attribute zone {1,2,'New York'}\n@attribute label {a,b}\n@data\n"
	clean  = header + "0,1,a\n-2.5,'New York',b\n?,?,a\n"
)

func TestFilesAsToolsWriteThem(t *testing.T) {
	const want = `wind speed=0|-2.5|_ zone="1"|"New York"|_ label="a"|"b"|"a"`
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(zip, clean)
	zip.Close()
	for name, file := range map[string]string{
		"clean":            clean,
		"comments":         "% Caf\xe9's data, {v2}\n\n" + with("\n", " % it's so\n%\n\n"),
		"capitals":         with("@relation", "@RELATION", "@attribute", "@Attribute", "numeric", "REAL", "@data", "@DATA", "label", "Label"),
		"double quotes":    with("'", `"`),
		"spaces and tabs":  with(",", " ,\t"),
		"no space":         with(" {", "{"),
		"a range":          with("numeric", "integer [-5, 5]"),
		"MOA's commas":     with(",a\n", ",a,\n", ",b\n", ",b,\n"),
		"weights of 1":     with(",a\n", ",a,{1}\n"),
		"sparse":           header + "{}\n{0 -2.5, 1 'New York', 2 b}\n{0 ?,1 ?}\n",
		"Windows":          "\ufeff" + with("\n", "\r\n"),
		"CR":               with("\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"gzip":             zipped.String(),
	} {
		if name != "gzip" && !Format.LooksLike([]byte(file)) {
			t.Errorf("%s is not recognised", name)
		}
		for _, size := range []int{1, 3, 100} {
			if got := read(strings.NewReader(file), defaults, size); got.columns != want || got.warnings != "" {
				t.Errorf("%s, %d rows at a time: got %+v", name, size, got)
			}
		}
	}
}

func TestValues(t *testing.T) {
	const when = "x=2024-05-03T14:30:00Z"
	roles := model.Columns{Label: "y", ID: "id", Text: []string{"zip"}, Ignore: []string{"junk"}}
	for _, c := range []struct{ attribute, rows, want string }{
		{"x string", `'it\'s 5\%, {ok}\n'` + "\n'?'\n?\nNA\n''\n{}", `x="it's 5%, {ok}\n"|"?"|_|"NA"|_|_`},
		{`x {'\'(-inf-5]\'',b}`, `'\'(-inf-5]\''`, `x="'(-inf-5]'"`},
		{"x real", "1.5E3\nNaN\n-Infinity", "x=1500|_|-Inf"},
		{"x real", "", "x="},
		{"id numeric", "9007199254740993\n2.0", "id=9007199254740993|2"},
		{"zip numeric", "02134", `zip="02134"`},
		{"junk numeric", "1\nbroken", "junk=1|_"},
		{"junk date 'ww z'", "'18 CST'", `junk="18 CST"`},
		{"x date", "2024-05-03T14:30:00", when},
		{`x date "yyyy-MM-dd HH:mm:ss"`, `"2024-05-03 14:30:00"`, when},
		{"x date yyyyMMddHHmm", "202405031430", when},
		{"x date yyyy_MM_dd_HH_mm", "2024_05_03_14_30", when},
		{"x date 'MM/dd/yy hh:mm a'", "'5/3/24 2:30 PM'", when},
		{`x date "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"`, "2024-05-03T16:30:00.250+02:00", "x=2024-05-03T14:30:00.25Z"},
	} {
		if got := read(strings.NewReader("@attribute "+c.attribute+"\n@data\n"+c.rows), roles, 2); got.columns != c.want {
			t.Errorf("%s: got %+v, want %s", c.attribute, got, c.want)
		}
	}
}

func TestWhichAttributeIsTheLabel(t *testing.T) {
	for _, c := range []struct {
		attributes  string
		roles       model.Columns
		want, taken string
	}{
		{"x real,play {no yes}", defaults, "x= label=", "play"},
		{"Class {1 2},x real", defaults, "label= x=", "Class"},
		{"label {1 2},play {no yes}", defaults, "label= play=", ""},
		{"x real,z real", defaults, "x= z=", ""},
		{"x real,play {no yes}", model.Columns{Label: "x"}, "x= play=", ""},
		{"x real,play {no yes}", model.Columns{Label: "slip"}, "x= play=", ""},
		{"x real,play {no yes}", model.Columns{Label: "label", Features: []string{"play"}}, "x= play=", ""},
	} {
		got := read(strings.NewReader("@attribute "+strings.ReplaceAll(c.attributes, ",", "\n@attribute ")+"\n@data\n"), c.roles, 1)
		if got.columns != c.want || strings.Count(got.warnings, fmt.Sprintf("%q is taken as the label", c.taken)) != min(1, len(c.taken)) {
			t.Errorf("%s: got %+v", c.attributes, got)
		}
	}
}

func TestWeights(t *testing.T) {
	got := read(strings.NewReader(header+"1,1,a,{2.5}\n2,1,a\n{0 3}, {0}\n"), model.Columns{Label: "label", Weight: "w"}, 2)
	if !strings.HasSuffix(got.columns, " w=2.5|1|0") {
		t.Errorf("got %+v", got)
	}
}

func TestRefusalsComeBeforeAnyRow(t *testing.T) {
	var wide strings.Builder
	for i := range 9 {
		fmt.Fprintf(&wide, "@attribute x%d real\n", i)
	}
	for file, want := range map[string]string{
		clean + "1,1\n":                                  "line 9: the row has 2 values, but the header declares 3",
		clean + "1,,a\n":                                 "write ? for a missing value",
		clean + "1,New York,a\n":                         "put quotes around a value",
		clean + "fast,1,a\n":                             `line 9: attribute "wind speed" is numeric, but here it has "fast"`,
		clean + "1,3,a\n":                                `line 9: "3" is not among the values of attribute "zone"`,
		clean + "1,'New York,a\n":                        "is never closed",
		clean + "1,Z\xfcrich,a\n":                        "is not UTF-8",
		clean + "1,1,a,{2}\n":                            "set columns.weight",
		clean + "1,1,a,{-2}\n":                           `the weight "-2"`,
		clean + "{3 a}\n":                                `"3" is no index`,
		clean + "{1 1, 0 2}\n":                           "index 0 comes after 1",
		clean + "{0 1\n":                                 "a sparse row is pairs",
		clean + clean:                                    "line 9: a second header",
		"@attribute x real\n":                            "there is no @data line",
		"@attribute x real\n1\n":                         `line 2: "1" stands where`,
		"@relation r\n@data\n":                           "before any @attribute",
		"@attribute wind speed real\n":                   "put quotes around a name with spaces",
		"@attribute x {a,\nb}\n":                         "need a }",
		"@attribute bag relational\n":                    "flatten it",
		"@attribute x real\n@attribute x real\n@data\n":  `both named "x"`,
		"@attribute x date 'yyyy z'\n@data\n":            `"z" in the date format`,
		"@attribute x date\n@data\n2024-02-30T00:00:00":  "line 3: attribute \"x\" is a date of the form",
		wide.String() + "@data\n":                        "limits.features is 8",
		"% " + strings.Repeat("a", input.MaxRowBytes+10): "line 1: it is longer than 16 MiB",
	} {
		if got := read(strings.NewReader(file), defaults, 1); got.opened || !strings.Contains(got.err.Error(), want) {
			t.Errorf("%.200q: got %+v, want %q", file, got, want)
		}
	}
}

func TestLongPipeIsReadOnce(t *testing.T) {
	const rows = 5000
	file := header + strings.Repeat("1,2,b % "+strings.Repeat("-", 1000)+"\n", rows)
	if got := read(strings.NewReader(file), defaults, 100); strings.Count(got.columns, `"b"`) != rows {
		t.Errorf("got %.100s, %v", got.columns, got.err)
	}
	if got := read(strings.NewReader(file+"1,2,c\n"), defaults, 100); !got.opened || !strings.HasPrefix(fmt.Sprint(got.err), "line 5006: ") {
		t.Errorf("got %v", got.err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add(header + "{0 1, 1 'New York'}, {2}\n")
	f.Add("@attribute id integer\n@attribute s string\n@attribute d date \"yyyy-MM-dd'T'HH:mm:ss.SSS\"\n@data\n1,'a\\'\\u00e9',2024-05-03T14:30:00.250\n{}\n")
	f.Fuzz(func(t *testing.T, file string) {
		roles := model.Columns{Label: "label", ID: "id", Weight: "w"}
		one, many := read(strings.NewReader(file), roles, 1), read(strings.NewReader(file), roles, 7)
		if one.opened && (one.err != nil || one != many) {
			t.Fatalf("a row at a time gives %+v, and seven %+v", one, many)
		}
	})
}
