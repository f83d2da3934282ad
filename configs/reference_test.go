package configs

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/plugin"
)

var update = flag.Bool("update", false, "rewrite the plugin tables of docs/config.md")

const referencePath = "../docs/config.md"

// readReference returns the part of the page that people write, and the generated rest.
func readReference(t *testing.T) (written, generated string) {
	t.Helper()
	page, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	written, generated, _ = strings.Cut(string(page), "-->\n")
	return written + "-->\n", generated
}

func TestReferenceHasEveryKeyWithItsDefault(t *testing.T) {
	written, _ := readReference(t)
	documented := []string{"kernel", "scaler", "solver", "window"}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z_.]+)` \\| `(.*?)` \\|").FindAllStringSubmatch(written, -1) {
		documented = append(documented, row[1])
		got, err := Load("", row[1]+"="+row[2])
		if err != nil || fmt.Sprint(got) != fmt.Sprint(Default()) {
			t.Errorf("%s is not the default of %s (%v)", row[2], row[1], err)
		}
	}
	slices.Sort(documented)
	if keys := leafKeys("", reflect.ValueOf(Default())); !slices.Equal(documented, keys) {
		t.Errorf("the page has\n%v\nand Config has\n%v", documented, keys)
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(written, -1) {
		mustLoad(t, block[1])
	}
}

func TestReferenceHasEveryPlugin(t *testing.T) {
	var tables strings.Builder
	kind := ""
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, info := range plugin.List() {
		if info.Kind != kind {
			kind = info.Kind
			fmt.Fprintf(&tables, "\n### %s\n\n| type | option | default | meaning |\n|---|---|---|---|\n", kind)
		}
		name := "`" + info.Name + "`"
		if info.Default {
			name += " (default)"
		}
		fmt.Fprintf(&tables, "| %s | | | %s |\n", name, cell(info.Doc))
		for _, option := range info.Options {
			fmt.Fprintf(&tables, "| | `%s` | `%s` | %s |\n", option.Name, option.Value, cell(option.Doc))
		}
	}
	written, generated := readReference(t)
	if *update {
		if err := os.WriteFile(referencePath, []byte(written+tables.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if generated != tables.String() {
		t.Errorf("%s is out of date; run: go test ./configs -run Reference -update", referencePath)
	}
}
