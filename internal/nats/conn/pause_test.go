package conn

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"
)

func TestWhatWasBufferedBeforeAPauseIsNeverSent(t *testing.T) {
	owner := new(Conn)
	owner.DropAfterPause(time.Minute)
	near, far := net.Pipe()
	conn := &wakefulConn{Conn: near, owner: owner, lastWrite: time.Now()}
	go func() {
		defer conn.Close()
		_, _ = conn.Write([]byte("before"))
		conn.lastWrite = conn.lastWrite.Add(-2 * time.Minute)
		if _, err := conn.Write([]byte("after")); !errors.Is(err, errPaused) {
			panic(err)
		}
	}()
	if got, _ := io.ReadAll(far); string(got) != "before" {
		t.Errorf("the broker got %q", got)
	}
}
