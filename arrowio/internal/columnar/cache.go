package columnar

import "sync"

// Cache remembers what was worked out from the schemas of recent messages: a
// producer sends the same one every time, and that work costs more than a small batch.
type Cache[T any] struct {
	mutex sync.RWMutex
	known map[string]*T
	bytes int
}

// cacheBytes of keys are hundreds of ordinary schemas. A full Cache is emptied.
const cacheBytes = 1 << 20

// Get returns the value for a schema's bytes, and computes it if need be.
func (c *Cache[T]) Get(schema []byte, compute func() *T) *T {
	c.mutex.RLock()
	value := c.known[string(schema)]
	c.mutex.RUnlock()
	if value != nil {
		return value
	}
	value = compute()
	if len(schema) <= cacheBytes {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.bytes += len(schema)
		if c.known == nil || c.bytes > cacheBytes {
			c.known, c.bytes = map[string]*T{}, len(schema)
		}
		c.known[string(schema)] = value
	}
	return value
}
