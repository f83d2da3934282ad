package cores

// turns has a place for each core, and sparingTurns for all but one.
var turns, sparingTurns = make(chan struct{}, Count()), make(chan struct{}, max(1, Count()-1))

// turnItems are done in one turn: enough to make waiting for it cheap, and so few that others soon get theirs.
const turnItems = 4

// InTurns calls do with each number in [0, n), on the cores for training. Callers
// take turns at those, so many at once use no more of them than one does. do must not call it, or it waits for its own turn.
func InTurns(n int, do func(i int)) {
	size := min(turnItems, max(n/Count(), 1))
	distribute(n, size, min(Count(), n), 0, func(from, to int) {
		if Sparing() {
			sparingTurns <- struct{}{}
			defer func() { <-sparingTurns }()
		}
		turns <- struct{}{}
		defer func() { <-turns }()
		for i := from; i < to; i++ {
			do(i)
		}
	})
}
