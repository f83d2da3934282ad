package release

import (
	"slices"
	"testing"

	"github.com/hinge/hinge/model"
)

func TestCheckpointsTakeOtherFeatures(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		for _, name := range []string{"count", "tumbling", "waiting"} {
			t.Run(name, func(t *testing.T) {
				folder := "checkpoints/" + name + "/"
				p := fromJSON[plan](t, r.read(t, folder+"plan.json"))
				spec := specOf(t, p.Sets)
				same, err := model.RestoreLearner(spec, r.read(t, folder+"checkpoint"))
				must(t, err)
				spec.Columns.Features, spec.Columns.Ignore = []string{"y", "at", "x"}, nil
				changed, err := model.RestoreLearner(spec, r.read(t, folder+"checkpoint"))
				must(t, err)
				if !changed.Due() {
					t.Error("no update is due")
				}
				for _, s := range slices.Concat([]step{{Call: "update"}}, p.Steps) {
					s.apply(t, r, same)
					s.apply(t, r, changed)
					if a, b := same.State(), changed.State(); !slices.Equal(a.Classes, b.Classes) || a.WaitingRows != b.WaitingRows || a.WaitingLabels != b.WaitingLabels {
						t.Fatalf("after %+v it holds %+v, and without the change %+v", s, b, a)
					}
				}
				var names []string
				for _, f := range changed.Model().Features() {
					names = append(names, f.Name)
				}
				if !slices.Equal(names, spec.Columns.Features) || !changed.Model().Summary().Converged {
					t.Errorf("the model has the features %q, and the summary %+v", names, changed.Model().Summary())
				}
			})
		}
	})
}
