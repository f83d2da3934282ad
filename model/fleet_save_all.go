package model

// SaveAll makes the next Checkpoint give every key, as when the earlier ones are lost.
func (f *Fleet) SaveAll() {
	for name := range f.keys.byName {
		f.changes.unsavedKeys[name] = true
	}
	f.changes.unsaved = true
}
