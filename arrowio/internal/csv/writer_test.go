package csv

import (
	"testing"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
)

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	record := arrowtest.Record("=name", arrowtest.Array(t, arrowtest.Text, `["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", "-1", "a=b"]`))
	if got, want := arrowtest.Written(t, NewWriter, record), "'=name\n'=1+1\n'+SUM(A1)\n'-2+3\n'@x\n'\t=1\n-1\na=b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
