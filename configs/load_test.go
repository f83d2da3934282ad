package configs

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

func TestMain(m *testing.M) {
	os.Unsetenv("NATS_URL")
	os.Exit(m.Run())
}

func load(t *testing.T, text string, sets ...string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "c.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, sets...)
}

// mustLoad spells out the plugins' options, so that equal meanings compare equal.
func mustLoad(t *testing.T, text string, sets ...string) Config {
	t.Helper()
	c, err := load(t, text, sets...)
	if err != nil {
		t.Fatal(err)
	}
	for kind, choice := range map[string]*model.Choice{"scaler": &c.Scaler, "window": &c.Window, "kernel": &c.Kernel, "solver": &c.Solver} {
		info, err := plugin.Resolve(kind, string(*choice))
		if err != nil {
			t.Fatal(err)
		}
		*choice = model.Choice(info.Choice())
	}
	return c
}

func TestEmptyFilesAreTheDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "{}", "nats:\nwindow:\nname:\n"} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, Default()) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestDaysMeanTheSameAsHours(t *testing.T) {
	days := mustLoad(t, "labels: {wait: 1d12h}\nwindow: {type: time, span: 60d}", "streams.max_age=1.5d")
	hours := mustLoad(t, "labels: {wait: 36h}\nwindow: {type: time, span: 1440h}", "streams.max_age=36h")
	if !reflect.DeepEqual(days, hours) {
		t.Errorf("got %+v, want %+v", days, hours)
	}
}

func TestExamplesLoad(t *testing.T) {
	checks := map[string]func(Config) bool{
		"late-labels.yaml": func(c Config) bool { return c.Labels.Wait == 24*time.Hour },
		"rare-classes.yaml": func(c Config) bool {
			return strings.Contains(string(c.Solver), "class_weights: balanced") && len(c.Pool) == 1
		},
		"shadow.yaml":       func(c Config) bool { return len(c.Pool) == 1 && c.Pool[0].Shadow },
		"detect.yaml":       func(c Config) bool { return c.Task == solver.Detect && c.Route.Subject == "alerts" },
		"regress.yaml":      func(c Config) bool { return c.Task == solver.Regress && c.Labels.Wait > 0 },
		"words.yaml":        func(c Config) bool { return c.Columns.Words[0] == "text" },
		"fleet.yaml":        func(c Config) bool { return c.Columns.Key == "machine" && c.Keys.Idle == 30*24*time.Hour },
		"embeddings.yaml":   func(c Config) bool { return c.Columns.Features[0] == "embedding" },
		"scoring-only.yaml": func(c Config) bool { return !c.HasRole("train") && c.NATS.URL == "nats://127.0.0.1:4222" },
	}
	paths, _ := filepath.Glob("*.yaml")
	if len(paths) != len(checks) {
		t.Fatalf("the examples are %v, but %d are checked", paths, len(checks))
	}
	for _, path := range paths {
		if c, err := Load(path); err != nil || !checks[path](c) {
			t.Errorf("%s: got %+v, %v", path, c, err)
		}
	}
}

const clean = `name: orders
roles: [score]
nats:
  sync: true
  duplicates: 90s
columns:
  ignore: [date]
window:
  type: count
  size: 2000
solver:
  c: 0.5
publish:
  vectors: 100
models:
  max_bytes: 2GiB
`

func TestHandTypedFormsMeanTheSame(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := mustLoad(t, clean)
	for name, text := range map[string]string{
		"byte-order mark":     "\ufeff" + clean,
		"UTF-16":              wide,
		"CRLF":                swap("\n", "\r\n"),
		"document marks":      "---\n" + clean + "---\n",
		"letter case":         swap("window", "Window", "type: count", "Type: COUNT", "size", "SIZE", "score", "Score", " c:", " C:"),
		"hyphen":              swap("max_bytes", "max-bytes"),
		"lone value":          swap("[score]", "score", "[date]", "date"),
		"yes":                 swap("true", "Yes"),
		"exponent":            swap("2000", "2e3", "100", "1e2", "0.5", "5e-1"),
		"leading zeros":       swap("2000", "02000", "100", "0100"),
		"quoted numbers":      swap("2000", `"2000"`, "100", "'100'", "0.5", `"0.5"`),
		"space before a unit": swap("90s", "90 s", "2GiB", "2 GiB"),
	} {
		t.Run(name, func(t *testing.T) {
			if got := mustLoad(t, text); !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestInfinityIsAHardMargin(t *testing.T) {
	for _, spelled := range []string{"inf", ".inf", "Infinity", "+Inf"} {
		s, err := solver.NewSolver(string(mustLoad(t, "solver: {c: "+spelled+"}").Solver))
		if err != nil {
			t.Fatal(err)
		}
		if c := reflect.Indirect(reflect.ValueOf(s)).FieldByName("C").Float(); !math.IsInf(c, 1) {
			t.Errorf("%s: C is %v", spelled, c)
		}
	}
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\nwindw: {size: 5}":                `c.yaml:2: windw: there is no such key; did you mean "window"?`,
		"nats:\n  lisen: x":                        `c.yaml:2: nats.lisen: there is no such key; did you mean "listen"?`,
		"columns:\nlabel: y":                       `c.yaml:2: label: there is no such key; did you mean "columns.label"?`,
		"gamma: 1":                                 `did you mean "kernel.gamma"?`,
		"kernel:\n  type: rbf\n  gama: 1":          `c.yaml:3: kernel.gama: rbf has no such option; did you mean "gamma"?`,
		"\nkernel: rfb":                            `c.yaml:2: kernel.type: there is no kernel "rfb"`,
		"kernel: {type: [rbf]}":                    "kernel.type: takes one name",
		"solver:\n  type: smo\n  c: -1":            "c.yaml:3: solver.c:",
		"nats:\n\tsync: true":                      "c.yaml:2: the line is indented with a tab",
		"name: a\nroles: train\nName: b":           "c.yaml:3: name: is set twice (first on line 1)",
		"solver:\n  c: 1\n  c: 2":                  "c.yaml:3: solver.c: is set twice (first on line 2)",
		"name: a\n---\nname: b":                    "c.yaml:2: a second document",
		"labels:\n  wait: 10":                      `c.yaml:2: labels.wait: "10" is not a duration`,
		"solver:\n  c: 0,5":                        `c.yaml:2: solver.c: "0,5" holds a comma`,
		"solver: {c: 0,5}":                         "c.yaml:1: solver.c: a comma ends the value",
		"window: {size: 1,000}":                    "window.size: a comma ends the value",
		"window: {size: 2.000}":                    "write 2 or 2000",
		"publish: {vectors: 2.5}":                  "is not a whole number",
		"publish: {vectors: 1.000}":                "is not a whole number",
		"models:\n  max_bytes: 1,5GiB":             "holds a comma",
		"models:\n  max_bytes: 512":                "models.max_bytes: must be at least",
		"window: {size:5}":                         "a colon needs a space",
		"name=orders":                              "a config is lines of `key: value`",
		"nats: localhost":                          "nats: holds keys (",
		"nats: {sync: maybe}":                      "is not true or false",
		"columns:\n  ignore: a, b":                 "write a list as [a, b]",
		"columns:\n  label: “late”":                "c.yaml:2: curly quotes",
		"columns:\n  label: caf\xe9":               "not UTF-8",
		"name:\u00a0a\nroles: train":               "c.yaml:1: the line has a no-break space",
		"```yaml\nname: a\n```":                    "c.yaml:1: the line is a Markdown fence",
		"name: [a":                                 "not valid YAML",
		"name: &a [*a]":                            "aliases",
		"name: a\nnats:\n  user: ${NO_SUCH_THING}": "c.yaml:3: the variable NO_SUCH_THING is not set",
		"name: ${A:=b}":                            "${NAME:-default}",
		strings.Repeat("#\n", 1<<20):               "too large",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestSets(t *testing.T) {
	got := mustLoad(t, "kernel: polynomial\nsolver: {c: 3, tolerance: 0.01}\ncolumns: {keep: &k [a], features: *k}",
		"kernel.degree=2", "solver.c=1", "Solver.C=2", "columns.keep=[x, y]", "http.listen=", "subjects.train=in.>")
	want := mustLoad(t, `{kernel: {type: polynomial, degree: 2}, solver: {c: 2, tolerance: 0.01},
columns: {keep: [x, y], features: [a]}, http: {listen: ""}, subjects: {train: "in.>"}}`)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	for set, want := range map[string]string{
		"solver.c":           "--set takes key=value",
		"solver.c=-1":        "--set solver.c:",
		"solver={c: -1}":     "--set solver.c:",
		"solvr.c=1":          `--set solvr: there is no such key; did you mean "solver"?`,
		"name.first=x":       "--set name: takes a single value",
		"publish.vectors=":   "--set publish.vectors:",
		"columns.label=a #1": "starts a comment",
	} {
		if _, err := load(t, "solver: {c: 3}", set); err == nil || !strings.HasPrefix(err.Error(), "--set") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", set, err, want)
		}
	}
}

func TestVariables(t *testing.T) {
	const structure = "a: b\nname: [evil] # ${C}"
	t.Setenv("C", "2.5")
	t.Setenv("EMPTY", "")
	t.Setenv("TEXT", structure)
	t.Setenv("KERNEL", "{type: linear}")
	got := mustLoad(t, `# ${UNSET} in a comment is no variable
name: ${UNSET:-x}-${EMPTY:-y}
solver: {c: ${C}, tolerance: "${UNSET:-0.01}"}
nats: {user: $${C}$$, password: ${TEXT}}`)
	want := mustLoad(t, "name: x-y\nsolver: {c: 2.5, tolerance: 0.01}")
	want.NATS.User, want.NATS.Password = "${C}$$", structure
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	for text, want := range map[string]string{
		"kernel: ${KERNEL}": `there is no kernel "{type: linear}"`,
		"${C}: 1":           "${C}: there is no such key",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestNATSURLIsTheDefaultAddress(t *testing.T) {
	t.Setenv("NATS_URL", "nats://env:4222")
	for text, want := range map[string]URL{"": "nats://env:4222", `nats: {url: ""}`: "nats://env:4222", "nats: {url: own}": "own"} {
		if got := mustLoad(t, text).NATS.URL; got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	t.Setenv("NATS_URL", "http://env")
	if _, err := Load(""); err == nil || !strings.HasPrefix(err.Error(), "NATS_URL: ") {
		t.Errorf("got %v", err)
	}
}
