package dashboard

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"
	"time"
)

//go:embed assets
var assets embed.FS

// policy lets the page load its own files and nothing else, and makes the
// browser refuse any attempt to turn a string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

const (
	shelfLife      = 900 * time.Millisecond // of an answer; the page asks once a second
	snapshotBudget = 3 * time.Second
)

// Source gives the page what it shows. It is asked only while someone looks,
// from one goroutine at a time, and at most about once a second.
type Source interface {
	Snapshot(context.Context) Snapshot
}

// Handler serves the page at /.
func Handler(source Source) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /state.json", &feed{source: source})
	if source, has := source.(KeySource); has {
		keys := &keyFeed{source: source}
		mux.HandleFunc("GET /keys.json", keys.serveList)
		mux.HandleFunc("GET /key.json", keys.serveKey)
	}
	files, _ := fs.Sub(assets, "assets") // fails only for a malformed name
	mux.Handle("GET /", http.FileServerFS(files))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// feed serves the page's state, and shares each answer among all who ask while it is fresh.
type feed struct {
	source Source

	mu      sync.Mutex
	answer  []byte
	expires time.Time
	meter   meter
	artist  artist
}

func (f *feed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := f.current(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(answer) // a viewer who has left needs no answer
}

func (f *feed) current(ctx context.Context) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Now().Before(f.expires) {
		return f.answer, nil
	}
	// Others wait for this answer too, so it must outlive the viewer who asked first.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), snapshotBudget)
	defer cancel()
	snapshot := f.source.Snapshot(ctx)

	now := time.Now()
	state := newState(snapshot, now)
	state.Scoring, state.Learning = f.meter.rates(snapshot, now)
	state.Boundary = f.artist.draw(snapshot.Model)
	answer, err := json.Marshal(state)
	if err != nil {
		return nil, err
	}
	f.answer, f.expires = answer, time.Now().Add(shelfLife)
	return answer, nil
}
