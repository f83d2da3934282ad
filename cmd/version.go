package cmd

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hinge/hinge/internal/buildinfo"
	"github.com/hinge/hinge/internal/compute/simd"
)

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the vector path in use",
		Long: `Prints the version and the vector path in use: avx512, avx2, neon or portable.
hinge picks the fastest that the processor has, unless HINGE_SIMD names one.`,
		Example: "  hinge version",
		Args:    takes(),
		RunE: a.action(func(*cobra.Command, []string) error {
			return printf("hinge %s (%s, %s/%s, vector path %s)\n", buildinfo.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, simd.Path())
		}),
	}
}
