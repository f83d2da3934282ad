package model

import (
	"errors"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
)

func TestValidateNamesTheKey(t *testing.T) {
	for key, spoil := range map[string]func(*Spec){
		"columns.label":    func(s *Spec) { s.Columns.Label = "" },
		"columns.id":       func(s *Spec) { s.Columns.ID, s.Labels.Wait = "", time.Second },
		"columns.weight":   func(s *Spec) { s.Columns.Weight = "label" },
		"columns.features": func(s *Spec) { s.Columns.Features = []string{"x", "Label"} },
		"columns.missing":  func(s *Spec) { s.Columns.Missing = "zero" },
		"scaler.type":      func(s *Spec) { s.Scaler = "quantile" },
		"window.size":      func(s *Spec) { s.Window = "{size: 1}" },
		"window.span":      func(s *Spec) { s.Window = "{type: time, span: 0s}" },
		"kernel.gamma":     func(s *Spec) { s.Kernel = "{gamma: -1}" },
		"solver":           func(s *Spec) { s.Solver = "perceptron" },
		"retrain.budget":   func(s *Spec) { s.Retrain.Budget = -1 },
		"limits.classes":   func(s *Spec) { s.Limits.Classes = 1 },
	} {
		spec := DefaultSpec()
		spoil(&spec)
		if fault, ok := errors.AsType[*setting.Error](spec.Validate()); !ok || fault.Key != key {
			t.Errorf("%s: got %v", key, spec.Validate())
		}
	}
	spec := specOf("", "", "simple_smo")
	spec.Window = "{size: 500000}"
	wantError(t, spec.Validate(), "solver", "simple_smo")
}

func TestASpecGoesToYAMLAndBack(t *testing.T) {
	spec := DefaultSpec()
	if err := yaml.Unmarshal([]byte("kernel: linear\nsolver:\n  c: 2\nlimits: {decoded_bytes: 1.5 GiB}"), &spec); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "solver", spec.Solver, "{c: 2}")
	text, _ := yaml.Marshal(spec)
	wantWords(t, string(text), "kernel: linear\n", "solver: {c: 2}\n", "decoded_bytes: 1536MiB\n")
	for _, size := range []string{"big", "-1", "1,5GiB", "[1]"} {
		wantError(t, yaml.Unmarshal([]byte(size), new(Bytes)), "not a size")
	}
}
