package conn

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Delete removes a message from a stream, unless it is gone already. Its error is Final
// if the stream or our permissions forbid that. nats.go would hide the code that tells.
func (c *Conn) Delete(ctx context.Context, stream string, seq uint64) error {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	subject := c.API("STREAM.MSG.DELETE." + stream)
	reply, err := c.NATS.RequestWithContext(call, subject, fmt.Appendf(nil, `{"seq":%d,"no_erase":true}`, seq))
	if err != nil {
		if denied := c.Denied(); denied != nil && strings.Contains(denied.Error(), subject) {
			return Final(denied)
		}
		return fmt.Errorf("stream %s: %w", stream, err)
	}
	var response struct{ Error *jetstream.APIError }
	if err := json.Unmarshal(reply.Data, &response); err != nil || response.Error == nil {
		return err
	}
	if response.Error.Code == http.StatusServiceUnavailable {
		return response.Error
	}
	// A message that is not there can have the same code as a stream that denies deletion.
	if next, err := c.After(ctx, stream, ">", seq-1); err != nil || next == nil || next.Seq != seq {
		return err
	}
	return Final(fmt.Errorf("the stream refuses: %s", response.Error.Description))
}
