package model_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// svmTied decides 9 against 4 by x, 9 against 6 by x − 2, and 4 against 6 by x.
// So at x = 1 each class has one vote, and at 0 and 2 a decision is exactly 0.
const svmTied = `svm_type c_svc
kernel_type linear
nr_class 3
total_sv 3
rho 0 2 0
label 9 4 6
nr_sv 1 1 1
SV
1 1 1:1
0 1 1:1
-1 -1
`

func svmImport(t *testing.T, files model.LIBSVM, spec model.Spec) *model.Model {
	t.Helper()
	m, err := model.ImportLIBSVM(files, spec)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func svmExport(t *testing.T, m *model.Model) model.LIBSVM {
	t.Helper()
	files, err := m.ExportLIBSVM()
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func svmThroughFile(t *testing.T, m *model.Model) *model.Model {
	t.Helper()
	file, err := m.MarshalBinary()
	if err == nil {
		m, err = model.Decode(file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func svmFit(t *testing.T, spec model.Spec, rows model.Rows, options model.FitOptions) *model.Model {
	t.Helper()
	m, _, err := model.Fit(t.Context(), spec, func(yield func(model.Rows, error) bool) { yield(rows, nil) }, options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func svmLabels(m *model.Model, rows model.Rows) (labels []string) {
	p := m.Predict(rows)
	for _, class := range p.Class {
		labels = append(labels, append([]string{"bad row"}, p.Classes...)[class+1])
	}
	return labels
}

func TestImportKeepsTheLabelOrderForTies(t *testing.T) {
	want := []string{"6", "6", "9", "9", "9"}
	rows := model.FromMatrix(mat.NewDense(5, 1, []float64{-1, 0, 1, 2, 3}), nil)
	for name, text := range map[string]string{
		"plain":    svmTied,
		"from 0":   strings.ReplaceAll(svmTied, "1:1", "0:1"),
		"as saved": "\ufeff" + strings.ReplaceAll(svmTied, "\n", " \r\n\r\n"),
	} {
		m := svmImport(t, model.LIBSVM{Model: []byte(text)}, model.DefaultSpec())
		if got := svmLabels(m, rows); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		if s := m.Summary(); s.SupportVectors != 3 || !math.IsNaN(s.Objective) || s.Pairs[0].OnMargin != -1 || s.Converged {
			t.Errorf("%s: the summary claims what the file does not say: %+v", name, s)
		}
	}
}

func TestImportNamesFeaturesInTheirOwnUnits(t *testing.T) {
	spec := model.DefaultSpec()
	spec.Columns.Features = []string{"temp", "wind"}
	m := svmImport(t, model.LIBSVM{Model: []byte(svmTied), Range: []byte("x\n0 1\n1 10 30\n")}, spec)
	rows := model.Rows{Len: 2, Columns: []model.Column{
		{Name: "wind", Kind: model.Float, Floats: []float64{99, 99}},
		{Name: "temp", Kind: model.Int, Ints: []int64{9, 11}},
	}}
	if got := svmLabels(m, rows); !slices.Equal(got, []string{"6", "9"}) {
		t.Errorf("got %v", got)
	}
	if got := m.Vectors(-1).Features.Column("temp").Floats; slices.Min(got) != 10 || slices.Max(got) != 30 {
		t.Errorf("the support vectors are at %v, want 10 and 30", got)
	}
}

func TestLabelsThatAreNotSmallIntegersTravelInAMap(t *testing.T) {
	for _, label := range []model.Column{
		{Kind: model.Text, Texts: []string{"on time", "on time", `"laté"`, `"laté"`}},
		{Kind: model.Text, Texts: []string{"1", "1", "2", "2"}},
		{Kind: model.Bool, Ints: []int64{1, 1, 0, 0}},
		{Kind: model.Int, Ints: []int64{5, 5, 1<<62 + 1, 1<<62 + 1}},
	} {
		rows := model.FromMatrix(mat.NewDense(4, 1, []float64{0, 1, 4, 5}), nil)
		label.Name = "label"
		rows.Columns = append(rows.Columns, label)
		m := svmFit(t, model.DefaultSpec(), rows, model.FitOptions{})
		files := svmExport(t, m)
		back := svmThroughFile(t, svmImport(t, files, model.DefaultSpec()))
		if !strings.Contains(string(files.Model), "\nlabel 0 1\n") || back.Summary().LabelKind != label.Kind || !slices.Equal(svmLabels(back, rows), svmLabels(m, rows)) {
			t.Errorf("the map %s gives %v, want %v", files.Labels, svmLabels(back, rows), svmLabels(m, rows))
		}
	}
}

func TestImportRefusesByName(t *testing.T) {
	edit := func(from, to string) model.LIBSVM {
		return model.LIBSVM{Model: []byte(strings.Replace(svmTied, from, to, 1))}
	}
	ranges := func(text string) model.LIBSVM { return model.LIBSVM{Model: []byte(svmTied), Range: []byte(text)} }
	labels := func(text string) model.LIBSVM { return model.LIBSVM{Model: []byte(svmTied), Labels: []byte(text)} }
	for want, files := range map[string]model.LIBSVM{
		"no SV line":                     {},
		`"+1" is no key`:                 {Model: []byte("+1 1:0.5\n")},
		"LIBLINEAR":                      edit("svm_type c_svc", "solver_type L2R_LR"),
		"line 1: svm_type nu_svr":        edit("c_svc", "nu_svr"),
		"svm_type nu_svc":                edit("c_svc", "nu_svc"),
		"kernel_type precomputed":        edit("linear", "precomputed"),
		"has no gamma":                   edit("linear", "rbf"),
		"kernel.gamma":                   edit("linear", "rbf\ngamma 0"),
		"kernel.degree":                  edit("linear", "polynomial\ndegree 0\ngamma 1\ncoef0 0"),
		"rho is given twice":             edit("SV", "rho 1 1 1\nSV"),
		"needs two classes":              edit("nr_class 3", "nr_class 1"),
		"limits.classes":                 edit("nr_class 3", "nr_class 2000000000"),
		"rho has 2 values, but needs 3":  edit("rho 0 2 0", "rho 0 2"),
		`"nan" is not a finite`:          edit("rho 0", "rho nan"),
		"label has 4 values":             edit("label", "label 1"),
		"a class twice":                  edit("9 4 6", "9 4 9"),
		`"9.5" is not a whole`:           edit("9 4 6", "9.5 4 6"),
		"has no probB":                   edit("SV", "probA 1 1 1\nSV"),
		"add up to total_sv, which is 3": edit("nr_sv 1 1 1", "nr_sv 4 -2 1"),
		"add up to total_sv, which is 9": edit("total_sv 3", "total_sv 9"),
		"but 2 lines follow":             edit("-1 -1\n", ""),
		"but 4 lines follow":             edit("SV\n", "SV\n1 1\n"),
		"cut short":                      edit("-1 -1\n", "-1 -1"),
		"line 11: the list of coeff":     edit("-1 -1\n", "-1 1:1\n"),
		`line 9: "1:2" is not index`:     edit("1:1", "1:1 1:2"),
		`"-1:1" is not index`:            edit("1:1", "-1:1"),
		"too large":                      edit("1:1", "1:1e200"),
		"svm-scale -y":                   ranges("y\n0 1\n1 2\nx\n0 1\n"),
		`the line "x"`:                   ranges(""),
		"lower limit":                    ranges("x\n1 1\n"),
		"range file: line 3":             ranges("x\n0 1\n1 5\n"),
		"that rise":                      ranges("x\n0 1\n2 0 1\n1 0 1\n"),
		"cannot hold index 0":            {Model: edit("1:1", "0:1").Model, Range: []byte("x\n-1 1\n1 0 5\n")},
		"too wide":                       ranges("x\n-1 1\n1 -1e308 1e308\n"),
		"must be JSON":                   labels("9=a"),
		"does not name the label 6":      labels(`{"9": "a", "4": "b"}`),
		"all text":                       labels(`{"9": "a", "4": "b", "6": true}`),
		"two labels the name":            labels(`{"9": "a", "4": "b", "6": "a"}`),
		"name of label 9":                labels(`{"9": 1.5, "4": 2, "6": 3}`),
	} {
		if _, err := model.ImportLIBSVM(files, model.DefaultSpec()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for want, change := range map[string]func(*model.Spec){
		"limits.decoded_bytes": func(s *model.Spec) { s.Limits.DecodedBytes, s.Columns.Features = 100, []string{"a", "b"} },
		"limits.features":      func(s *model.Spec) { s.Limits.Features, s.Columns.Features = 10, []string{"a", "b"} },
		"names 2 columns":      func(s *model.Spec) { s.Columns.Features = []string{"a", "b"} },
		"columns.positive":     func(s *model.Spec) { s.Columns.Positive = "5" },
	} {
		spec := model.DefaultSpec()
		change(&spec)
		if _, err := model.ImportLIBSVM(edit("1:1", "50:1"), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type svmForeignKernel struct{ solver.Linear }

func init() {
	solver.RegisterKernel("not_in_libsvm", "for a test", struct{}{}, func(struct{}, solver.Shape) (solver.Kernel, error) { return svmForeignKernel{}, nil })
}

func TestExportRefusesByName(t *testing.T) {
	rows := model.FromMatrix(mat.NewDense(4, 1, []float64{0, 1, 4, 5}), []int{0, 0, 1, 1})
	spec := model.DefaultSpec()
	spec.Kernel = "not_in_libsvm"
	if _, err := svmFit(t, spec, rows, model.FitOptions{}).ExportLIBSVM(); err == nil || !strings.Contains(err.Error(), "not_in_libsvm") {
		t.Errorf("a plugin's kernel: got %v", err)
	}
	rows.Columns = append(rows.Columns, model.Column{Name: "carrier", Kind: model.Text, Texts: []string{"UA", "AA", "UA", "AA"}})
	if _, err := svmFit(t, model.DefaultSpec(), rows, model.FitOptions{}).ExportLIBSVM(); err == nil || !strings.Contains(err.Error(), `"carrier" is text`) {
		t.Errorf("a text feature: got %v", err)
	}
}

// Whatever imports must save, load, predict, export and import again.
func FuzzImportLIBSVM(f *testing.F) {
	f.Add([]byte(svmTied), []byte("x\n-1 1\n1 0 5\n3 -2 2\n"), []byte(`{"9": "a", "4": "b", "6": "c"}`))
	for _, kernel := range []string{"rbf\ngamma 0.5", "polynomial\ndegree 2\ngamma 1\ncoef0 1", "sigmoid\ngamma 1\ncoef0 0\nprobA -1 -2 -3\nprobB 0 1 0"} {
		f.Add([]byte(strings.Replace(svmTied, "linear", kernel, 1)), []byte{}, []byte{})
	}
	f.Add([]byte("svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 0\nrho 1\nlabel 1 2\nnr_sv 0 0\nSV\n"), []byte{}, []byte{})
	rows := model.FromMatrix(mat.NewDense(2, 1, []float64{0.5, -3}), nil)
	f.Fuzz(func(t *testing.T, text, ranges, labels []byte) {
		// Appending nothing to nil leaves an empty file out.
		files := model.LIBSVM{Model: text, Range: append([]byte(nil), ranges...), Labels: append([]byte(nil), labels...)}
		m, err := model.ImportLIBSVM(files, model.DefaultSpec())
		if err != nil {
			return
		}
		m = svmThroughFile(t, m)
		m.Predict(rows)
		m.Vectors(10)
		again := svmImport(t, svmExport(t, m), model.DefaultSpec())
		if !slices.Equal(again.Summary().Classes, m.Summary().Classes) {
			t.Errorf("the classes were %q, and came back as %q", m.Summary().Classes, again.Summary().Classes)
		}
	})
}
