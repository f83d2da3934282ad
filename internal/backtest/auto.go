package backtest

import (
	"github.com/hinge/hinge/model"
)

// WithAuto returns spec with `pool: auto` in the place of any pool of its own, and the
// keys that had to go because auto chooses them. ok is false if it cannot take auto even so.
func WithAuto(spec model.Spec) (auto model.Spec, without []string, ok bool) {
	spec.Pool = model.Pool{{Name: "auto"}}
	drop := func(choice *model.Choice, kind, defaultType, option string) {
		options := optionsOf(*choice)
		if _, set := options[option]; set {
			delete(options, option)
			*choice, without = spell(options, defaultType), append(without, kind+"."+option)
		}
	}
	drop(&spec.Solver, "solver", "smo", "c")
	drop(&spec.Kernel, "kernel", "rbf", "gamma")
	drop(&spec.Kernel, "kernel", "rbf", "sigma")
	return spec, without, spec.Validate() == nil
}
