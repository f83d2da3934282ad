package ipc

import (
	"sync"
)

// schemas remembers the schemas of recent messages by their bytes: a producer
// sends the same one every time, and parsing it costs more than a small batch.
var schemas struct {
	sync.RWMutex
	known map[string]*schema
	bytes int
}

// schemaCacheBytes holds hundreds of ordinary schemas. A full cache is emptied.
const schemaCacheBytes = 1 << 20

// schemaOf returns the schema that a flatbuffer Message holds.
func schemaOf(message []byte) *schema {
	schemas.RLock()
	s := schemas.known[string(message)]
	schemas.RUnlock()
	if s != nil {
		return s
	}
	s = parseSchema(message)
	if len(message) <= schemaCacheBytes {
		schemas.Lock()
		defer schemas.Unlock()
		schemas.bytes += len(message)
		if schemas.known == nil || schemas.bytes > schemaCacheBytes {
			schemas.known, schemas.bytes = map[string]*schema{}, len(message)
		}
		schemas.known[string(message)] = s
	}
	return s
}
