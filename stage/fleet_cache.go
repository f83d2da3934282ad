package stage

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hinge/hinge/model"
)

// staysWarmFor is how long after its last row a key's new models are still fetched before they are needed.
const staysWarmFor = time.Minute

// keyCache holds what answers for the keys that were scored lately, within keys.cache. It is safe for concurrent use.
type keyCache struct {
	limit   int64
	fetches atomic.Uint64

	mu     sync.RWMutex
	byKey  map[string]*cached
	bytes  int64
	models int // that are a key's own
}

// cached is one key's. With no Model, its partition's shared one answers.
type cached struct {
	model.Answerer
	file  storedFile
	bytes int64
	used  atomic.Int64 // in Unix milliseconds
}

// modelBytes estimates the memory of a model that has been used, from the size of its file.
func modelBytes(file int) int64 { return 2<<10 + 4*int64(file) }

func newKeyCache(limit int64) *keyCache { return &keyCache{limit: limit, byKey: map[string]*cached{}} }

// lookUp fills in the answerers of the keys that it has, and returns the places of the others.
func (c *keyCache) lookUp(keys []string, into []model.Answerer) (cold []int) {
	now := time.Now().UnixMilli()
	c.mu.RLock()
	defer c.mu.RUnlock()
	for i, key := range keys {
		e := c.byKey[key]
		if e == nil {
			cold = append(cold, i)
			continue
		}
		if into[i] = e.Answerer; e.used.Load() != now {
			e.used.Store(now)
		}
	}
	return cold
}

// isIn says whether a view has the same for a key.
func (e *cached) isIn(v *view, key string) bool {
	file, _ := v.find(key)
	return e.file == storedFile{file.Key, file.Version}
}

// add keeps what was fetched for some keys of a partition, unless its view has changed them since.
func (c *keyCache) add(found map[string]*cached, current func() *view) {
	now := time.Now().UnixMilli()
	c.mu.Lock()
	defer c.mu.Unlock()
	v := current()
	for key, e := range found {
		if e.used.Store(now); e.isIn(v, key) {
			c.set(key, e)
		}
	}
	c.shrink()
}

// toRefresh returns those of the keys that are in use, and that a view has another model for.
func (c *keyCache) toRefresh(keys []string, v *view) (stale []string) {
	since := time.Now().Add(-staysWarmFor).UnixMilli()
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, key := range keys {
		if e := c.byKey[key]; e != nil && e.used.Load() > since && !e.isIn(v, key) {
			stale = append(stale, key)
		}
	}
	slices.Sort(stale)
	return slices.Compact(stale)
}

// replace brings the keys up to a view, with the fresh ones or else by dropping them, and calls install in the same moment.
func (c *keyCache) replace(keys []string, fresh map[string]*cached, v *view, install func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range keys {
		if old := c.byKey[key]; old != nil && !old.isIn(v, key) {
			if c.set(key, fresh[key]); fresh[key] != nil {
				fresh[key].used.Store(old.used.Load())
			}
		}
	}
	install()
	c.shrink()
}

// set drops the key if e is nil.
func (c *keyCache) set(key string, e *cached) {
	const entryBytes = 160
	count := func(e *cached, sign int) {
		if e != nil {
			c.bytes += int64(sign) * (entryBytes + int64(len(key)) + e.bytes)
		}
		if e != nil && e.Own {
			c.models += sign
		}
	}
	count(c.byKey[key], -1)
	count(e, 1)
	if c.byKey[key] = e; e == nil {
		delete(c.byKey, key)
	}
}

// shrink drops the least recently used of a few keys, until the rest fit. A map starts at a random place.
func (c *keyCache) shrink() {
	const sample = 8
	for c.bytes > c.limit {
		oldest, used, seen := "", int64(math.MaxInt64), 0
		for key, e := range c.byKey {
			if e.used.Load() < used {
				oldest, used = key, e.used.Load()
			}
			if seen++; seen == sample {
				break
			}
		}
		c.set(oldest, nil)
	}
}

func (c *keyCache) counts() (models int, fetches uint64) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.models, c.fetches.Load()
}
