package outbox

import (
	"strconv"
	"strings"

	"github.com/hinge/hinge/internal/nats/streams"
)

// An output's id is STAGE:ROLE:KIND:@TIME:SEQUENCE:PART, with the time and the
// sequence of its input. Releases that wrote control records of format 1 had
// the input stream's creation time in place of @TIME. What they stored counts too.

// Prefix returns what the ids of a stage's role start with.
func Prefix(stage, role string) string { return stage + ":" + role + ":" }

// idOf returns the id of a part, counted from 0.
func idOf(prefix, kind string, source streams.Position, part int) string {
	return prefix + kind + ":@" + strconv.FormatInt(source.Time, 36) + ":" + strconv.FormatUint(source.Seq, 10) + ":" + strconv.Itoa(part+1)
}

// parsedID is what an id says after its prefix.
type parsedID struct {
	timeless string // the id without its time, which both forms share
	seq      uint64
	old      bool
}

func parseID(prefix, id string) (parsedID, bool) {
	rest, ours := strings.CutPrefix(id, prefix)
	fields := strings.Split(rest, ":")
	if !ours || len(fields) != 4 {
		return parsedID{}, false
	}
	kind, time, seqText, part := fields[0], fields[1], fields[2], fields[3]
	seq, err := strconv.ParseUint(seqText, 10, 64)
	return parsedID{timeless: kind + ":" + seqText + ":" + part, seq: seq, old: !strings.HasPrefix(time, "@")}, err == nil
}
