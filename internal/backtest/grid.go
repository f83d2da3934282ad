package backtest

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/plugin"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// Settings are what Tune varies. Zero leaves one as the config has it.
type Settings struct {
	Window int     `json:"window,omitempty"`
	C      float64 `json:"c,omitempty"`
	Gamma  float64 `json:"gamma,omitempty"`
}

// The grid, as multiples of the config's own settings.
var (
	windowSteps = []float64{1, 0.5, 2, 0.25, 4}
	cSteps      = []float64{1, 0.1, 10}
	gammaSteps  = []float64{1, 0.3, 3, 10}
)

// shortestWindow keeps a small file from choosing, by luck, a window too short to learn from.
// A key's rows are more alike, so it can do with fewer.
const shortestWindow, shortestKeyWindow = 200, 100

// windowRange bounds the windows that are worth trying.
type windowRange struct {
	shortest int
	filled   int // the rows that a window gets; nothing would be known of a longer one
}

// typicalKeyRows returns how many rows the key of a typical row has: half of all rows are of keys with no fewer.
func typicalKeyRows(batches iter.Seq2[model.Rows, error], columns model.Columns) int {
	byKey, keyed := map[string]int{}, 0
	for rows := range batches {
		keys := keyColumn(rows, columns)
		for i := range rows.Len {
			if key := keyAt(keys, i); key != "" {
				byKey[key], keyed = byKey[key]+1, keyed+1
			}
		}
	}
	passed := 0
	for _, rows := range slices.Sorted(maps.Values(byKey)) {
		if passed += rows; 2*passed > keyed {
			return rows
		}
	}
	return 0
}

// windowsFor goes by a typical key's rows, unless they are so few that the shared model answers, whose window gets all.
func windowsFor(spec model.Spec, rows, keyRows int) windowRange {
	if keyRows < spec.Keys.WithDefaults().MinRows {
		return windowRange{shortestWindow, rows}
	}
	return windowRange{shortestKeyWindow, keyRows}
}

// grid returns the settings to try around those of base, the nearest first.
// The config's own are not among them.
func grid(spec model.Spec, base Settings, windows windowRange) []Settings {
	var all []Settings
	distance := map[Settings]float64{}
	for _, w := range windowSteps {
		for _, c := range cSteps {
			for _, g := range gammaSteps {
				s := Settings{Window: int(w * float64(min(base.Window, windows.filled))), C: tidy(c * base.C), Gamma: tidy(g * base.Gamma)}
				if w == 1 {
					s.Window = base.Window
				}
				if g == 1 {
					s.Gamma = base.Gamma
				}
				_, seen := distance[s]
				tooLong := w > 1 && s.Window > windows.filled
				tooShort := w < 1 && s.Window < windows.shortest
				if !seen && s != base && !tooLong && !tooShort && s.apply(spec, base).Validate() == nil {
					distance[s] = math.Abs(math.Log2(w)) + math.Abs(math.Log10(c)) + math.Abs(math.Log2(g))/2
					all = append(all, s)
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Settings) int { return cmp.Compare(distance[a], distance[b]) })
	return all
}

// tidy rounds to two digits, so that the printed config is the one that was tried.
func tidy(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 2, 64), 64)
	return v
}

// settingsOf returns the settings in force, with zero for those that the chosen plugins do not have.
func settingsOf(spec model.Spec, learned *model.Model) Settings {
	s := Settings{Window: int(numberIn("window", spec.Resolved().Window, "size"))}
	if spec.Task != solver.Detect {
		s.C = numberIn("solver", spec.Solver, "c")
	}
	if gamma := known(learned.Summary().Gamma); gamma != nil {
		s.Gamma = *gamma
	}
	if (Settings{Gamma: s.Gamma}).apply(spec, Settings{}).Validate() != nil {
		s.Gamma = 0
	}
	return s
}

// numberIn returns a plugin's option, as set or by default. It is 0 if there is
// no such option or it is not finite, so that a hard margin stays one.
func numberIn(kind string, choice model.Choice, key string) float64 {
	info, _ := plugin.Resolve(kind, string(choice)) // a model was learned with it
	for _, option := range info.Options {
		if v, err := strconv.ParseFloat(option.Value, 64); option.Name == key && err == nil && known(v) != nil {
			return v
		}
	}
	return 0
}

// apply writes into spec the settings that differ from base. So a gamma of auto stays auto unless it lost.
func (s Settings) apply(spec model.Spec, base Settings) model.Spec {
	if s.Window != base.Window {
		spec.Window = withOption(spec.Window, "count", "size", strconv.Itoa(s.Window))
	}
	if s.C != base.C {
		spec.Solver = withOption(spec.Solver, "smo", "c", strconv.FormatFloat(s.C, 'f', -1, 64))
	}
	if s.Gamma != base.Gamma {
		spec.Kernel = withOption(spec.Kernel, "rbf", "gamma", strconv.FormatFloat(s.Gamma, 'f', -1, 64))
	}
	return spec
}

// optionsOf returns a choice's type and options, each as YAML on one line.
func optionsOf(choice model.Choice) map[string]string {
	var nodes map[string]yaml.Node
	if yaml.Unmarshal([]byte(choice), &nodes) != nil {
		return map[string]string{"type": strings.TrimSpace(string(choice))}
	}
	options := map[string]string{}
	for key, node := range nodes {
		node.Style, node.LineComment = node.Style|yaml.FlowStyle, ""
		text, _ := yaml.Marshal(&node) // it was just parsed
		options[key] = strings.TrimSpace(string(text))
	}
	return options
}

func withOption(choice model.Choice, defaultType, key, value string) model.Choice {
	options := optionsOf(choice)
	if options[key] = value; key == "gamma" {
		delete(options, "sigma") // another way to say gamma
	}
	return spell(options, defaultType)
}

func spell(options map[string]string, defaultType string) model.Choice {
	entries := []string{"type: " + cmp.Or(options["type"], defaultType)}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if key != "type" {
			entries = append(entries, key+": "+options[key])
		}
	}
	return model.Choice("{" + strings.Join(entries, ", ") + "}")
}

// config spells the tuned part of a config file, with the window size and C even where they are the defaults.
func (s Settings) config(spec model.Spec, base Settings) string {
	spec = s.apply(spec, Settings{Gamma: base.Gamma})
	return taskLine(spec) + fmt.Sprintf("window: %s\nkernel: %s\nsolver: %s\n",
		spell(optionsOf(spec.Window), "count"), spell(optionsOf(spec.Kernel), "rbf"), spell(optionsOf(spec.Solver), "smo"))
}

// poolConfig spells the same part of a config file for a pool, with only what is set, since pool: auto refuses a C.
func poolConfig(spec model.Spec) string {
	text, _ := yaml.Marshal(struct { // all of it was read from YAML
		Window model.Choice `yaml:",omitempty"`
		Kernel model.Choice `yaml:",omitempty"`
		Solver model.Choice `yaml:",omitempty"`
		Pool   model.Pool
	}{spec.Window, spec.Kernel, spec.Solver, spec.Pool})
	return taskLine(spec) + string(text)
}

// taskLine starts the lines of a config that would mean something else without it.
func taskLine(spec model.Spec) string {
	if spec.Task == solver.Classify {
		return ""
	}
	return "task: " + spec.Task.String() + "\n"
}
