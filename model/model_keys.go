package model

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hinge/hinge/model/internal/codec"
)

// keyModels are the Models that keys have of their own. They stay files until they are needed, which takes a fifth of the memory.
type keyModels struct {
	column   string
	files    map[string][]byte
	decision Decision

	mu        sync.Mutex
	decoded   map[string]*Model
	keptBytes int // of their files
}

// maxKeptBytes bounds the files whose Models are kept once they have been decoded.
const maxKeptBytes = 64 << 20

// WithKeys returns a Model in which m is the shared one, and each key of a column has the model file that is given for it.
func (m *Model) WithKeys(column string, files map[string][]byte) *Model {
	all := *m
	all.keys = &keyModels{column: column, files: files}
	return &all
}

// Keys returns the column that the Model goes by, and in order the keys that have a Model of their own. The column is "" if it has no keys.
func (m *Model) Keys() (column string, keys []string) {
	if m.keys == nil {
		return "", nil
	}
	return m.keys.column, slices.Sorted(maps.Keys(m.keys.files))
}

// ForKey returns the Model that answers for a key, and whether that is the key's own. For "" it is the shared one.
func (m *Model) ForKey(key string) (answers *Model, own bool, err error) {
	if m.keys == nil {
		return m, false, nil
	}
	if m.keys.files[key] == nil {
		shared := *m
		shared.keys = nil
		return &shared, false, nil
	}
	answers, err = m.keys.decode(key)
	return answers, true, err
}

func (k *keyModels) decode(key string) (*Model, error) {
	k.mu.Lock()
	m := k.decoded[key]
	k.mu.Unlock()
	if m != nil {
		return m, nil
	}
	m, err := decode(k.files[key], someRows)
	if err != nil {
		return nil, fmt.Errorf("the model of the key %s: %w", quote(key), err)
	}
	m = m.WithDecision(k.decision)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.keptBytes < maxKeptBytes {
		if k.decoded == nil {
			k.decoded = map[string]*Model{}
		}
		k.decoded[strings.Clone(key)], k.keptBytes = m, k.keptBytes+len(k.files[key])
	}
	return m, nil
}

// answerers gives the shared Model to a key whose own is unusable, and says why by key.
func (m *Model) answerers(rows *KeyedRows) (all []Answerer, shared Answerer, faults map[string]error) {
	shared.Model, _, _ = m.ForKey("")
	all, faults = slices.Repeat([]Answerer{shared}, len(rows.Keys)), map[string]error{}
	for i, key := range rows.Keys {
		if m.keys.files[key] == nil {
			continue
		}
		if own, err := m.keys.decode(key); err != nil {
			faults[key] = err
		} else {
			all[i] = Answerer{Model: own, Own: true}
		}
	}
	return all, shared, faults
}

func (m *Model) predictByKey(rows Rows, top int) Predictions {
	keyed := rows.ByKey(m.keys.column)
	answerers, shared, faults := m.answerers(keyed)
	a := keyedAnswer{out: keyed.Predict(answerers, shared, top)}
	for row := 0; len(faults) > 0 && row < rows.Len; row++ {
		if err := faults[keyed.keyOf(row)]; err != nil {
			a.out.Class[row], a.out.Status[row], a.out.Score[row], a.out.Probability[row] = -1, BadRow, math.NaN(), math.NaN()
			if a.out.Value != nil {
				a.out.Value[row], a.out.Low[row], a.out.High[row] = math.NaN(), math.NaN(), math.NaN()
			}
			a.setReason(row, clip(err.Error(), MaxReasonBytes))
		}
	}
	return a.out
}

func (m *Model) explainByKey(rows Rows, top int) ([]Explanation, error) {
	keyed := rows.ByKey(m.keys.column)
	answerers, _, faults := m.answerers(keyed)
	for _, err := range faults {
		return nil, err
	}
	groups, _ := keyed.group(answerers)
	all := make([]Explanation, rows.Len)
	for _, g := range groups {
		some, err := g.model.Explain(rows.pick(g.places), top)
		if err != nil {
			return nil, err
		}
		for i, row := range g.places {
			all[row] = some[i]
		}
	}
	return all, nil
}

// withDecision returns nil if k is.
func (k *keyModels) withDecision(d Decision) *keyModels {
	if k == nil {
		return nil
	}
	return &keyModels{column: k.column, files: k.files, decision: d}
}

// fileBytes is 0 if k is nil.
func (k *keyModels) fileBytes() (size int) {
	if k != nil {
		for key, file := range k.files {
			size += len(key) + len(file) + 8
		}
	}
	return size
}

func (k *keyModels) code(c *codec.Coder) {
	codec.String(c, &k.column)
	keys := slices.Sorted(maps.Keys(k.files))
	if c.Reading() {
		k.files = map[string][]byte{}
	}
	codec.Slice(c, &keys, 3, func(c *codec.Coder, key *string) {
		codec.String(c, key)
		file := k.files[*key]
		if c.Bytes(&file); c.Reading() && c.Check(*key != "" && len(file) > 0, "key") {
			k.files[*key] = slices.Clone(file)
		}
	})
	c.Check(k.column != "", "column of keys")
}
