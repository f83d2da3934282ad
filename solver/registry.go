package solver

import "github.com/hinge/hinge/internal/plugin"

var (
	kernels = plugin.NewRegistry[Shape, Kernel]("kernel", "rbf")
	solvers = plugin.NewRegistry[struct{}, Solver]("solver", "smo")
)

// Shape is what a kernel's constructor may know of the scaled rows. A model
// file keeps it, so the same options and Shape must give the same kernel.
type Shape struct {
	Features int
	Variance float64 // summed over the features
}

// RegisterKernel makes a kernel available to configs under name. Call it from
// an init function; it panics if the name is taken.
//
// The options are the exported fields of the struct O, named by their yaml tags
// and explained by their doc tags. Build gets a copy of defaults with the
// user's values filled in, and returns an error for values it cannot use.
func RegisterKernel[O any](name, doc string, defaults O, build func(O, Shape) (Kernel, error)) {
	plugin.Register(kernels, name, doc, defaults, build)
}

// RegisterSolver is to solvers what RegisterKernel is to kernels.
func RegisterSolver[O any](name, doc string, defaults O, build func(O) (Solver, error)) {
	plugin.Register(solvers, name, doc, defaults, func(options O, _ struct{}) (Solver, error) { return build(options) })
}

// NewKernel makes a registered kernel from the YAML that a config would give,
// such as "{type: rbf, gamma: auto}" or "linear". Empty text is the default.
func NewKernel(choice string, shape Shape) (Kernel, error) { return kernels.New(choice, shape) }

// NewSolver makes a registered solver from YAML such as "{type: smo, c: 1}".
func NewSolver(choice string) (Solver, error) { return solvers.New(choice, struct{}{}) }
