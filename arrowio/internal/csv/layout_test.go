package csv

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// reading is a file's content, spelt for comparison: "name:kind=cell|cell" for each column.
type reading struct {
	columns  string
	warnings string
	err      error
}

var kindLetters = map[model.Kind]string{
	model.Empty: "empty", model.Int: "int", model.Float: "float", model.Bool: "bool", model.Text: "text", model.Timestamp: "time", model.List: "list",
}

// read reads a file in batches of size. With headLines above 0 it comes as a pipe, of which so many are surveyed.
func read(file string, roles model.Columns, size, headLines int) (r reading) {
	warn := func(message string) { r.warnings += message + "\n" }
	options := input.Options{Columns: roles, Limits: model.DefaultSpec().Limits, Warn: warn}
	var layout *Layout
	if headLines > 0 {
		head := strings.Join(strings.SplitAfter(file, "\n")[:headLines], "")
		layout, r.err = Survey([]byte(head), nil, options)
	} else {
		layout, r.err = Survey([]byte(file), strings.NewReader(file), options)
	}
	if r.err != nil {
		return r
	}
	var names []string
	cells := map[string][]string{}
	for rows, err := range layout.Rows(strings.NewReader(file), size) {
		r.err = err
		if err != nil {
			return r
		}
		names = nil
		for _, c := range rows.Columns {
			names = append(names, c.Name+":"+kindLetters[c.Kind])
			for i := range rows.Len {
				cells[c.Name] = append(cells[c.Name], spell(c, i))
			}
		}
	}
	for i, name := range names {
		names[i] += "=" + strings.Join(cells[name[:strings.LastIndex(name, ":")]], "|")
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
	case c.Kind == model.List:
		return fmt.Sprint(c.Floats[i*c.Width:][:c.Width])
	case c.Kind == model.Text:
		return c.Texts[i]
	case c.Kind == model.Timestamp:
		return time.Unix(0, c.Ints[i]).UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(c.Ints[i])
}

var defaults = model.DefaultSpec().Columns

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		clean = "id,city,temp,label\n1,Zürich,19.5,yes\n2,New York,-1234.25,no\n3,Rome,,yes\n"
		want  = "id:int=1|2|3 city:text=Zürich|New York|Rome temp:float=19.5|-1234.25|_ label:text=yes|no|yes"
	)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t", "\n", "\r\n"))
	for name, c := range map[string]struct{ file, warning string }{
		"clean":                  {file: clean},
		"semicolons":             {file: with(",", ";")},
		"decimal commas":         {file: with(",", ";", ".", ",")},
		"thousands points":       {file: with("1234.", "1.234,", ",", ";", ".", ",")},
		"thousands spaces":       {file: with("1234.", "1\u00a0234,", ",", ";", ".", ",")},
		"thousands commas":       {file: with("-1234.25", `"-1,234.25"`)},
		"quoted decimal commas":  {file: with("19.5", `"19,5"`, "-1234.25", `"-1234,25"`)},
		"tabs":                   {file: with(",", "\t")},
		"bars":                   {file: with(",", "|")},
		"byte-order mark":        {file: "\ufeff" + with("id", `"id"`)},
		"UTF-16":                 {file: utf16},
		"CRLF":                   {file: with("\n", "\r\n")},
		"CR":                     {file: with("\n", "\r")},
		"no last line end":       {file: strings.TrimSpace(clean)},
		"empty rows":             {file: "\n" + with("no\n", "no\n\n  \n,,,\n") + ",,,\n\n"},
		"spaces":                 {file: with(",", " , ")},
		"space before a quote":   {file: with(",Rome", `, "Rome"`)},
		"trailing separators":    {file: with("\n", ",\n")},
		"only rows trail":        {file: with("yes\n", "yes,\n", "no\n", "no,\n")},
		"NA":                     {file: with(",,", ",NA,")},
		"a dash":                 {file: with(",,", ",-,")},
		"header's case":          {file: with("id", "ID", "label", " Label ")},
		"decomposed accents":     {file: with("ü", "u\u0308")},
		"no-break space":         {file: with("New York", "New\u00a0York")},
		"typographic minus":      {file: with("-", "−")},
		"exponent":               {file: with("19.5", "1.95E+01")},
		"ids as pandas' floats":  {file: with("\n1,", "\n1.0,")},
		"two files joined":       {file: with("no\n", "no\n\ufeffid,city,temp,label\n")},
		"title":                  {"The \"big\" report, March\n\n" + clean, "line 3 is taken as the header"},
		"padded title":           {"Report,,,\nFrom,Monday,Friday,\n,,,\n" + clean, "line 4 is taken as the header"},
		"title above semicolons": {"Report, March\n" + with(",", ";", ".", ","), "line 2 is taken as the header"},
		"Excel's sep line":       {"sep=;\n" + with(",", ";"), "line 2 is taken as the header"},
		"units":                  {with("label\n", "label\n-,,°C,\n"), "line 2 is taken as a row of units"},
		"totals":                 {clean + "Total,,-1214.75,\n", "line 5 is a row of totals"},
	} {
		for _, size := range []int{1, 2, 100} {
			got := read(c.file, defaults, size, 0)
			if got.err != nil || got.columns != want {
				t.Errorf("%s, %d rows at a time: got %q, %v", name, size, got.columns, got.err)
			}
			if (got.warnings == "") != (c.warning == "") || strings.Count(got.warnings, "\n") > 1 || !strings.Contains(got.warnings, c.warning) {
				t.Errorf("%s: warnings are %q, want %q", name, got.warnings, c.warning)
			}
		}
	}
}

func TestKindsOfColumn(t *testing.T) {
	roles := model.Columns{Label: "label", ID: "id", Keep: []string{"zip"}, Ignore: []string{"notes"}, Text: []string{"grade"}, Time: "at"}
	for _, c := range []struct{ file, want, warning string }{
		{file: "id\n007\n12\n", want: "id:text=007|12"},
		{file: "id\n9007199254740993\n12\n", want: "id:int=9007199254740993|12"},
		{file: "id\n12345678901234567890123\n12\n", want: "id:text=12345678901234567890123|12"},
		{file: "id\n1.10\n1.1\nNA\n", want: "id:text=1.10|1.1|NA"},
		{file: "id\n12\n13\nA14\n", want: "id:text=12|13|A14"},
		{"zip,hour\n02134,08\n90210,14\n", "zip:text=02134|90210 hour:float=8|14", `column "zip" is read as text, also as a feature`},
		{"label\n1\n1.0\n+1\n-1\nNA\n", "label:int=1|1|1|-1|_", `"NA" in column "label" is read as missing`},
		{file: "label\n1.2\n1.7\n", want: "label:float=1.2|1.7"},
		{file: "label\nnone\nmild\n", want: "label:text=none|mild"},
		{file: "label\ntrue\nTRUE\nFalse\n", want: "label:bool=1|1|0"},
		{file: "x\ninf\n-Infinity\n1e999\nNaN\n?\n2\n", want: "x:float=+Inf|-Inf|+Inf|_|_|2"},
		{file: "x\n0x10\n1_000\nword\n", want: "x:text=0x10|1_000|word"},
		{file: "x,y\n1,\n2,NA\n", want: "x:int=1|2 y:empty=_|_"},
		{file: "x,y\n", want: "x:empty= y:empty="},
		{file: "x;y\n1.234;0,5\n", want: "x:float=1234 y:float=0.5"},
		{file: "x;y\n1.234;0.5\n", want: "x:float=1.234 y:float=0.5"},
		{file: "x,y\n1.234,5\n", want: "x:float=1.234 y:int=5"},
		{file: "grade,notes\n1,1\n2,2\n3,see above\n", want: "grade:text=1|2|3 notes:text=1|2|see above"},
		{file: "host,place\n10.0.0.1,1st\n10.0.0.2,2nd\n", want: "host:text=10.0.0.1|10.0.0.2 place:text=1st|2nd"},
		{file: ",0,1,label\n0,5,6,a\n", want: "column 1:int=0 0:int=5 1:int=6 label:text=a"},
		{file: "label,Label\na,b\n", want: "label:text=a Label:text=b"},
		{file: "k,x\nTotal,\nb,2\n", want: "k:text=Total|b x:int=_|2"},
		{file: "k,x\n\"two\r\nlines, \"\"quoted\"\"\",1\n", want: "k:text=two\nlines, \"quoted\" x:int=1"},
		{
			file: "at\n2024-03-01\n2024-03-01 10:00\n2024-03-01T10:00:00.25+02:00\n2024-03-01 10:00:00 UTC\n",
			want: "at:time=2024-03-01T00:00:00Z|2024-03-01T10:00:00Z|2024-03-01T08:00:00.25Z|2024-03-01T10:00:00Z",
		},
		{file: "at\n01/02/2024\n13/02/2024\n", want: "at:time=2024-02-01T00:00:00Z|2024-02-13T00:00:00Z"},
		{file: "at\n1/2/2024 1:30 PM\n1/13/2024\n", want: "at:time=2024-01-02T13:30:00Z|2024-01-13T00:00:00Z"},
		{"day\n01/02/2024\n", "day:text=01/02/2024", "may have the day or the month first"},
		{"x\nunknown\nunknown\n2.5\n", "x:text=unknown|unknown|2.5", `column "x" has numbers (line 4: "2.5") but more words`},
		{"label\nyes\nno\nYes\n", "label:text=yes|no|Yes", `line 4: column "label" has "Yes", and earlier "yes"`},
	} {
		got := read(c.file, roles, 1, 0)
		if got.err != nil || got.columns != c.want || (got.warnings == "") != (c.warning == "") || !strings.Contains(got.warnings, c.warning) {
			t.Errorf("%q: got %+v, want %q, %q", c.file, got, c.want, c.warning)
		}
	}
}

func TestRefusalsNameLineValueAndCause(t *testing.T) {
	roles := model.Columns{Label: "label", Time: "at"}
	for file, want := range map[string]string{
		"\n \n":                              "the file is empty",
		"x,y\n1,2\n\nabout 3,4\n":            `line 4: column "x" holds numbers, but here it has "about 3"`,
		"x\r1\r2\r#DIV/0!\r":                 `line 4: column "x" holds numbers, but here it has "#DIV/0!"`,
		"x\n$5\n$6\n":                        `line 2: column "x" holds numbers, but here it has "$5"; write the number alone`,
		"x\n5 kg\n6.5kg\n":                   `here it has "5 kg"; write the number alone`,
		"x\n5%\n6%\n":                        `here it has "5%"; write the number alone`,
		"x\n(5)\n6-\n":                       `here it has "(5)"; write the number alone`,
		"label\n0\n1\nmaybe\n":               `line 4: column "label" holds numbers, but here it has "maybe"`,
		"x;y\n1.5;a\n2,5;b\n":                `decimal point on line 2 ("1.5") and a decimal comma on line 3 ("2,5")`,
		"x;y\n7;a\n1.234;b\n":                `line 3: "1.234" in column "x" may have a decimal mark or a thousands separator`,
		"x,y\n\"1,234\",a\n":                 `write 1234 or 1,2340`,
		"at\n01/02/2024\n":                   `line 2: "01/02/2024" in column "at" may have the day or the month first`,
		"at\n13/01/2024\n01/13/2024\n":       `the day first on line 2`,
		"at\n2024-01-01\n2024-01-02\nsoon\n": `line 4: column "at" holds dates, but "soon" is not one`,
		"x,y\n1,2\n3,4\n5\n":                 `line 4, which starts with "5", has 1 cell, but the header on line 1 has 2`,
		"x,y\n1,2\n3,4\n5,6\n1,5,2\n1,2\n":   `line 5, which starts with "1", has 3 cells`,
		"x,y\n1,\"open\n2,b\n":               `line 2: extraneous or missing "`,
		"x,y\n1,5\" nail\n":                  `line 2: bare "`,
		"x,y\n1,Z\xfcrich\n":                 `line 2: "Z\xfcrich" is not UTF-8`,
		"5.1,3.5,setosa\n4.9,3,setosa\n":     `line 1 holds values such as "5.1", where the columns' names belong`,
		"x,y,x\n1,2,3\n":                     `columns 1 and 3 are both named "x"`,
	} {
		if got := read(file, roles, 10, 0); got.err == nil || !strings.Contains(got.err.Error(), want) {
			t.Errorf("%q: got %+v, want an error with %q", file, got, want)
		}
	}
}

func TestColumnThatIsWholeAtFirst(t *testing.T) {
	file := "x\n" + strings.Repeat("1\n", 5000) + "1.5\n"
	layout, err := Survey([]byte(file[:1000]), strings.NewReader(file), input.Options{Columns: defaults})
	if err != nil {
		t.Fatal(err)
	}
	last := 0.0
	for rows, err := range layout.Rows(strings.NewReader(file), 100) {
		if err != nil || rows.Columns[0].Kind != model.Float {
			t.Fatalf("a batch has kind %v, error %v", rows.Columns[0].Kind, err)
		}
		last = rows.Columns[0].Floats[rows.Len-1]
	}
	if last != 1.5 {
		t.Errorf("the last value is %v", last)
	}
}

func TestWhatFollowsAPipesHead(t *testing.T) {
	for file, want := range map[string]string{
		"x,y\n1,a\n1.5,b\n":                  "x:float=1|1.5 y:text=a|b",
		"x;y\n1;a\n1,5;b\n1.234;c\n":         "x:float=1|1.5|1234 y:text=a|b|c",
		"x,y\n,a\n,b\n2.5,c\n":               "x:float=_|_|2.5 y:text=a|b|c",
		"x,y\n1,\"a\nb\"\n":                  "x:float=1 y:text=a\nb",
		"x\n01/01/2024\n01/13/2024\n":        "x:time=2024-01-01T00:00:00Z|2024-01-13T00:00:00Z",
		"x;y\n1;a\n1.234;b\n":                `line 3: "1.234" in column "x" may have a decimal mark`,
		"x\n01/01/2024\n01/02/2024\n":        `line 3: "01/02/2024" in column "x" may have the day or the month first`,
		"x,y\n1,a\nhigh,b\n":                 `line 3: column "x" holds numbers, but here it has "high"`,
		"id,y\n7,a\n007,b\n":                 `line 3: column "id" holds whole numbers, but here it has "007"`,
		"x,\n1,\n2,surprise\n":               `line 3 has "surprise" in column 2, which has no name`,
		"x,y\n1,a\n2,\"" + longText() + "\n": "after line 2: a row is longer than 16 MiB",
	} {
		for _, size := range []int{1, 10} {
			got := read(file, defaults, size, 2)
			if got.columns != want && (got.err == nil || !strings.Contains(got.err.Error(), want)) {
				t.Errorf("%.40q: got %+v, want %q", file, got, want)
			}
		}
	}
}

func longText() string { return strings.Repeat("a", input.MaxRowBytes+1<<20) }

func BenchmarkSurveyAndRead(b *testing.B) {
	file := []byte("month,time,carrier,origin,delay,label\n" + strings.Repeat("1,1545,9E,EWR,-2.5,0\n12,600,UA,JFK,11,1\n", 50_000))
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		layout, err := Survey(file, bytes.NewReader(file), input.Options{Columns: defaults})
		if err != nil {
			b.Fatal(err)
		}
		for _, err := range layout.Rows(bytes.NewReader(file), 4096) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
