package stage_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/nats/ledger"
)

// newer returns a model file or a checkpoint as a later release might write it.
func newer(file []byte) []byte {
	file = slices.Clone(file[:len(file)-crc32.Size])
	file[bytes.IndexByte(file, '\n')+1] = 99
	return binary.LittleEndian.AppendUint32(file, crc32.Checksum(file, crc32.MakeTable(crc32.Castagnoli)))
}

func TestWhatALaterReleaseStoredIsRefusedAndLeftAlone(t *testing.T) {
	const record = `{"format": 99, "epoch": 7, "acked": "now a text"}`
	for what, store := range map[string]func(r *rig, book *ledger.Ledger){
		"control record": func(r *rig, _ *ledger.Ledger) {
			must(r.conn.JS.Publish(r.Context(), "$HINGE.hinge.control.claim", []byte(record)))
		},
		"router's progress": func(r *rig, _ *ledger.Ledger) {
			r.config.Route.Subject = "alerts"
			must(r.conn.JS.Publish(r.Context(), "$KV.hinge_progress.router", []byte(record)))
		},
		"scorers' progress": func(r *rig, _ *ledger.Ledger) {
			must(r.conn.JS.Publish(r.Context(), "$KV.hinge_progress.scorers", []byte(record)))
		},
		"hinge checkpoint": func(r *rig, book *ledger.Ledger) {
			term := must(book.Claim(r.Context(), "later"))
			r.ok(term.Save(r.Context(), newer(must(book.Fetch(r.Context(), term.Head.Checkpoint.Object))), *term.Head.Checkpoint))
		},
		"hinge model": func(r *rig, book *ledger.Ledger) {
			term := must(book.Claim(r.Context(), "later"))
			must(term.Publish(r.Context(), newer(must(book.Fetch(r.Context(), term.Head.Trained.Object))), *term.Head.Trained))
		},
	} {
		t.Run(what, func(t *testing.T) {
			r := newRig(t)
			r.trained().stop()
			store(r, ledger.New(r.conn, "hinge"))
			ends := func() (seqs []uint64) {
				for _, stream := range []string{"hinge_control", "OBJ_hinge_models", "KV_hinge_progress"} {
					seqs = append(seqs, must(r.conn.Info(t.Context(), stream)).State.LastSeq)
				}
				return seqs
			}
			before := ends()
			_, err := launch(t, r.config)
			text := fmt.Sprint(err)
			wantAll(t, "the refusal", text, what+" has format version 99", "upgrade hinge")
			if strings.Contains(text, "damaged") || strings.Contains(text, "reset") || !slices.Equal(ends(), before) {
				t.Errorf("the streams went from %v to %v, with the refusal: %s", before, ends(), text)
			}
		})
	}
}

// The fixtures of format 1 are in internal/e2e/release.
func TestFormat2OfTheRecordsStillOpens(t *testing.T) {
	r := newRig(t, "roles=[score]")
	r.start().stop()
	for subject, file := range map[string]string{"$HINGE.hinge.control.checkpoint": "control.v2.json", "$KV.hinge_progress.scorers": "progress.v2.json"} {
		must(r.conn.JS.Publish(t.Context(), subject, must(os.ReadFile(filepath.Join("testdata", file)))))
	}
	head := must(ledger.New(r.conn, "hinge").Head(t.Context()))
	if newest, pinned := head.Versions(); newest != 2 || pinned != 1 || head.Checkpoint.Position.Seq != 3 || head.Checkpoint.Position.Time == 0 {
		t.Errorf("the head is %+v", head)
	}
	r.start() // on an input stream that lacks what the note says was scored
	wantAll(t, "the gap", r.read("rejected", 1)[0].text("reason"), "hinge_inputs was deleted")
}
