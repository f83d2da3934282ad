package configs

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
)

// decodePool reads none, auto, or a list of members. A member's keys stand under its name, as in pool.trial.solver.c.
func (l *loader) decodePool(key string, node *yaml.Node) (pool model.Pool, err error) {
	const usage = "takes none, auto, or a list of members, such as [auto, {name: trial, shadow: true, solver: {c: 1}}]"
	items := node.Content
	if node.Kind == yaml.ScalarNode && fold(node.Value) == "none" {
		return nil, nil
	} else if last := len(node.Content) - 2; node.Kind == yaml.MappingNode && last >= 0 && l.fromSet[node.Content[last]] && node.Content[0].Value == "type" {
		// --set pool.NAME.KEY found no such member, and left the pool as a type.
		return nil, setting.Errorf(key, "lists no member named %q; --set reaches only those that the config lists by name", node.Content[last].Value)
	} else if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	for i, item := range items {
		member := model.Member{Name: nameOf(item)}
		switch {
		case item.Kind == yaml.ScalarNode && fold(item.Value) == "auto":
			member.Name = "auto"
		case item.Kind != yaml.MappingNode || item == node:
			return nil, setting.Errorf(key, usage)
		case member.Name == "":
			return nil, setting.Errorf(key, "member %d needs a name", i+1)
		case slices.ContainsFunc(pool, func(other model.Member) bool { return other.Name == member.Name }):
			return nil, setting.Errorf(key, "two members are named %q", member.Name)
		default:
			l.origins[join(key, member.Name)] = item
			if err := l.decodeSection(join(key, member.Name), item, reflect.ValueOf(&member).Elem()); err != nil {
				return nil, err
			}
		}
		pool = append(pool, member)
	}
	return pool, nil
}

// nameOf returns the value of a mapping's key "name", or nothing.
func nameOf(item *yaml.Node) string {
	for i := 0; item.Kind == yaml.MappingNode && i < len(item.Content); i += 2 {
		if fold(item.Content[i].Value) == "name" {
			return item.Content[i+1].Value
		}
	}
	return ""
}
