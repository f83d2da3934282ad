package stage

import (
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"
)

const (
	// maxUnseenColumns bounds the series of the metric, however often the columns change.
	maxUnseenColumns = 256
	// logUnseenEvery keeps a lasting cause in view, without flooding the log.
	logUnseenEvery = 10 * time.Minute
)

// unseenCategories counts, by column, the scored rows whose text the model has
// no feature for. It is safe for concurrent use.
type unseenCategories struct {
	mu     sync.Mutex
	rows   map[string]uint64
	logged map[string]time.Time
}

func newUnseenCategories() *unseenCategories {
	return &unseenCategories{rows: map[string]uint64{}, logged: map[string]time.Time{}}
}

// add takes the counts of one batch.
func (u *unseenCategories) add(counts map[string]int, log *slog.Logger) {
	if len(counts) == 0 {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for column, rows := range counts {
		column = strings.ToValidUTF8(column, "\uFFFD") // as a metric's label must be
		if u.rows[column] == 0 && len(u.rows) >= maxUnseenColumns {
			continue
		}
		u.rows[column] += uint64(rows)
		if time.Since(u.logged[column]) >= logUnseenEvery {
			u.logged[column] = time.Now()
			log.Warn(fmt.Sprintf("column %q has categories that the model has not seen, and that count as none of the known ones; "+
				"if they are many, check that they are spelled as in training, or train on them", column), "rows", u.rows[column])
		}
	}
}

// counts returns the rows so far, by column.
func (u *unseenCategories) counts() map[string]uint64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	return maps.Clone(u.rows)
}
