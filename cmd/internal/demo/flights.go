package demo

import (
	"bytes"
	_ "embed"
	"errors"
	"slices"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

// README.md gives the data's source and credit.
//
//go:embed flights.csv.gz
var flightsFile []byte

// flights is the month of flights as a stream with no end: after the last comes
// the first again, under a new id.
type flights struct {
	features []model.Column
	labels   model.Column
}

func loadFlights() (flights, error) {
	file, err := arrowio.Open("-", arrowio.FileOptions{Stdin: bytes.NewReader(flightsFile), BatchRows: 1 << 15})
	if err != nil {
		return flights{}, err
	}
	defer file.Close()
	for rows, err := range file.Rows() {
		if err != nil {
			return flights{}, err
		}
		f := flights{labels: *rows.Column("label")}
		// The date only rises, which would teach the model nothing that lasts.
		f.features = slices.DeleteFunc(rows.Columns, func(c model.Column) bool {
			return slices.Contains([]string{"id", "month", "day", "label"}, c.Name)
		})
		return f, nil
	}
	return flights{}, errors.New("the demo's data is empty")
}

// label returns 1 if the flight at a position in the stream arrived late, else 0.
func (f flights) label(position int) int64 { return f.labels.Ints[position%len(f.labels.Ints)] }

func (f flights) column(name string) *model.Column {
	return model.Rows{Columns: f.features}.Column(name)
}

func (f flights) number(name string, position int) int64 {
	return f.column(name).Ints[position%len(f.labels.Ints)]
}

func (f flights) text(name string, position int) string {
	return f.column(name).Texts[position%len(f.labels.Ints)]
}

// table returns these columns of the flights from lo up to hi, with each one's position as its id.
func table(lo, hi int, columns ...model.Column) *arrowio.Table {
	ids := model.Column{Name: "id", Kind: model.Int}
	for position := lo; position < hi; position++ {
		ids.Ints = append(ids.Ints, int64(position))
	}
	rows := model.Rows{Len: hi - lo, Columns: []model.Column{ids}}
	for _, c := range columns {
		rows.Columns = append(rows.Columns, model.Column{Name: c.Name, Kind: c.Kind, Ints: cycle(c.Ints, lo, hi), Texts: cycle(c.Texts, lo, hi)})
	}
	return arrowio.FromRows(rows)
}

func cycle[T any](cells []T, lo, hi int) []T {
	var picked []T
	for position := lo; position < hi && len(cells) > 0; position++ {
		picked = append(picked, cells[position%len(cells)])
	}
	return picked
}
