package arrowio

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	arrowipc "github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/hinge/hinge/arrowio/internal/arrowtest"
)

// seedMessages returns whole messages of every type and wrapping.
func seedMessages(t testing.TB) [][]byte {
	r := arrowtest.Readings(t)
	seeds := [][]byte{
		arrowtest.File(t, r, r),
		arrowtest.File(t, arrowtest.Coded(t, `["a", "b"]`, `[1, null]`)),
		arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithLZ4()}, r),
		arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithZstd()}, r, r),
		arrowtest.Stream(t, []arrowipc.Option{arrowipc.WithDictionaryDeltas(true)}, arrowtest.Coded(t, `["a"]`, `[0]`), arrowtest.Coded(t, `["a", "b"]`, `[1]`)),
		arrowtest.Stream(t, nil, arrowtest.Record("v", arrowtest.Array(t, sparkVector, `[{"size": 9, "indices": [3, 1], "values": [2, 5]}, null]`))),
		[]byte(`[{"id": 18446744073709551616, "a": {"b": [1, null], "c": "x\u00e9"}, "t": "2024-01-31T10:00:00+01:00"}, {"id": "b", "a": {"b": [[true]], "c": 1.5e3}}]`),
		[]byte(`{"v": {"type": 0, "size": 4, "indices": [1, 3], "values": [2, 5]}} {"v": null} {"v": {"type": 1, "values": [1, 2, 3, 4]}}`),
		[]byte("{\"id\": 1, \"v\": [\"a\", {}], \"b\": false}\n{\"v\": 2, \"b\": \"\"}\n"),
	}
	for _, c := range arrowtest.TypeCases {
		seeds = append(seeds, arrowtest.Stream(t, nil, arrowtest.Record("id", arrowtest.Array(t, c.Type, c.JSON))))
	}
	return seeds
}

// survive takes a payload all the way to its predictions, and reports whether it was read.
func survive(t *testing.T, payload []byte) bool {
	defer func() {
		if t.Failed() {
			t.Logf("the payload was %q", payload)
		}
	}()
	var in *Table
	var err error
	used := arrowtest.AllocatedBy(func() { in, err = Decode(payload, arrowtest.SmallLimits) })
	if used > arrowtest.SmallAllocation+1000*len(payload) {
		t.Fatalf("it cost %d bytes", used)
	}
	if err != nil {
		if refused, ok := errors.AsType[*Error](err); !ok || refused.Code == "" {
			t.Fatalf("got %#v", err)
		}
		return false
	}
	arrowtest.CheckRows(t, in.Rows())
	predictions, rows := keepingAll(t, in), 0
	for _, part := range mustEncode(t, predictions, 64<<10) {
		rows += mustDecode(t, part).Len()
	}
	parts, err := predictions.EncodeJSON(64 << 10)
	lines := slices.Collect(bytes.Lines(bytes.Join(parts, nil)))
	if rows != in.Len() || len(lines) != rows || slices.ContainsFunc(lines, func(line []byte) bool { return !json.Valid(line) }) {
		t.Fatalf("%d predictions for %d rows, and as JSON %s, %v", rows, in.Len(), parts, err)
	}
	return true
}

func TestDamagedMessagesAreReadOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	extremes := []uint32{0, 1, 1 << 20, 1<<31 - 1, 1 << 31, 1<<32 - 1}
	outcomes := map[bool]int{}
	for _, seed := range seedMessages(t) {
		for at := range seed {
			payload := slices.Clone(seed)
			payload[at] ^= byte(1 + random.IntN(255))
			outcomes[survive(t, payload)]++
			if at%4 == 0 && at+4 <= len(seed) {
				payload = slices.Clone(seed)
				binary.LittleEndian.PutUint32(payload[at:], extremes[random.IntN(len(extremes))])
				outcomes[survive(t, payload)]++
			}
		}
	}
	t.Logf("%d read, %d refused", outcomes[true], outcomes[false])
	if outcomes[true] < 1000 || outcomes[false] < 1000 {
		t.Error("the damage no longer reaches both outcomes")
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range seedMessages(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, payload []byte) { survive(t, payload) })
}
