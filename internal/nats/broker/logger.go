package broker

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
)

// logger passes on one server's warnings, and picks out its fatal errors and its failed writes.
type logger struct {
	log         *slog.Logger
	fatal       chan<- error
	writeFailed chan<- struct{}
	failed      atomic.Bool
}

func (l *logger) Noticef(format string, v ...any) { l.log.Debug(fmt.Sprintf(format, v...)) }
func (l *logger) Errorf(format string, v ...any)  { l.pass(slog.LevelError, fmt.Sprintf(format, v...)) }
func (l *logger) Warnf(format string, v ...any)   { l.pass(slog.LevelWarn, fmt.Sprintf(format, v...)) }
func (*logger) Debugf(string, ...any)             {}
func (*logger) Tracef(string, ...any)             {}

func (l *logger) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
		l.Errorf(format, v...)
	}
}

func (l *logger) pass(level slog.Level, line string) {
	if isWriteFailure(line) {
		if l.failed.Swap(true) {
			level = slog.LevelDebug // there is one for each message that it refuses
		}
		select {
		case l.writeFailed <- struct{}{}:
		default:
		}
	}
	l.log.Log(context.Background(), level, line)
}
