package stage_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/model"
)

func plus(rows model.Rows, columns ...model.Column) model.Rows {
	rows.Columns = slices.Concat(rows.Columns, columns)
	return rows
}

// sited returns points whose only feature is a text, site, that gives the label away.
func sited(first, n int) model.Rows {
	site := model.Column{Name: "site", Kind: model.Text}
	for id := first; id < first+n; id++ {
		site.Texts = append(site.Texts, []string{"north", "south"}[truth(id)])
	}
	return plus(only(points(first, n), "id", "label"), site)
}

func (r *rig) awaitUse(name, use string) {
	r.Helper()
	r.awaitTrainer(name+" to be "+use, func(s model.State) bool {
		return slices.ContainsFunc(s.Columns, func(c model.ColumnUse) bool { return c.Name == name && c.Use == use })
	})
}

func TestATextColumnThatPandasSendsAsNaNIsLearned(t *testing.T) {
	r := newRig(t)
	r.start()
	empty := func(first int) model.Rows {
		nans := model.Column{Name: "site", Kind: model.Float, Floats: slices.Repeat([]float64{math.NaN()}, 10)}
		return plus(only(points(first, 10), "id", "label"), nans)
	}
	r.send("train", empty(0), sited(10, 50), empty(60))
	r.learned(70)
	r.send("score", sited(100, 10))
	if !allRight(r.read("predictions", 1)[0].Rows) {
		t.Error("the text was not learned")
	}
	r.wantStored("hinge.rejected", 0)
}

func TestANumberColumnThatStartsEmptyOrAbsentIsUsed(t *testing.T) {
	for name, first := range map[string]model.Rows{
		"utf8 nulls": plus(only(points(0, 1), "label", "y"), model.Column{Name: "x", Kind: model.Text, Texts: []string{""}, Null: []bool{true}}),
		"absent":     only(points(0, 1), "label", "y"),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			w := r.start()
			r.send("train", first)
			r.awaitUse("y", "number")
			r.send("train", points(1, 99))
			if !r.awaitServing(r.learned(100).version()) {
				t.Error("x was not learned")
			}
			wantAll(t, "the log", w.log.String(), "name=x use=number")
		})
	}
}

func TestTrainingDecidesTheColumnsAndNotTheFirstScoredRows(t *testing.T) {
	r := newRig(t, "labels.wait=1h")
	r.start()
	r.send("score", plus(only(points(0, 10), "id", "y"), *sited(0, 10).Column("site")))
	r.send("train", points(10, 50))
	if !r.awaitServing(r.learned(50).version()) {
		t.Error("x was not learned")
	}
	r.send("labels", only(points(0, 10), "id", "label"))
	r.send("train", points(60, 10))
	r.learned(70)
	r.awaitUse("site", "text")
	r.wantStored("hinge.rejected", 0)
}

func TestAWildCellAndALateColumnAreNamed(t *testing.T) {
	r := newRig(t)
	w := r.start()
	rows := plus(points(300, 10), *sited(0, 10).Column("site"))
	rows.Column("x").Floats[3] = 1e9
	r.send("train", points(0, 300), rows)
	r.learned(310)
	warnings := fmt.Sprint(must(r.client.Status(t.Context())).Workers[0].Warnings)
	for what, text := range map[string]string{"status": warnings, "the log": strings.ReplaceAll(w.log.String(), `\"`, `"`)} {
		wantAll(t, what, text, `column "x" has a wild value; the row with the id "303" has 1e+09`, `column "site" is left out: it first came after 200`)
	}
}

func TestUnseenCategoriesAreCounted(t *testing.T) {
	r := newRig(t)
	w := r.start()
	r.send("train", sited(0, 50))
	r.learned(50)
	rows := sited(100, 10)
	copy(rows.Column("site").Texts, []string{"North", "east", "west"})
	r.send("score", rows, sited(110, 10))
	r.read("predictions", 2)
	must(r.client.Predict(t.Context(), encode(rows)))

	_, metrics := w.get("/metrics")
	wantAll(t, "the metrics", metrics, `hinge_unseen_category_rows_total{column="site"} 6`)
	wantAll(t, "status", fmt.Sprint(must(r.client.Status(t.Context())).Workers[0].Scorer.Unseen), "map[site:6]")
	if lines := strings.Count(w.log.String(), "categories that the model has not seen"); lines != 1 {
		t.Errorf("the log tells of them %d times", lines)
	}
}

func TestChangedFeaturesAreFittedToTheKeptRowsAndPublished(t *testing.T) {
	r := newRig(t, "labels.wait=1h", "columns.ignore=[x]")
	w := r.start()
	r.send("train", points(0, 300))
	r.send("score", points(300, 10))
	version := r.learned(300).version()
	r.awaitTrainer("the scored rows to wait", func(s model.State) bool { return s.WaitingRows == 10 })
	w.stop()

	r = r.with(func(c *configs.Config) { c.Columns.Ignore, c.Columns.Features = nil, []string{"x", "y"} })
	w = r.start()
	r.awaitServing(version + 1) // with no new input
	r.send("labels", only(points(300, 10), "id", "label"))
	r.send("train", points(310, 200))
	version = r.learned(510).version()
	w.stop()

	r = r.with(func(c *configs.Config) { c.Columns.Features = []string{"x"} })
	r.start()
	if !r.awaitServing(version + 1) {
		t.Error("x was not learned")
	}
	r.awaitUse("y", "unused")
	if summary := r.readUntil("summaries", func(o output) bool { return o.version() > version }); summary[len(summary)-1].int("rows") != 510 {
		t.Error("the window was not kept")
	}
}

func TestJSONRowsMayLeaveFieldsOut(t *testing.T) {
	r := newRig(t)
	r.start()
	for id := range 40 {
		fields := []string{fmt.Sprintf(`"y": %d`, id%3), fmt.Sprintf(`"x": %d.5`, 4*truth(id)-2)}[min(id, 1)]
		r.sendBytes("train", fmt.Appendf(nil, `{"label": %d, %s}`, truth(id), fields))
	}
	r.learned(40)
	r.sendBytes("score", []byte(`[{"id": 1, "x": 2}, {"id": 2, "z": 2}]`))
	p := r.read("predictions", 1)[0]
	wantAll(t, "the predictions", fmt.Sprint(p.int("prediction"), p.Column("status").Texts, p.Column("reason").Texts[1]), "1 [imputed bad_row]", `none of the features, such as "x", "y"`)
	r.wantStored("hinge.rejected", 0)
}
