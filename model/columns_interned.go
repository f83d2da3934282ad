package model

import (
	"sync"

	"github.com/hinge/hinge/model/internal/codec"
)

// The keys of a fleet mostly have one schema. Their models share it, to save memory and so that a batch is bound to it once.
const maxInterned, maxInternedInputs = 64, 1024

var interned = struct {
	sync.Mutex
	schemas map[string]*schema // by their stored form
}{schemas: map[string]*schema{}}

// interned returns s, or a schema that is the same and was read before it.
func (s *schema) interned() *schema {
	if len(s.inputs) > maxInternedInputs {
		return s
	}
	form := codec.Encode(s.code)
	interned.Lock()
	defer interned.Unlock()
	if known := interned.schemas[string(form)]; known != nil {
		return known
	}
	if len(interned.schemas) == maxInterned {
		clear(interned.schemas)
	}
	interned.schemas[string(form)] = s
	return s
}
