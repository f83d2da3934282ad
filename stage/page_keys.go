package stage

import (
	"context"
	"errors"

	"github.com/hinge/hinge/internal/nats/roster"
	"github.com/hinge/hinge/model"
)

const shownKeys = 50

var errNoKeys = errors.New("this worker is starting, or its stage has no keys")

// Keys asks the workers that train.
func (p *page) Keys(ctx context.Context, search string) ([]model.KeyState, int, error) {
	r := p.monitor.running.Load()
	if r == nil || r.fleet == nil {
		return nil, 0, errNoKeys
	}
	list, err := roster.AskKeys(ctx, r.conn, p.stage, roster.KeyQuery{Search: search, Most: shownKeys})
	return list.Keys, list.Found, err
}

// Answerer fetches the key's model, as a scorer would.
func (p *page) Answerer(ctx context.Context, key string) (model.Answerer, error) {
	r := p.monitor.running.Load()
	switch {
	case r == nil || r.fleet == nil:
		return model.Answerer{}, errNoKeys
	case r.fleet.current() == nil:
		return model.Answerer{}, nil
	}
	all, _, err := r.fleet.answerers(ctx, []string{key})
	if err != nil {
		return model.Answerer{}, err
	}
	return all[0], nil
}
