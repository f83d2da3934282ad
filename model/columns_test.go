package model

import (
	"fmt"
	"math"
	"testing"
)

func TestTheColumnsAloneTurnCellsIntoRows(t *testing.T) {
	columns, report := newColumnReader(), newReporter()
	rows := batchOf(floatCol("x", 1, math.Inf(1), math.NaN()), textCol("site", "n", "s", "s"), textCol("label", "a", "b", "b"))
	batch := columns.openLabelled(rows, 0, nil, noon, report)
	arrivals := batch.read()
	wantRefusal(t, report.Report, "bad_row", 1, `"x"`)
	last := arrivals[1]
	wantEqual(t, "the last row", fmt.Sprint(last.place, last.numbers, last.texts, last.gaps, last.label), "2 [NaN] [s] trueb")
	wantEqual(t, "columns before they are adopted", len(columns.describe(nil)), 0)
	columns.adopt(batch, arrivals, report)

	restored := newColumnReader()
	copyState(t, columns.code, restored.code)
	wantEqual(t, "columns", usesOf(restored.describe(nil)), "x:number:1 site:text:0 label:label:0")
	wantEqual(t, "imputed", restored.imputed, 1)
	wantEqual(t, "kind of label", restored.labelKind, Text)
}
