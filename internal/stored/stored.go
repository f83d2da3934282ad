// Package stored holds what hinge's stored formats have in common: the model
// file, the checkpoint, the control record, and the scorers' and the router's progress.
//
// Each carries a version, and any change to one takes the next. A reader
// migrates every older version, and refuses a newer one with a [NewerError].
package stored

import (
	"errors"
	"fmt"
)

// NewerError means that a later release wrote something. It is not damaged, so
// it must be neither overwritten nor worked around.
type NewerError struct {
	What           string // such as "hinge model"
	Version, Reads int    // the version found, and the newest that this release reads
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("the %s has format version %d, but this release reads up to version %d; upgrade hinge", e.What, e.Version, e.Reads)
}

// Check returns an error unless version is one from 1 to newest.
func Check(what string, version, newest int) error {
	switch {
	case version > newest:
		return &NewerError{What: what, Version: version, Reads: newest}
	case version < 1:
		return fmt.Errorf("the %s is damaged: it has no format version", what)
	}
	return nil
}

// IsNewer reports whether err wraps a [NewerError].
func IsNewer(err error) bool {
	_, newer := errors.AsType[*NewerError](err)
	return newer
}
