package ledger

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hinge/hinge/internal/nats/streams"
)

func TestOnlyItsOwnRecordCarriesAForget(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	term, ids := must(l.Claim(ctx, "trainer")), make([]string, MaxForgetIDs)
	for i := range ids {
		ids[i] = "person-" + strconv.Itoa(i)
	}
	must(l.RequestForget(ctx, Request{IDs: ids}, streams.Position{}))
	must(l.RequestForget(ctx, Request{IDs: ids[:1]}, streams.Position{}))
	first := must(l.FindForget(ctx, 1))
	first.Applied = &Applied{Learned: 3}
	if err := term.NoteForget(ctx, first); err != nil {
		t.Fatal(err)
	}
	must(term.Publish(ctx, []byte("1"), Manifest{}))

	all := must(l.ListForgets(ctx))
	if place, found := all[0].IDs().Find("person-77"); len(all) != 2 || all[0].Applied == nil || !found || place != 77 || all[1].IDs().Has("person-77") {
		t.Errorf("there are %d forgets, and the id is at %d", len(all), place)
	}
	if last := must(l.conn.Last(ctx, l.names.Control(), ">")); len(last.Data) > 1000 {
		t.Errorf("the next record has %d bytes", len(last.Data))
	}
	if _, err := l.RequestForget(ctx, Request{IDs: append(ids, "more")}, streams.Position{}); err == nil || !strings.Contains(err.Error(), "at most 10000") {
		t.Errorf("too many ids: %v", err)
	}
}

func TestALedgerOfTheFirstFormatRefusesAForgetButDeletesAModel(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	must(l.conn.JS.Publish(ctx, l.names.Record("claim"), []byte(`{"format":1,"epoch":"a"}`)))
	if _, err := l.RequestForget(ctx, Request{IDs: []string{"7"}}, streams.Position{}); !errors.Is(err, errOldTrainer) {
		t.Errorf("forget: %v", err)
	}
	must(l.Upload(ctx, []byte("1"), Manifest{}, false))
	must(l.Upload(ctx, []byte("2"), Manifest{}, false))
	if inUse := must(l.Delete(ctx, 1, 2)); !slices.Equal(inUse, []uint64{2}) || len(must(l.List(ctx))) != 1 || must(l.Head(ctx)).Format != 1 {
		t.Errorf("in use: %v", inUse)
	}
}
