package broker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hinge/hinge/internal/nats/guard"
)

const (
	probeEvery = time.Second
	// headroom is two of a stream's blocks. With less, a restarted server would fail again at once.
	headroom = 16 << 20
)

// isWriteFailure goes by the words of the server's log, which is the only place
// where it tells of a stream that it has stopped writing to.
func isWriteFailure(line string) bool {
	line = strings.ToLower(line)
	return strings.Contains(line, "no space left") || strings.Contains(line, "disk quota exceeded") || strings.Contains(line, "critical write error")
}

// Keep restarts the server after a failed write, once the disk takes writes
// again, until ctx ends. The server never recovers by itself. Meanwhile it stays
// up, so that `hinge status` can say what is wrong. Its only error is ErrStuck.
func (b *Broker) Keep(ctx context.Context, g *guard.Guard) error {
	task := g.Task("the embedded broker")
	defer task.End()
	for {
		select {
		case <-b.writeFailed:
		case <-ctx.Done():
			return nil
		}
		for err := errors.New("a write has failed"); err != nil; err = b.recover() {
			if errors.Is(err, ErrStuck) {
				return err
			}
			task.Fail(fmt.Errorf("the disk that holds %s is full or failing (%w); free %d MiB or more there, and hinge carries on by itself", b.config.Store, err, headroom>>20))
			select {
			case <-time.After(probeEvery):
			case <-ctx.Done():
				return nil
			}
		}
		task.Report(nil)
	}
}

func (b *Broker) recover() error {
	if err := probe(b.config.Store); err != nil {
		return err
	}
	b.log.Warn("the disk takes writes again; restarting the embedded broker")
	if err := b.stop(); err != nil {
		return err
	}
	select {
	case <-b.writeFailed: // the old server's
	default:
	}
	return b.serve()
}

// probe really writes, since quotas and reserved blocks do not show in a disk's free space.
func probe(folder string) error {
	path := filepath.Join(folder, "probe")
	defer os.Remove(path)
	err := os.WriteFile(path, make([]byte, headroom), 0o600)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err
	}
	return err
}
