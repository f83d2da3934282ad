package cmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hinge/hinge/configs"
)

func TestIDsAreReadAsPeopleSaveThem(t *testing.T) {
	var many strings.Builder
	for i := range 10_001 {
		fmt.Fprintln(&many, i)
	}
	for text, want := range map[string]string{
		"7\n007\n7\n": "[7 007]",
		"\ufeffID\r\n\r\n r1 \r\n\"a,\"\"b\"\r\n": `[r1 a,"b]`,
		"\xff\xfei\x00d\x00\r\x00\n\x007\x00":     "[7]",
		"id;;\nauth0|1;;\n;;\nNA;;":               "[auth0|1 NA]",
		"alice\nbob":                              "[alice bob]",
		"{6f1}\n{7a2}":                            "[{6f1} {7a2}]",
		"name;id\nAl;007\nBo;8\n":                 "[007 8]",
		`{"id": 12345678901234567890123}`:         "[12345678901234567890123]",
		"customer\n7\n8\n":                        "looks like a header",
		"Erasures\nid\n7\n":                       "stands above the header",
		"name,customer\nAl,7\n":                   `no column "id"`,
		"7,8,9\n":                                 "one id a line",
		"1.23457E+17\n":                           "rounded",
		"id\n":                                    "has no ids",
		many.String():                             "at most 10,000",
	} {
		path := filepath.Join(t.TempDir(), "list")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		ids, err := (&app{config: configs.Default()}).gatherIDs(t.Context(), nil, []string{path})
		if got := fmt.Sprint(ids, err); !strings.Contains(got, want) {
			t.Errorf("%.40q gives %s, want %s", text, got, want)
		}
	}
}
