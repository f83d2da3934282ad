package ledger

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func contentsOf(t *testing.T, l *Ledger, s *Shelf) map[string]string {
	all := map[string]string{}
	if err := l.Read(t.Context(), s.Files(), func(f File, data []byte) error {
		all[f.Key] = fmt.Sprintf("%d %s", f.Version, data)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestAShelfHasEachKeysLastFileAndStaysSmall(t *testing.T) {
	l, ctx, random := newLedger(t), t.Context(), rand.New(rand.NewPCG(1, 2))
	want, files := map[string]string{}, map[string][]byte{}
	var shelf *Shelf
	for version := uint64(1); version <= 120; version++ {
		scrub := version%50 == 0
		written := must(l.Write(ctx, Bundle{Kind: "model", Base: shelf, Scrub: scrub, Fill: func(add func(string, []byte) error) error {
			for _, i := range random.Perm(200)[:1+random.IntN(12)] {
				key := fmt.Sprint("key", i)
				delete(want, key)
				if files[key] = nil; random.IntN(5) > 0 {
					files[key] = bytes.Repeat([]byte{byte('a' + version%26)}, 1+random.IntN([]int{2000, 2 * modelChunk}[i/195]))
					want[key] = fmt.Sprintf("%d %s", version, files[key])
				}
				if err := add(key, files[key]); err != nil {
					return err
				}
			}
			return nil
		}}))
		written.Release()
		before := shelf
		shelf = written.Shelf(version)
		if version%10 == 0 && !maps.Equal(contentsOf(t, l, must(l.OpenShelf(ctx, written.Object, version, before))), want) {
			t.Fatalf("version %d has other files than were written", version)
		}
		differing := slices.Collect(shelf.Differing(before))
		for key := range files {
			was, _ := before.Find(key)
			if now, _ := shelf.Find(key); now.Version != was.Version && !slices.Contains(differing, key) {
				t.Fatalf("version %d changed %s unnoticed", version, key)
			}
		}
		if stored := len(slices.Collect(shelf.Stored)); len(shelf.bundles) > maxBundles+1 || scrub && stored != len(want) {
			t.Fatalf("version %d rests on %d bundles, with %d files for %d keys", version, len(shelf.bundles), stored, len(want))
		}
	}
}

// The record and the index are as format 3 and format 1 first wrote them.
func TestAStoredPartitionOpens(t *testing.T) {
	l, ctx := newLedger(t), t.Context()
	const index = `{"format":1,"earlier":null,"chunks":[{"seq":1,"end":9}],"keys":["","pump"],"sizes":[6,3],"versions":[0,5]}`
	record := fmt.Sprintf(`{"format":3,"epoch":"a","layout":{"key":"machine","partitions":2},"key_pins":[{"key":"pump","version":5}],`+
		`"trained":{"version":7,"keys":1,"object":{"name":"p1-model","id":"p1-A","size":%d,"index":{"after":1,"size":%d,"crc":%d}}}}`, 9+len(index), len(index), crc32.ChecksumIEEE([]byte(index)))
	for _, chunk := range []string{"sharedown", index} {
		must(l.conn.JS.Publish(ctx, "$O.hinge_models.C.p1-A", []byte(chunk)))
	}
	must(l.conn.JS.Publish(ctx, "$HINGE.hinge.control.partition.1.model.7", []byte(record)))

	layout := must(StoredLayout(ctx, l.conn, "hinge", Layout{}))
	own := Open(l.conn, "hinge", layout)[1]
	head := must(own.Head(ctx))
	got := contentsOf(t, own, must(own.OpenShelf(ctx, head.Trained.Object, head.Trained.Version, nil)))
	if layout != (Layout{"machine", 2}) || head.PinOf("pump") != 5 || !maps.Equal(got, map[string]string{"": "7 shared", "pump": "5 own"}) {
		t.Errorf("got %+v with %v", head, got)
	}
}
