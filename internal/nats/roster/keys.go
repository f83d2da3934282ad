package roster

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hinge/hinge/internal/nats/conn"
	"github.com/hinge/hinge/model"
)

// KeyQuery asks for the worst keys that contain a text, after one that is just that text.
type KeyQuery struct {
	Search string `json:"search"`
	Most   int    `json:"most"`
}

// MostKeys is the longest list that a worker gives.
const MostKeys = 100

// KeyList answers one.
type KeyList struct {
	Keys  []model.KeyState `json:"keys"`
	Found int              `json:"found"` // also those that are not listed
}

type keyRequest struct {
	Keys *KeyQuery `json:"keys"`
}

// ParseKeyQuery reads a request on the status subject. Any other than a KeyQuery asks for the status.
func ParseKeyQuery(request []byte) (query KeyQuery, asked bool) {
	var r keyRequest
	if json.Unmarshal(request, &r) != nil || r.Keys == nil {
		return query, false
	}
	return KeyQuery{r.Keys.Search, min(max(r.Keys.Most, 0), MostKeys)}, true
}

// Add merges in the answer of other partitions.
func (l *KeyList) Add(other KeyList, query KeyQuery) {
	l.Keys, l.Found = append(l.Keys, other.Keys...), l.Found+other.Found
	slices.SortFunc(l.Keys, func(a, b model.KeyState) int {
		switch query.Search {
		case a.Key:
			return -1
		case b.Key:
			return 1
		}
		return a.Compare(b)
	})
	l.Keys = slices.CompactFunc(l.Keys, func(a, b model.KeyState) bool { return a.Key == b.Key }) // as a partition moves, two may have it
	l.Keys = l.Keys[:min(len(l.Keys), query.Most)]
}

// AskKeys returns the answer of all the workers that train.
func AskKeys(ctx context.Context, nc *conn.Conn, stage string, query KeyQuery) (list KeyList, err error) {
	request, _ := json.Marshal(keyRequest{&query}) // it has only plain values
	workers, err := ask(ctx, nc, stage, request, nil)
	for _, w := range workers {
		if w.Keys != nil {
			list.Add(*w.Keys, query)
		}
	}
	return list, err
}
