package json

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
	"github.com/hinge/hinge/arrowio/internal/columnar"
	"github.com/hinge/hinge/model"
)

func mustDecode(t *testing.T, text string) columnar.Table {
	t.Helper()
	table, err := Decode([]byte(text), arrowtest.DefaultLimits)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestEveryLayoutGivesTheSameRows(t *testing.T) {
	want := map[string]string{"a": "int 1 -", "b.c": "text x y", "d": "bool - 1"}
	for _, text := range []string{
		`[{"a": 1, "b": {"c": "x"}}, {"d": true, "b.c": "\u0079", "a": null}]`,
		"{\"a\":1,\"b\":{\"c\":\"x\"}}\r\n\r\n{\"b\":{\"c\":\"y\"},\"d\":true}\r\n",
		"\uFEFF [{\"a\":1,\"b.c\":\"x\"}][]{\"b.c\":\"y\",\"d\":true,\"e\":{}}",
	} {
		if got := arrowtest.ShowAll(mustDecode(t, text).Rows()); !Starts([]byte(text)) || !maps.Equal(got, want) {
			t.Errorf("%s gives %v", text, got)
		}
	}
}

// rowsOf returns rows whose field v has these values.
func rowsOf(values ...string) string { return `{"v":` + strings.Join(values, "}\n{\"v\":") + "}\n" }

func TestAColumnTakesItsKindFromItsValues(t *testing.T) {
	for want, values := range map[string][]string{
		"empty - -":                      {"null", "null"},
		"int 1 - -9223372036854775808":   {"1", `""`, "-9223372036854775808"},
		"float 1 2.5 1000 +Inf":          {"1", "2.5", "1e3", "1e999"},
		"float 1 18446744073709551616":   {"1", "18446744073709551616"},
		"timestamp 1970-01-01T01:00:01Z": {`"1970-01-01T01:00:01Z"`},
		"text a 7 b":                     {`"a"`, "7", `"b"`},
		"int 1 ! 2":                      {"1", `"n/a"`, "2"},
		"list [1 NaN] - [1 0] !":         {"[1, null]", "null", "[[true], [false]]", "[3]"},
		"sparse/3 [0:5] - [0:1 2:3] !":   {`{"size": 3, "indices": [0], "values": [5]}`, "null", `{"type": 1, "values": [1, 0, 3]}`, `{"size": 3, "indices": [0.5], "values": [1]}`},
		"sparse/2 [1:4] [0:6]":           {`{"indices": [1], "values": [4]}`, `{"values": [6], "indices": [0]}`},
		"other ?":                        {`["a"]`},
	} {
		rows := mustDecode(t, rowsOf(values...)).Rows()
		if got := arrowtest.Show(rows.Columns[0], rows.Len); got != want {
			t.Errorf("%v gives %s, want %s", values, got, want)
		}
	}
	times := mustDecode(t, rowsOf(`"1970-01-01T01:00:01.5+01:00"`, `"9999-01-01T00:00:00Z"`)).Rows().Columns[0]
	if times.Ints[0] != 1.5e9 || times.Ints[1] < math.MaxInt64-1000 {
		t.Errorf("the times are %v", times.Ints)
	}
}

func TestValuesGoOutAsTheyCame(t *testing.T) {
	for _, values := range [][]string{
		{"9007199254740993", "-18446744073709551617", "null"},
		{strings.Repeat("9", 60), "1"},
		{"9007199254740993", "0.5"},
		{`"2026-01-02T03:04:05.000+01:00"`, "null"},
		{`"a\n\"é"`, "7", `"b"`, "true"},
		{"1", "2", `"a-3"`},
		{"[1,2.5,null]", "[]"},
		{"[[1],[2]]", "[true]"},
		{"[9007199254740993]"},
		{`[{"a":"b"}]`, "1"},
	} {
		want := rowsOf(values...)
		if parts, err := Encode(mustDecode(t, want), math.MaxInt); err != nil || string(parts[0]) != want {
			t.Errorf("%v goes out as %s, %v", values, parts, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	var fields strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&fields, `{"f%d":1}`, i)
	}
	limits := model.Limits{MessageRows: 5000, DecodedBytes: 1 << 30}
	for text, want := range map[string][2]string{
		`{"a": 1} {"a": `:           {"bad_json", "cut short at byte 15, after the first row"},
		`[{"a": 1},`:                {"bad_json", "cut short"},
		`{"a": NaN}`:                {"bad_json", "write null"},
		`{'a': 1}`:                  {"bad_json", "double quotes"},
		`{"a": 1,}`:                 {"bad_json", "does not parse"},
		"{\"a\": \"\xff\"}":         {"bad_json", "UTF-8"},
		`[1, 2]`:                    {"bad_json", "must be a JSON object"},
		`[[{"a": 1}]]`:              {"bad_json", "must be a JSON object"},
		`{"a.b": 1, "a": {"b": 2}}`: {"duplicate_column", `"a.b" twice`},
		strings.Repeat(`{"a":`, 40): {"too_large", "32 deep"},
		strings.Repeat("{}", 5001):  {"too_large", "limits.message_rows"},
		fields.String():             {"too_large", "different fields"},
		`{"` + strings.Repeat("n", 600) + `": 1}`: {"too_large", "over 512 bytes"},
	} {
		_, err := Decode([]byte(text), limits)
		arrowtest.WantRefusal(t, err, want[0], want[1])
	}
}

func TestASmallMessageCannotTakeMuchMemory(t *testing.T) {
	var wide strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&wide, `"f%d":1,`, i)
	}
	for name, text := range map[string]string{
		"absent fields": "{" + wide.String() + `"z":1}` + strings.Repeat("{}", 9000),
		"padded lists":  `{"v":[` + strings.Repeat("1,", 9000) + "1]}" + strings.Repeat("{}", 9000),
	} {
		var err error
		if used := arrowtest.AllocatedBy(func() { _, err = Decode([]byte(text), arrowtest.SmallLimits) }); used > 4<<20 {
			t.Errorf("%s cost %d bytes", name, used)
		}
		arrowtest.WantRefusal(t, err, "too_large", "limits.decoded_bytes")
	}
}
