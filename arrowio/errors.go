package arrowio

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hinge/hinge/arrowio/internal/refusal"
)

// Error says why a message cannot be read.
type Error struct {
	Code   string // for the code column of the rejected subject; docs/messages.md lists them
	Reason string
}

func (e *Error) Error() string { return e.Reason }

// publicError makes a refusal within err an *Error, and keeps err's text.
func publicError(err error) error {
	refused, ok := errors.AsType[*refusal.Error](err)
	if !ok {
		return err
	}
	cause := (*Error)(refused)
	if context, _ := strings.CutSuffix(err.Error(), cause.Reason); context != "" {
		return fmt.Errorf("%s%w", context, cause)
	}
	return cause
}
