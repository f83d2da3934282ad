package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// compareRelease builds an earlier commit, and times it in turn with this code. It needs a git checkout.
func (b *bench) compareRelease() {
	root, old, archive := b.output(".", "git", "rev-parse", "--show-toplevel"), must(os.MkdirTemp(b.scratch, "release")), filepath.Join(b.scratch, "release.tar")
	b.output(root, "git", "archive", "-o", archive, b.release)
	b.output(old, "tar", "-xf", archive)
	check(os.RemoveAll(filepath.Join(old, "bench")))
	check(os.CopyFS(filepath.Join(old, "bench", "updates"), os.DirFS(filepath.Join(root, "bench", "updates"))))

	header("Measure", "hinge", b.release, "Ratio")
	b.compareUpdates([2]string{b.build(root, "bench/updates"), b.build(old, "bench/updates")})
	b.compareWorkers(b.build(old, "cmd/hinge"))
}

// compareUpdates takes this code's program first. Both must end at the same optimum.
func (b *bench) compareUpdates(programs [2]string) {
	const updates = 2000
	for _, window := range []int{1000, 4000} {
		for _, name := range []string{"weather", "elec2", "nyc_flights_2013", "phishing"} {
			var seconds [2]series
			var objectives [2]float64
			for range b.runs {
				for i, program := range programs {
					var taken float64
					must(fmt.Sscan(b.output(".", program, filepath.Join(b.data, name+".csv.gz"), strconv.Itoa(window), strconv.Itoa(updates)), &taken, &objectives[i]))
					seconds[i].add(taken)
				}
				requireObjective("the last update of "+name, objectives[0], objectives[1])
			}
			row(fmt.Sprintf("An update by one row of `%s`, window %d", name, window), duration(seconds[0].median()), duration(seconds[1].median()), seconds[1].over(seconds[0]).ratio())
		}
	}
}

func (b *bench) compareWorkers(oldBinary string) {
	weather, table := b.weather()
	ours := b.startTrained(weather, table)
	defer ours.stop()
	earlier := *b
	earlier.binary = oldBinary
	theirs := earlier.startTrained(weather, table)
	defer theirs.stop()
	large := messages(table, span{0, table.Len()}, 1000)
	var rates [2]series
	for range b.runs {
		inTurn(&rates, func() float64 { return 1000 * ours.flood(large, 500, 64) }, func() float64 { return 1000 * theirs.flood(large, 500, 64) })
	}
	row("Rows scored by a worker, in messages of 1,000", rate(rates[0].median()), rate(rates[1].median()), rates[0].over(rates[1]).ratio())
}
