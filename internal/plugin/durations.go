package plugin

import (
	"reflect"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
)

// respellDurations returns a copy of node in which each value that is bound for a
// time.Duration is written as Go would, since the YAML decoder knows no days.
func respellDurations(node *yaml.Node, into reflect.Type) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode {
		node = node.Alias
	}
	_, decodesItself := reflect.PointerTo(into).MethodByName("UnmarshalYAML")
	switch {
	case decodesItself || node.Tag == "!!null":
		return node, nil
	case into.Kind() == reflect.Pointer:
		return respellDurations(node, into.Elem())
	case into == reflect.TypeFor[time.Duration]() && node.Kind == yaml.ScalarNode:
		duration, err := setting.ParseDuration(node.Value)
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: duration.String()}, err
	}
	respelled := *node
	respelled.Content = slices.Clone(node.Content)
	for i, child := range node.Content {
		if childType := typeOfChild(node, i, into); childType != nil {
			var err error
			if respelled.Content[i], err = respellDurations(child, childType); err != nil {
				return nil, err
			}
		}
	}
	return &respelled, nil
}

// typeOfChild returns the type that node.Content[i] is decoded into, or nil if it is a key or has no place.
func typeOfChild(node *yaml.Node, i int, into reflect.Type) reflect.Type {
	isValue := node.Kind == yaml.MappingNode && i%2 == 1
	switch kind := into.Kind(); {
	case node.Kind == yaml.SequenceNode && (kind == reflect.Slice || kind == reflect.Array), isValue && kind == reflect.Map:
		return into.Elem()
	case isValue && kind == reflect.Struct:
		names, fields := optionFields(into)
		if at := slices.Index(names, node.Content[i-1].Value); at >= 0 {
			return fields[at].Type
		}
	}
	return nil
}
