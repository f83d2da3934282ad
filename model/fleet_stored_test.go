package model

import (
	"fmt"
	"sync"
	"testing"
)

func TestStoredFleetsOpen(t *testing.T) {
	const config = "{window: {size: 30}, keys: {min_rows: 20}}"
	written := sync.OnceValue(func() *yard {
		y := newYard(t, 1, config)
		y.learn(newMachines(1, 1).batch(40))
		y.save(t.Context())
		return y
	})
	states := map[string][]byte{}
	for key, name := range map[string]string{"": "v1.partition", "m0": "v1.key"} {
		states[key] = fixture(t, name, func() ([]byte, error) { return written().saved[0][key], nil })
	}
	y := newYard(t, 1, config)
	y.ok(y.fleets[0].Restore(states))
	keys, _ := y.fleets[0].Keys("", 2)
	wantEqual(t, "keys", fmt.Sprintln(len(keys), keys[0].Key, keys[0].RowsSeen, keys[0].WindowRows, keys[0].OwnModel), "1 m0 40 30 true\n")

	m, err := Decode(fixture(t, "v3.model", func() ([]byte, error) {
		own, _ := written().serving("m0").MarshalBinary()
		return written().serving("").WithKeys("machine", map[string][]byte{"m0": own}).MarshalBinary()
	}))
	y.ok(err)
	rows := batchOf(textCol("machine", "m0", "m0", "new"), floatCol("x", 2, -2, 2), floatCol("y", 0, 0, 0), textCol("mode", "a", "a", "b"))
	p := m.Predict(rows)
	wantEqual(t, "predictions", fmt.Sprintln(said(p), p.Answers[0].Own, p.Answers[2].Own), "1 0 1 true false\n")
	wantEqual(t, "the restored key's", said(y.fleets[0].Model("m0").Predict(rows)), "1 0 1")
}
