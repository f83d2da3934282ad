package stage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hinge/hinge/configs"
	"github.com/hinge/hinge/internal/nats/guard"
	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/model"
)

// fleetModels follows the serving version of each partition, and answers rows by key. It holds
// each version's index and shared model, and fetches a key's own when that is first needed.
type fleetModels struct {
	backend backend
	column  string
	cache   *keyCache

	views    []atomic.Pointer[view] // by partition; never nil
	fallback atomic.Pointer[model.Answerer]
	changes  *heads // of no ledger: it only wakes those who wait for a view

	loaders []viewLoader
}

// view is what one partition serves. It never changes.
type view struct {
	partition int
	head      ledger.Head
	shelf     *ledger.Shelf
	shared    *model.Model             // may be nil
	pinned    map[string]*ledger.Shelf // by key
}

// find returns the file of the model that answers for a key, unless that is the view's shared one.
func (v *view) find(key string) (ledger.File, bool) {
	shelf, isPinned := v.pinned[key]
	if !isPinned {
		return v.shelf.Find(key)
	}
	if own, found := shelf.Find(key); found {
		return own, true
	}
	return shelf.Find("")
}

// viewLoader is the state of the one goroutine that loads a partition's views.
type viewLoader struct {
	failed  ledger.Head // the last that could not be loaded
	loading *guard.Task
}

func newFleetModels(config configs.Config, b backend) *fleetModels {
	f := &fleetModels{
		backend: b, column: config.Columns.Key, cache: newKeyCache(int64(config.Keys.WithDefaults().Cache)),
		views: make([]atomic.Pointer[view], len(b.ledgers)), changes: newHeads(ledger.Head{}, b.conn.Log, b.conn.Guard),
	}
	for p := range f.views {
		f.views[p].Store(&view{partition: p})
		f.loaders = append(f.loaders, viewLoader{loading: b.conn.Guard.Task("loading the models to serve")})
	}
	return f
}

func (f *fleetModels) loadNow(ctx context.Context) {
	for p, h := range f.backend.heads {
		head, _ := h.watch()
		f.follow(ctx, p, head)
	}
}

func (f *fleetModels) load(ctx context.Context) error {
	var loaders sync.WaitGroup
	for p, h := range f.backend.heads {
		loaders.Go(func() {
			h.await(ctx, func(head ledger.Head) bool {
				f.follow(ctx, p, head)
				return false
			})
		})
	}
	loaders.Wait()
	return nil
}

// servesAlike says whether two heads choose the same models.
func servesAlike(a, b ledger.Head) bool {
	objectOf := func(h ledger.Head) ledger.Object { return cmp.Or(h.Serving(), new(ledger.Manifest)).Object }
	return objectOf(a) == objectOf(b) && a.Chosen() == b.Chosen() && slices.Equal(a.KeyPins, b.KeyPins)
}

// follow makes a head's models the partition's view. It leaves the last in place if they are unusable.
func (f *fleetModels) follow(ctx context.Context, p int, head ledger.Head) {
	old, loader := f.views[p].Load(), &f.loaders[p]
	if head.Serving() == nil || servesAlike(head, old.head) {
		loader.failed = ledger.Head{}
		loader.loading.Report(nil)
		return
	}
	if servesAlike(head, loader.failed) {
		return
	}
	v, err := f.open(ctx, old, head)
	if err == nil {
		err = f.install(ctx, old, v)
	}
	switch {
	case err == nil:
		loader.loading.Report(nil)
	case ctx.Err() == nil && !f.hasMovedOn(ctx, p, head):
		loader.failed = head
		loader.loading.Fail(fmt.Errorf("cannot load model version %d: %w; until another is trained, put or pinned, the last one loaded serves", head.Serving().Version, err))
	}
}

// hasMovedOn asks whether a partition now serves other models than a head's. Those may have been deleted since.
func (f *fleetModels) hasMovedOn(ctx context.Context, p int, head ledger.Head) bool {
	now, err := f.backend.ledgers[p].Head(ctx)
	if err != nil || now.Serving() == nil || servesAlike(now, head) {
		return false
	}
	f.backend.heads[p].see(now)
	return true
}

func (f *fleetModels) open(ctx context.Context, old *view, head ledger.Head) (v *view, err error) {
	l, serving := f.backend.ledgers[old.partition], head.Serving()
	v = &view{partition: old.partition, head: head, pinned: map[string]*ledger.Shelf{}}
	if v.shelf, err = l.OpenShelf(ctx, serving.Object, serving.Version, old.shelf); err != nil {
		return nil, err
	}
	for _, pin := range head.KeyPins {
		if v.pinned[pin.Key] = old.pinned[pin.Key]; old.head.PinOf(pin.Key) == pin.Version {
			continue
		}
		if v.pinned[pin.Key], err = l.ShelfOf(ctx, pin.Version, v.shelf); err != nil {
			return nil, err
		}
	}
	switch file, found := v.shelf.Find(""); {
	case !found:
	case old.shared != nil && old.shared.Version() == file.Version:
		v.shared = old.shared
	default:
		err = l.Read(ctx, []ledger.File{file}, func(file ledger.File, data []byte) (err error) {
			v.shared, err = f.decode(file, data)
			return err
		})
	}
	return v, err
}

func (f *fleetModels) decode(file ledger.File, data []byte) (*model.Model, error) {
	m, err := file.Decode(data)
	if err != nil {
		return nil, err
	}
	return m.WithDecision(f.backend.decision), nil
}

// install first fetches the new models of the keys that are in use, so that those stay warm.
func (f *fleetModels) install(ctx context.Context, old, v *view) error {
	differing := slices.Concat(slices.Collect(v.shelf.Differing(old.shelf)), slices.Collect(maps.Keys(old.pinned)), slices.Collect(maps.Keys(v.pinned)))
	fresh, err := f.fetch(ctx, v, f.cache.toRefresh(differing, v))
	if err != nil {
		return err
	}
	f.cache.replace(differing, fresh, v, func() {
		f.views[v.partition].Store(v)
		f.fallback.Store(f.firstShared())
	})
	if old.head.Chosen() != v.head.Chosen() || old.shelf == nil {
		f.backend.conn.Log.Info("serving a model", "partition", v.partition, "version", v.head.Serving().Version, "pinned", v.head.Pinned != nil)
	}
	f.changes.see(ledger.Head{})
	return nil
}

// firstShared returns the shared model that answers in a partition that has none, or nil.
func (f *fleetModels) firstShared() *model.Answerer {
	for p := range f.views {
		if shared := f.views[p].Load().shared; shared != nil {
			return &model.Answerer{Model: shared, Partition: p}
		}
	}
	return nil
}

func (f *fleetModels) current() *model.Model {
	return cmp.Or(f.fallback.Load(), new(model.Answerer)).Model
}

func (f *fleetModels) awaitFirst(ctx context.Context) bool {
	return f.changes.await(ctx, func(ledger.Head) bool { return f.current() != nil })
}

// versions returns the one that is loaded for each partition, or 0.
func (f *fleetModels) versions() []uint64 {
	all := make([]uint64, len(f.views))
	for p := range all {
		all[p] = cmp.Or(f.views[p].Load().head.Serving(), new(ledger.Manifest)).Version
	}
	return all
}
