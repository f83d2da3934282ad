package stage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hinge/hinge/internal/nats/ledger"
	"github.com/hinge/hinge/model"
)

func (f *fleetModels) predict(ctx context.Context, _ *model.Model, rows model.Rows, reasons int) (model.Predictions, error) {
	keyed := rows.ByKey(f.column)
	answerers, other, err := f.answerers(ctx, keyed.Keys)
	if err != nil {
		return model.Predictions{}, err
	}
	return keyed.Predict(answerers, other, reasons), nil
}

func (f *fleetModels) isWarm(rows model.Rows) bool {
	keys := rows.ByKey(f.column).Keys
	return !slices.ContainsFunc(f.cache.lookUp(keys, make([]model.Answerer, len(keys))), func(i int) bool {
		_, hasFile := f.viewOf(keys[i]).find(keys[i])
		return hasFile
	})
}

func (f *fleetModels) viewOf(key string) *view {
	return f.views[model.PartitionOf(key, len(f.views))].Load()
}

// answerers returns the model that answers for each key, and a shared one. It fails only when ctx ends.
func (f *fleetModels) answerers(ctx context.Context, keys []string) (all []model.Answerer, other model.Answerer, err error) {
	all = make([]model.Answerer, len(keys))
	if cold := f.cache.lookUp(keys, all); len(cold) > 0 {
		if err := f.warm(ctx, keys, cold, all); err != nil {
			return nil, other, err
		}
	}
	fallback := f.fallback.Load()
	for ; fallback == nil; fallback = f.fallback.Load() { // a forget has taken the last shared model
		if !f.awaitFirst(ctx) {
			return nil, other, context.Cause(ctx)
		}
	}
	for i := range all {
		if a := &all[i]; a.Model == nil {
			if a.Model = f.views[a.Partition].Load().shared; a.Model == nil {
				*a = *fallback
			}
		}
	}
	return all, *fallback, nil
}

// warm fills in the answerers at the cold places. The partitions are fetched side by side.
func (f *fleetModels) warm(ctx context.Context, keys []string, cold []int, into []model.Answerer) error {
	places := map[int][]int{}
	for _, i := range cold {
		p := model.PartitionOf(keys[i], len(f.views))
		places[p] = append(places[p], i)
	}
	var fetches errgroup.Group
	for p, own := range places {
		fetches.Go(func() error {
			wanted := make([]string, len(own))
			for j, i := range own {
				wanted[j] = strings.Clone(keys[i])
			}
			found, err := f.fetchServing(ctx, p, wanted)
			for _, i := range own {
				if e := found[keys[i]]; e != nil {
					into[i] = e.Answerer
				}
			}
			return err
		})
	}
	return fetches.Wait()
}

// fetchServing fetches from a partition's view, and caches what it finds. If that is unusable, the shared model answers.
func (f *fleetModels) fetchServing(ctx context.Context, p int, keys []string) (map[string]*cached, error) {
	for {
		v := f.views[p].Load()
		found, err := f.fetch(ctx, v, keys)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err == nil:
			f.cache.add(found, func() *view { return f.views[p].Load() })
			return found, nil
		case f.hasMovedOn(ctx, p, v.head) && f.awaitOther(ctx, v):
			continue
		}
		text := fmt.Sprintf("a shared model answers for keys of partition %d, whose own cannot be loaded: %v", p, err)
		if time.Since(f.backend.conn.Guard.Latest(withoutCounts(text)).At) > time.Minute {
			f.backend.conn.Log.Warn(text)
		}
		f.backend.conn.Guard.Warn(withoutCounts(text), text)
		for _, key := range keys {
			found[key] = cmp.Or(found[key], &cached{Answerer: model.Answerer{Partition: p}})
		}
		return found, nil
	}
}

// awaitOther reports whether a view is soon replaced.
func (f *fleetModels) awaitOther(ctx context.Context, v *view) bool {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return f.changes.await(ctx, func(ledger.Head) bool { return f.views[v.partition].Load() != v })
}

// fetch returns what a view has for each key, as far as it comes before any error.
func (f *fleetModels) fetch(ctx context.Context, v *view, keys []string) (map[string]*cached, error) {
	found, byFile := make(map[string]*cached, len(keys)), map[storedFile][]string{}
	var files []ledger.File
	for _, key := range keys {
		file, has := v.find(key)
		if !has {
			found[key] = &cached{Answerer: model.Answerer{Partition: v.partition}}
			continue
		}
		id := storedFile{file.Key, file.Version}
		if byFile[id] = append(byFile[id], key); len(byFile[id]) == 1 { // pinned keys may share one
			files = append(files, file)
		}
	}
	return found, f.backend.ledgers[v.partition].Read(ctx, files, func(file ledger.File, data []byte) error {
		m, err := f.decode(file, data)
		if err != nil {
			return err
		}
		f.cache.fetches.Add(1)
		id := storedFile{file.Key, file.Version}
		for _, key := range byFile[id] {
			found[key] = &cached{Answerer: model.Answerer{Model: m, Partition: v.partition, Own: file.Key != ""}, file: id, bytes: modelBytes(len(data))}
		}
		return nil
	})
}

// userChoice returns what Fleet.Serve takes, for the models that a user has pinned or put in a partition.
func (f *fleetModels) userChoice(ctx context.Context, p int) (version uint64, others func(*model.KeyedRows) model.Predictions) {
	v := f.views[p].Load()
	if version = v.head.Chosen(); version == 0 && len(v.pinned) == 0 || f.current() == nil {
		return 0, nil
	}
	isChosen := func(key string) bool { return version != 0 || v.pinned[key] != nil }
	return version, func(rows *model.KeyedRows) model.Predictions {
		chosen, other, err := f.answerers(ctx, slices.DeleteFunc(slices.Clone(rows.Keys), func(key string) bool { return !isChosen(key) }))
		if err != nil || len(chosen) == 0 {
			return model.Predictions{}
		}
		all := slices.Repeat([]model.Answerer{other}, len(rows.Keys))
		for i, key := range rows.Keys {
			if isChosen(key) {
				all[i], chosen = chosen[0], chosen[1:]
			}
		}
		said := rows.Predict(all, other, 0)
		for i, answer := range said.Answers {
			if !isChosen(answer.Key) {
				said.Answers[i].Version = 0
			}
		}
		return said
	}
}
