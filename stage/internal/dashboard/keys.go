package dashboard

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/hinge/hinge/model"
)

// KeySource is the Source of a stage that may have keys. It is asked from one goroutine at a time, beside Snapshot.
type KeySource interface {
	// Keys returns the worst that contain a text, and how many do.
	Keys(ctx context.Context, search string) (keys []model.KeyState, found int, err error)
	// Answerer returns the model that answers for a key. Its Model is nil if there is none.
	Answerer(ctx context.Context, key string) (model.Answerer, error)
}

// keyList is the JSON of a search.
type keyList struct {
	Keys  []model.KeyState `json:"keys"`
	Found int              `json:"found"`
}

// openKey is the JSON of one key. Its model's parts take the place of those in the state.
type openKey struct {
	Key       *model.KeyState `json:"key"` // null if no trainer has it
	Own       bool            `json:"own"`
	Model     *modelState     `json:"model"`
	Boundary  *boundary       `json:"boundary"`
	Relevance []share         `json:"relevance"`
}

// keyFeed answers one viewer at a time, so that many cost the workers no more than one.
type keyFeed struct {
	source KeySource

	mu     sync.Mutex
	artist artist
}

func (f *keyFeed) serveList(w http.ResponseWriter, r *http.Request) {
	serveKeys(f, w, r, func(ctx context.Context) (list keyList, err error) {
		list.Keys, list.Found, err = f.source.Keys(ctx, r.URL.Query().Get("search"))
		return list, err
	})
}

func (f *keyFeed) serveKey(w http.ResponseWriter, r *http.Request) {
	key := r.URL.Query().Get("key")
	serveKeys(f, w, r, func(ctx context.Context) (open openKey, err error) {
		keys, _, err := f.source.Keys(ctx, key)
		if err != nil {
			return open, err
		}
		if len(keys) > 0 && keys[0].Key == key {
			open.Key = &keys[0]
		}
		answers, err := f.source.Answerer(ctx, key)
		if m := answers.Model; m != nil {
			open.Own, open.Model, open.Boundary, open.Relevance = answers.Own, newModelState(m, time.Now()), f.artist.draw(m), largestShares(m.Summary().Relevance)
		}
		return open, err
	})
}

func serveKeys[Answer keyList | openKey](f *keyFeed, w http.ResponseWriter, r *http.Request, find func(context.Context) (Answer, error)) {
	const longestQuery = 4 << 10
	if len(r.URL.RawQuery) > longestQuery {
		http.Error(w, "no key is that long", http.StatusRequestURITooLong)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), snapshotBudget)
	defer cancel()
	f.mu.Lock()
	answer, err := find(ctx)
	f.mu.Unlock()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // a viewer who has left needs no answer
}
