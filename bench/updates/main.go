// Command updates times a Learner that is updated after every row, with the default settings. It uses only
// what the first release exported, so that the benchmark can build it against that release too.
//
//	updates FILE WINDOW ROWS
//
// It prints the mean seconds of an update, and the last model's objective.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/hinge/hinge/arrowio"
	"github.com/hinge/hinge/model"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: updates FILE WINDOW ROWS")
	}
	window, count := must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3]))
	spec := model.DefaultSpec()
	spec.Window = model.Choice(fmt.Sprintf("{size: %d}", window))
	var batches []model.Rows
	for table, err := range must(arrowio.Open(os.Args[1], arrowio.FileOptions{BatchRows: window + count})).Batches() {
		batches = append(batches, must(table, err).Slice(0, window).Rows())
		for i := window; i < table.Len(); i++ {
			batches = append(batches, table.Slice(i, i+1).Rows())
		}
		break
	}
	learner := must(model.NewLearner(spec))
	var began time.Time
	for i, rows := range batches {
		if i == 1 {
			began = time.Now()
		}
		accepted := learner.Learn(rows, time.Time{}).Accepted
		if must(learner.Update(context.Background())); accepted != rows.Len {
			log.Fatal("rows were refused")
		}
	}
	seconds, summary := time.Since(began).Seconds(), learner.Model().Summary()
	if !summary.Converged {
		log.Fatal("the last model did not converge")
	}
	fmt.Println(seconds/float64(len(batches)-1), summary.Objective)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
