package csv

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// outcome is a file, with its columns or the start of them, or else its error, and its warning.
type outcome struct{ file, want, warning string }

func checkOutcomes(t *testing.T, roles model.Columns, outcomes []outcome) {
	t.Helper()
	for _, c := range outcomes {
		for _, size := range []int{1, 1000} {
			got := read(c.file, roles, size, 0)
			ok := strings.HasPrefix(got.columns, c.want)
			if got.err != nil {
				ok = strings.Contains(got.err.Error(), c.want)
			}
			if !ok || (got.warnings == "") != (c.warning == "") || !strings.Contains(got.warnings, c.warning) {
				t.Errorf("%.80q: got %.300s, want %q, %q", c.file, fmt.Sprintf("%+v", got), c.want, c.warning)
			}
		}
	}
}

func TestKeepingAFeatureDoesNotChangeIt(t *testing.T) {
	for _, word := range []string{"NA", "N/A", "null", "NaN"} {
		file := "region,label\nEU,a\n" + word + ",b\n" + word + ",a\n"
		for _, roles := range []model.Columns{{}, {Text: []string{"region"}}, {Features: []string{"region"}, Text: []string{"region"}}} {
			for _, roles.Keep = range [][]string{nil, {"region"}} {
				roles.Label = "label"
				checkOutcomes(t, roles, []outcome{{file, "region:text=EU|_|_ ", fmt.Sprintf(`line 3: %q in column "region" is read as missing`, word)}})
			}
		}
		copied := model.Columns{Label: "label", Keep: []string{"region"}, Ignore: []string{"region"}}
		checkOutcomes(t, copied, []outcome{{file: file, want: "region:text=EU|" + word + "|"}})
	}
	got := read("a,b,x\nu,v,1\nNA,NA,NA\nNA,v,2\n", defaults, 10, 2)
	if want := `line 3: "NA" in columns "a" and "b" is read as missing`; !strings.HasPrefix(got.warnings, want) || strings.Count(got.warnings, "\n") != 1 {
		t.Errorf("beyond a pipe's head, the warnings are %q", got.warnings)
	}
}

func TestCategoriesAmongNumbers(t *testing.T) {
	const mixed = "so it is read as text"
	numbers := func(n int) string { return "x\n" + strings.Repeat("20431\n", n) }
	checkOutcomes(t, defaults, []outcome{
		{"x\nB/7 1001\n20431\n30877\n41002\n", "x:text=B/7 1001|20431|", `other values (line 2: "B/7 1001")`},
		{numbers(1000) + strings.Repeat("C536379\n", 20), "x:text=", mixed},
		{"x\n" + strings.Repeat("250.01\n428\n", 50) + strings.Repeat("V57\n", 20), "x:text=", mixed},
		{numbers(20) + "jack\nqueen\nking\njack\nace\n", "x:text=", mixed},
		{"x\n0\n1\n2\n3+\n", "x:text=0|1|2|3+", mixed},
		{"x\n" + strings.Repeat("2\n3\n4\n5more\n", 5), "x:text=2|3|4|5more", mixed},
		{"x\nunknown\n< 50 EUR\n< 50 EUR\n> 900 EUR\n", "x:text=unknown|< 50 EUR|", `"< 50 EUR" (line 3)`},
		{"x\n1 year\n2 years\n< 1 year\n", "x:text=1 year|", `"< 1 year" (line 4)`},
		{file: "label\n<5\n>5\n", want: "label:text=<5|>5"},
		{file: "x\n10-19\n20-29\n", want: "x:text=10-19|20-29"},

		{file: numbers(100) + "2O431\n", want: `line 102: column "x" holds numbers, but here it has "2O431"`},
		{file: numbers(100) + "<5\n", want: `here it has "<5"; write the number alone`},
		{file: numbers(20) + strings.Repeat("unknown\n", 10), want: `here it has "unknown"`},
		{file: numbers(20) + strings.Repeat("#REF!\n", 10), want: `here it has "#REF!"`},
		{file: numbers(20) + strings.Repeat("12 kg\n", 10), want: `here it has "12 kg"`},
		{file: "x\n0.5\n1.5\n<0.1\n", want: `here it has "<0.1"`},
	})
}

func TestRowNames(t *testing.T) {
	const want = "column 1:int=1|2 x:float=1.5|2 z:text=a b|c label:int=0|1"
	checkOutcomes(t, defaults, []outcome{
		{file: "\"\",\"x\",\"z\",\"label\"\n\"1\",1.5,\"a b\",0\n\"2\",2,\"c\",1\n", want: want},
		{file: "\"x\",\"z\",\"label\"\n\"1\",1.5,\"a b\",0\n\"2\",2,\"c\",1\n", want: want},
		{file: "\"x\" \"z\" \"label\"\n\"1\" 1.5 \"a b\" 0\n\"2\" 2 \"c\" 1\n", want: want},
		{file: "\"x\" \"z\" \"label\"\n\"1\" 1,5 \"a b\" 0\n\"2\" 2 \"c\" 1\n", want: want},
		{file: "x\tz\tlabel\n1\t1.5\ta b\t0\n2\t2\tc\t1\n", want: want},
		{file: "x,z,label,\n1,1.5,a b,0,\n2,2,c,1,\n", want: want},
		{file: "x,z\n1,5,6\n2,7,8\n", want: "column 1:int=1|2 x:int=5|7 z:int=6|8"},
		{"x,z\nFiat,5,6\nVolvo,7,8\n", "column 1:text=Fiat|Volvo x:int=5|7", `"Fiat", is taken as a row name`},
		{file: "x   label\n1.5  a\n 2   b\n", want: "x:float=1.5|2 label:text=a|b"},

		{file: "full name\nAda King\nAlan Turing\n", want: "full name:text=Ada King|Alan Turing"},
		{"From,Monday\nx,y,z\n1,2,3\n4,5,6\n", "x:int=1|4", "line 2 is taken as the header"},
		{file: "x,label\n0.5,5,a\n1.5,7,b\n", want: "has 3 cells, but the header on line 1 has 2"},
		{file: "x,label\n1,5,a\n1,7,b\n", want: "has 3 cells, but the header on line 1 has 2"},
		{file: "x,label\n1,5,a\n2,7,b\n3,8,a\n4,b\n5,1,a\n", want: `line 5, which starts with "4", has 2 cells, but the header on line 1 has 2; the other rows have one more`},
	})
}

func TestListsInCells(t *testing.T) {
	var outcomes []outcome
	for _, cell := range []string{
		"[0.5, -1]", "[0.5,-1]", "[ 5.0e-01\n -1. ]", "(0.5, -1)", "{0.5,-1}", "c(0.5, -1)", "array([ 0.5, -1. ])",
		"tensor([0.5, -1])", "[np.float32(0.5), np.float32(-1.0)]", "[[0.5, -1]]",
	} {
		outcomes = append(outcomes, outcome{file: "e,label\n\"" + cell + "\",a\n,b\n[],a\n\"[null, 2]\",b\n", want: "e:list=[0.5 -1]|_|_|[NaN 2] "})
	}
	checkOutcomes(t, defaults, append(outcomes, []outcome{
		{file: "e;x\n[0.5];1\n[0.5 1];2\n[1.5 2];3\n", want: `line 2: column "e" holds lists of length 2, but here the length is 1`},
		{file: "e;x\n[0.5 1];1\n[1.5 2];2\nfailed;3\n", want: `line 4: column "e" holds lists of numbers, but here it has "failed"`},
		{file: "e;x\n[0.5 1. ... 2. 3.];1\n", want: `was saved with "..."`},
		{file: "e;x\n[" + strings.Repeat("1 ", 16385) + "];1\n", want: "limits.features is 16384"},
		{"tags;x\n[1, 2];1\n[7];2\n", "tags:text=[1, 2]|[7]", "so the column is read as text"},
		{file: "bin;x\n[0,5];1\n(5,10];2\n(5,10];3\n", want: "bin:text=[0,5]|(5,10]"},
	}...))
	checkOutcomes(t, model.Columns{Text: []string{"e"}}, []outcome{{file: "e;x\n[0.5 1];1\n", want: "e:text=[0.5 1]"}})
	if got := read("e;x\n;1\n[0.5 1];2\n", defaults, 10, 2); !strings.HasPrefix(got.columns, "e:list=_|[0.5 1] ") {
		t.Errorf("beyond a pipe's head: %+v", got)
	}
}

func TestShortYears(t *testing.T) {
	const want = "day:time=2024-05-13T00:00:00Z|1999-01-02T14:30:00Z"
	checkOutcomes(t, defaults, []outcome{
		{file: "day\n5/13/24\n1/2/99 2:30 PM\n", want: want},
		{file: "day\n13/05/24\n02/01/99 14:30\n", want: want},
		{file: "day\n13.05.24\n02.01.99 14:30\n", want: want},
		{file: "day\n13-May-24\n2-JAN-99 14:30\n", want: want},
		{file: "day\n13 May 2024\n2 January 1999 14:30\n", want: want},
		{"day\n1/2/24\n", "day:text=", "may have the day or the month first"},
		{"day\n24/05/13\n24/05/14\n", "day:text=", "may have the year first or last"},
		{file: "version\n1.2.10\n1.3.11\n", want: "version:text="},
		{file: "day\n2/30/24\n", want: "day:text="},
	})
}

func TestNoHeaderRow(t *testing.T) {
	const none = "no header row: line 1"
	checkOutcomes(t, defaults, []outcome{
		{file: "1.5,2,a\n2.5,?,a\n", want: none},
		{file: "?,?,2,a\n2.5,1,3,b\n", want: none},
		{file: "39, State-gov, Bachelors, Male, <=50K\n50, Private, Masters, Female, >50K\n", want: none},
		{file: "p,x,s,n\ne,x,s,y\np,b,y,n\n", want: none},
		{file: "ham\tSee you\nspam\tWin now\nham\tLater\n", want: none},
		{file: "2024-01-31,red\n2024-02-01,blue\n", want: none},
		{file: "0,red\n1,blue\n1,red\n", want: none},
		{file: " 0.5  18.0  2\n 0.25  0.0  7\n", want: none},

		{file: "0,1,target\n0,1,a\n1,0,b\n", want: "0:int=0|1"},
		{file: "country,2019,2020\nPeru,5,6\n", want: "country:text=Peru"},
		{file: "colour,size\nred,small\ncolour,size\nblue,big\n", want: "colour:text=red|blue"},
		{file: "name,age,7\nAda,36,1\n", want: "name:text=Ada"},
	})
}

func TestLinesAreCountedAcrossQuotedRows(t *testing.T) {
	file := "x,note\n" + strings.Repeat("1,plain\n\n2,\"two\r\nlines\"\n3,plain\r\n", 10_000)
	checkOutcomes(t, defaults, []outcome{
		{file: file + "bad,plain\n", want: "line 50002: "},
		{file: file + "bad,\"quoted\"\n", want: "line 50002: "},
		{file: file + "4,5\" nail\n", want: "line 50002: "},
		{file: file + "4,Z\xfcrich\n", want: "line 50002: "},
	})
}

func TestFastPathsAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	layouts := []string{
		time.RFC3339Nano, time.DateTime, time.DateOnly, "2006/1/2 15:04", "02.01.2006 15:04:05 -0700", "2 Jan 2006, 3:04:05 PM",
		"Jan 2, 2006 3:04 PM", "1/2/06 15:04:05.000", "01-02-2006 15:04:05Z07", "2-Jan-06",
	}
	for range 20_000 {
		cell := strconv.FormatFloat(r.NormFloat64()*powersOfTen[r.IntN(16)], 'f', r.IntN(16), 64)
		want, _ := strconv.ParseFloat(cell, 64)
		if got, ok := number(cell, point); !ok || got != want {
			t.Fatalf("%s is read as %v", cell, got)
		}
		layout := layouts[r.IntN(len(layouts))]
		cell = time.Unix(r.Int64N(3e9), r.Int64N(1e9)).In(time.FixedZone("", (r.IntN(49)-24)*1800)).Format(layout)
		when, _ := time.Parse(layout, cell)
		if got, ok := timestamp(cell, monthFirst); !ok || got != when.UnixNano() {
			t.Fatalf("%s is read as %v", cell, time.Unix(0, got).UTC())
		}
	}
}

// FuzzSurveyFindsEveryFault holds the promise that a faulty file yields no rows.
func FuzzSurveyFindsEveryFault(f *testing.F) {
	f.Add("id,x,e,day,label\n1,1.5,[1 2],5/13/24 1:30 PM,a\n2,NA,[],2024-01-31,b\n")
	f.Add("\"x\" \"k\"\n\"1\" 1,5 true\n\"2\" 007 ?\n")
	f.Add("x;k;label\n1.234;<5;1\n0,5;A1;1.0\n")
	f.Fuzz(func(t *testing.T, file string) {
		roles := model.Columns{Label: "label", ID: "id", Keep: []string{"k"}}
		layout, err := Survey([]byte(file), strings.NewReader(file), input.Options{Columns: roles, Limits: model.DefaultSpec().Limits, Warn: func(string) {}})
		if err != nil {
			return
		}
		for rows, err := range layout.Rows(strings.NewReader(file), 2) {
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range rows.Columns {
				for i := range rows.Len {
					spell(c, i) // which panics if a cell is lacking
				}
			}
		}
	})
}
