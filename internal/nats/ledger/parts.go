package ledger

import (
	"context"
	"errors"
	"slices"
)

// A version or a checkpoint of keys rests on earlier bundles too. So an object goes only when nothing that is kept has it as a part.

func (l *Ledger) noteEarlier(last Object, earlier []shelved) {
	parts := make([]Object, 0, len(earlier)+1)
	for _, b := range earlier {
		parts = append(parts, b.Object)
	}
	if l.collects.Load() {
		l.parts.Store(last.ID, append(parts, last))
	}
}

// partsOf returns an object, after any earlier bundles that it rests on. With ErrGone it still returns the object.
func (l *Ledger) partsOf(ctx context.Context, last Object) ([]Object, error) {
	if !last.isBundle() {
		return []Object{last}, nil
	}
	if parts, known := l.parts.Load(last.ID); known {
		return parts.([]Object), nil
	}
	x, err := l.readIndex(ctx, last)
	var parts []Object
	for _, b := range x.Earlier {
		parts = append(parts, b.Object)
	}
	return append(parts, last), err
}

// named returns, by id, the objects that a record names or is about to, with their parts.
func (l *Ledger) named(ctx context.Context) (map[string]Object, error) {
	// One that goes while it is looked at has a successor, which may rest on its parts. If it is missed twice, it is lost.
	for missed := map[Object]bool{}; ; {
		named, gone, err := l.namedNow(ctx)
		if err != nil || !slices.ContainsFunc(gone, func(o Object) bool { return !missed[o] }) {
			return named, err
		}
		for _, object := range gone {
			missed[object] = true
		}
	}
}

func (l *Ledger) namedNow(ctx context.Context) (named map[string]Object, gone []Object, err error) {
	named = map[string]Object{}
	for id, object := range l.unrecorded.Range { // first, since one that is no longer here has its record
		named[id.(string)] = object.(Object)
	}
	history, err := l.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	head, err := l.Head(ctx)
	if err != nil {
		return nil, nil, err
	}
	if head.Checkpoint != nil {
		history = append(history, Manifest{Object: head.Checkpoint.Object})
	}
	for _, m := range history {
		parts, err := l.partsOf(ctx, m.Object)
		if errors.Is(err, ErrGone) {
			gone = append(gone, m.Object)
		} else if err != nil {
			return nil, nil, err
		}
		for _, part := range parts {
			named[part.ID] = part
		}
	}
	return named, gone, nil
}

// removeUnnamed removes those of the objects that nothing rests on any more.
func (l *Ledger) removeUnnamed(ctx context.Context, objects []Object) (err error) {
	named := map[string]Object{}
	if slices.ContainsFunc(objects, Object.isBundle) {
		named, err = l.named(ctx)
	}
	for _, object := range objects {
		if _, kept := named[object.ID]; !kept && err == nil {
			named[object.ID], err = object, l.remove(ctx, object)
		}
	}
	return err
}

// usage adds up the bytes of versions that share parts.
type usage struct {
	users map[Object]int
	bytes int64
}

// count takes a version in (sign +1) or out (−1).
func (u *usage) count(m Manifest, sign int) {
	if u.users == nil {
		u.users = map[Object]int{}
	}
	if m.parts == nil {
		u.bytes += int64(sign) * m.Object.Size
	}
	for _, part := range m.parts {
		if u.users[part] += sign; u.users[part] == max(sign, 0) {
			u.bytes += int64(sign) * part.Size
		}
	}
}
