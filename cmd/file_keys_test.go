package cmd

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hinge/hinge/model"
)

func TestFilesByKey(t *testing.T) {
	params := scripts("testdata/files_by_key")
	setup := params.Setup
	params.Setup = func(e *testscript.Env) error {
		for name, keys := range map[string][]string{"odd.csv": {"007", "7", "", "calm", "red\x1b[31m"}, "whole.csv": {"1", "2"}} {
			if err := os.WriteFile(filepath.Join(e.WorkDir, name), opposedRings(keys), 0o600); err != nil {
				return err
			}
		}
		return setup(e)
	}
	testscript.Run(t, params)
}

// opposedRings gives each key 200 rows on two circles, with the labels swapped for every other key. The key calm has one class.
func opposedRings(keys []string) []byte {
	text := []byte("id,machine,x,y,label\n")
	for i := range 200 {
		for k, key := range keys {
			radius, label := float64(1+2*(i%2)), []string{"ok", "bad"}[(i+k)%2]
			if key == "calm" {
				label = "ok"
			}
			y, x := math.Sincos(float64(i + 200*k))
			text = fmt.Appendf(text, "r%d,%s,%.3f,%.3f,%s\n", i, key, radius*x, radius*y, label)
		}
	}
	return text
}

func TestSendNeedsTheKeyColumn(t *testing.T) {
	keyless := model.Rows{Columns: []model.Column{{Name: "id"}, {Name: "label"}}}
	keyed := model.Rows{Columns: []model.Column{{Name: "id"}, {Name: "label"}, {Name: "machine"}}}
	for _, c := range []struct {
		to         string
		partitions int
		needed     bool
	}{{"train", 1, true}, {"score", 1, true}, {"labels", 1, false}, {"labels", 2, true}, {"labels", 0, true}} {
		var a app
		a.config.Spec = model.DefaultSpec()
		a.config.Columns.Key, a.config.Keys.Partitions = "machine", c.partitions
		err := a.checkColumns(keyless, c.to)
		if refused := err != nil && strings.Contains(err.Error(), `need the key column "machine"`); refused != c.needed || a.checkColumns(keyed, c.to) != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
