package colname

import (
	"slices"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestRespell(t *testing.T) {
	known := Of(model.Columns{Label: "label", Features: []string{"dep_delay", "Größe", "x", "t", "T"}})
	header := []string{" LABEL", "Dep Delay", "gro\u0308ße", "x", "X", "T", "Other"}
	want := []string{"label", "dep_delay", "Größe", "x", "X", "T", "Other"}
	if got := known.Respell(header); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
