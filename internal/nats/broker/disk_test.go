package broker

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/guard"
)

// stoppedLog blocks a server at the start of its shutdown, until it is closed.
type stoppedLog chan struct{}

func (l stoppedLog) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "Initiating Shutdown") {
		<-l
	}
	return len(line), nil
}

func TestAServerThatWillNotStopIsAnError(t *testing.T) {
	log, config := make(stoppedLog), configs.NATS{Listen: "127.0.0.1:0", Store: t.TempDir()}
	b, err := Start(config, slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	check(t, err)
	defer b.server.Load().WaitForShutdown()
	defer close(log)
	b.stopWait = time.Millisecond
	b.server.Load().Errorf("Critical write error: no space left on device")
	if err := b.Keep(t.Context(), guard.New(quiet)); !errors.Is(err, ErrStuck) {
		t.Errorf("Keep returned %v", err)
	}
	b.Close()
	if _, err := Open(config); !errors.Is(err, ErrInUse) {
		t.Errorf("opening the store of a stuck server gave %v", err)
	}
}
