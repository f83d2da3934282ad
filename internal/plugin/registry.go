// Package plugin keeps the declarations of kernels, solvers, windows and
// scalers. One declaration, an options struct holding its defaults, feeds
// decoding, validation and the listing.
//
// A choice of plugin is YAML text as the config file has it: "{type: rbf,
// gamma: 0.5}", or the bare name "linear", or "" for the default.
package plugin

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
)

// Registry holds the plugins of one kind. Each makes a T from its options and
// an In, which carries whatever is only known at run time.
type Registry[In, T any] struct {
	kind, fallback string
	mu             sync.RWMutex
	entries        map[string]entry[In, T]
	makers         map[string]maker[In, T] // by choice, since parsing one takes longer than a small model's update
}

type entry[In, T any] struct {
	doc string
	// options returns every option, those that set leaves out at their default.
	options func(set *yaml.Node) ([]Option, error)
	maker   func(set *yaml.Node) (maker[In, T], error)
	plain   bool // its options point to nothing, so each call of a maker has a copy of its own
}

// maker builds a plugin with options that have been decoded.
type maker[In, T any] func(In) (T, error)

// maxMakers bounds those that are kept. Model files may name any number of choices.
const maxMakers = 256

func isPlain(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
	}
	for field := range t.Fields() {
		if !isPlain(field.Type) {
			return false
		}
	}
	return true
}

// NewRegistry returns the registry for a config key such as "kernel". A choice
// that names no type gets fallback.
func NewRegistry[In, T any](kind, fallback string) *Registry[In, T] {
	r := &Registry[In, T]{kind: kind, fallback: fallback, entries: map[string]entry[In, T]{}, makers: map[string]maker[In, T]{}}
	kinds[kind] = r
	return r
}

// Register adds a plugin. It panics if the name is taken or O is no struct:
// both are mistakes in the program, found as it starts.
func Register[O, In, T any](r *Registry[In, T], name, doc string, defaults O, build func(O, In) (T, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, taken := r.entries[name]; taken || name == "" {
		panic(fmt.Sprintf("hinge: the %s name %q is empty or already registered", r.kind, name))
	}
	if _, err := describe(defaults); err != nil {
		panic(fmt.Sprintf("hinge: %s %q: %v", r.kind, name, err))
	}
	r.entries[name] = entry[In, T]{
		doc: doc,
		options: func(set *yaml.Node) ([]Option, error) {
			options, err := decode(name, defaults, set)
			if err != nil {
				return nil, err
			}
			return describe(options)
		},
		maker: func(set *yaml.Node) (maker[In, T], error) {
			options, err := decode(name, defaults, set)
			return func(in In) (T, error) { return build(options, in) }, err
		},
		plain: isPlain(reflect.TypeFor[O]()),
	}
}

// New makes the chosen plugin. Its errors are *setting.Error.
func (r *Registry[In, T]) New(choice string, in In) (made T, err error) {
	build, err := r.makerOf(choice)
	if err == nil {
		made, err = build(in)
	}
	return made, r.locate(err)
}

func (r *Registry[In, T]) makerOf(choice string) (maker[In, T], error) {
	r.mu.RLock()
	build := r.makers[choice]
	r.mu.RUnlock()
	if build != nil {
		return build, nil
	}
	_, e, set, err := r.find(choice)
	if err == nil {
		build, err = e.maker(set)
	}
	if err == nil && e.plain {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.makers) == maxMakers {
			clear(r.makers)
		}
		r.makers[choice] = build
	}
	return build, err
}

func (r *Registry[In, T]) resolve(choice string) (Info, error) {
	name, e, set, err := r.find(choice)
	if err != nil {
		return Info{}, r.locate(err)
	}
	options, err := e.options(set)
	return Info{Kind: r.kind, Name: name, Doc: e.doc, Default: name == r.fallback, Options: options}, r.locate(err)
}

func (r *Registry[In, T]) names() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Sorted(maps.Keys(r.entries))
}

func (r *Registry[In, T]) find(choice string) (name string, e entry[In, T], set *yaml.Node, err error) {
	if name, set, err = parse(choice); err != nil {
		return name, e, nil, err
	}
	if name == "" {
		name = r.fallback
	}
	r.mu.RLock()
	e, ok := r.entries[name]
	r.mu.RUnlock()
	if !ok {
		err = setting.Errorf("type", "there is no %s %q; %s", r.kind, name, setting.Suggest(name, r.names()))
	}
	return name, e, set, err
}

// locate puts an error under the registry's config key.
func (r *Registry[In, T]) locate(err error) error {
	if err == nil {
		return nil
	}
	if option, ok := errors.AsType[*setting.Error](err); ok {
		return &setting.Error{Key: r.kind + "." + option.Key, Problem: option.Problem}
	}
	return &setting.Error{Key: r.kind, Problem: err.Error()}
}
