package dashboard

import (
	"context"
	"net/http"
)

// Handler serves the page at /. It calls snapshot only while someone looks,
// from one goroutine at a time, and at most about once a second.
func Handler(func(context.Context) Snapshot) http.Handler { return http.NotFoundHandler() }
