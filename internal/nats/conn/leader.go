package conn

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The reads here go to a stream's leader. nats.go prefers any replica where a
// stream allows it, and one that lags would report a stored message as absent.

// Info returns the state of a stream.
func (c *Conn) Info(ctx context.Context, stream string) (*jetstream.StreamInfo, error) {
	s, err := c.JS.Stream(ctx, stream)
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", stream, err)
	}
	info := s.CachedInfo()
	if info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
		return nil, fmt.Errorf("stream %s has no leader", stream)
	}
	return info, nil
}

// Stored is a message in a stream.
type Stored struct {
	Subject string    `json:"subject"`
	Seq     uint64    `json:"seq"`
	At      time.Time `json:"time"`
	Data    []byte    `json:"data"`
	Headers []byte    `json:"hdrs"`
}

// Header returns the value of a header, or nothing.
func (m *Stored) Header(key string) string {
	header, _ := nats.DecodeHeadersMsg(m.Headers)
	return header.Get(key)
}

// Last returns the newest message that matches subject, or nil.
func (c *Conn) Last(ctx context.Context, stream, subject string) (*Stored, error) {
	return c.get(ctx, stream, getRequest{Last: subject})
}

// After returns the first message past seq that matches subject, or nil.
func (c *Conn) After(ctx context.Context, stream, subject string, seq uint64) (*Stored, error) {
	return c.get(ctx, stream, getRequest{Next: subject, Seq: seq + 1})
}

type getRequest struct {
	Seq  uint64 `json:"seq,omitempty"`
	Last string `json:"last_by_subj,omitempty"`
	Next string `json:"next_by_subj,omitempty"`
}

func (c *Conn) get(ctx context.Context, stream string, request getRequest) (*Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	reply, err := c.NATS.RequestWithContext(ctx, c.API("STREAM.MSG.GET."+stream), body)
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", stream, err)
	}
	var response struct {
		Message *Stored             `json:"message"`
		Error   *jetstream.APIError `json:"error"`
	}
	if err := json.Unmarshal(reply.Data, &response); err != nil {
		return nil, err
	}
	if response.Error != nil && response.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
		return nil, fmt.Errorf("stream %s: %w", stream, response.Error)
	}
	return response.Message, nil
}
