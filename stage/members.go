package stage

import (
	"cmp"
	"fmt"
	"log/slog"
	"strings"

	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/model"
)

// memberWatch warns of the members of a pool that fail or have not converged.
// The pool serves without them, so nothing else would tell.
type memberWatch struct {
	log    *slog.Logger
	guard  *guard.Guard
	logged map[string]string // each member's trouble, without its counts
}

func newMemberWatch(log *slog.Logger, g *guard.Guard) *memberWatch {
	return &memberWatch{log: log, guard: g, logged: map[string]string{}}
}

// check takes the members as an update has left them, and the Model that it gave.
func (w *memberWatch) check(members []model.MemberState, m *model.Model) {
	for _, member := range members {
		topic, trouble := "member "+member.Name, troubleOf(member, m.Member(member.Name))
		if trouble == "" {
			w.guard.Withdraw(topic)
			delete(w.logged, member.Name)
			continue
		}
		w.guard.Warn(topic, trouble)
		if kind := withoutCounts(trouble); kind != w.logged[member.Name] {
			w.logged[member.Name] = kind
			w.log.Warn(trouble, "member", member.Name)
		}
	}
}

// troubleOf says what is wrong with a member, or nothing. Its last Model may be nil.
func troubleOf(member model.MemberState, last *model.Model) string {
	who := "the member " + member.Name
	if member.Shadow {
		who = "the shadow " + member.Name
	}
	// A short window often has one class for a while.
	if member.Problem != "" && !strings.HasPrefix(member.Problem, model.ErrTooFewClasses.Error()) {
		return fmt.Sprintf("%s has no new model: %s", who, member.Problem)
	}
	if last != nil {
		if s := last.Summary(); !s.Converged {
			return fmt.Sprintf("%s has not converged; %s", who, cmp.Or(s.Advice, "its model is not the optimum"))
		}
	}
	return ""
}
