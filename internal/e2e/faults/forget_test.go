//go:build unix

package faults

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/nats/ledger"
)

// traces counts the stored models, checkpoints and reports that have a number.
func (s *site) traces(number float64) (count int) {
	objects := map[string][]byte{} // whole, since a number may lie across two chunks
	for _, chunk := range s.read("OBJ_hinge_models", ">") {
		objects[chunk.Subject] = append(objects[chunk.Subject], chunk.Data...)
	}
	for _, report := range s.read("hinge_reports", ">") {
		objects[fmt.Sprint(report.Seq)] = report.Data
	}
	for _, data := range objects {
		if bytes.Contains(data, binary.LittleEndian.AppendUint64(nil, math.Float64bits(number))) {
			count++
		}
	}
	return count
}

func TestATrainerKilledInTheMiddleOfAForget(t *testing.T) {
	t.Parallel()
	// The broker drops one user's requests to store an object or to delete, which holds its worker at just that step.
	for step, denied := range map[string]string{
		"before the new model": `"$O.hinge_models.>"`, "between vectors and models": `"$JS.API.STREAM.PURGE.>"`,
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			users := "no_auth_user: all\nauthorization {users: [{user: all, password: p}, {user: held, password: p, permissions: {publish: {deny: " + denied + "}}}]}"
			broker := startNode(t, "node", smallPayloads+"\n"+users)
			s, data := newSite(t, []*node{broker}, slices.Concat(brisk, []string{pooled, "publish.vectors=1000", "failover.checkpoint=1h"})...), newSource(1, 0)
			const secret = 0.123456789
			first, rows := s.addWorker(), data.rows(150)
			rows[140].X, rows[140].Y, rows[140].Label = secret, 50, 0 // on the wrong side, so a support vector
			s.sendRows("train", rows)
			s.awaitModel(150)
			first.stop()
			if found := s.traces(secret); found < 3 {
				t.Fatalf("the number is in %d places, not in a model, a checkpoint and vectors", found)
			}

			held := s.addWorker("nats.user=held", "nats.password=p")
			held.awaitLog(trainingLine, 1)
			command := launch(t, "forget", "hinge", []string{"NATS_URL=nats://" + broker.address}, "forget", "--id", "140")
			held.awaitLog("Permissions Violation", 1)
			held.kill()
			if f := insist(t, "reading the forget", func() (ledger.Forget, error) { return ledger.New(s.conn, "hinge").FindForget(t.Context(), 1) }); f.Applied == nil || f.Erased != nil || s.traces(secret) == 0 {
				t.Fatalf("the kill was not in the middle: %+v", f)
			}
			s.sendRows("train", data.rows(20))
			s.addWorker()
			if status := command.wait(); status != 0 || !strings.Contains(command.stdout.String(), "1 row in the window") {
				t.Errorf("the command exited with %d: %s", status, command.stdout.String())
			}
			s.awaitModel(170)
			if found, window := s.traces(secret), s.training().Learner.WindowRows; found > 0 || window != 169 {
				t.Errorf("the number is in %d places, and the window has %d rows", found, window)
			}
		})
	}
}
