package plugin

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
)

// parse splits a choice into the plugin's name and a mapping of its options.
func parse(choice string) (name string, set *yaml.Node, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(choice), &document); err != nil {
		return "", nil, err
	}
	set = &yaml.Node{Kind: yaml.MappingNode}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return "", set, nil
	}
	root := document.Content[0]
	if root.Kind == yaml.ScalarNode {
		return root.Value, set, nil
	}
	if root.Kind != yaml.MappingNode {
		return "", nil, errors.New("write a name, or {type: NAME, option: value}")
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value == "type" {
			name = pair[1].Value
		} else {
			set.Content = append(set.Content, pair...)
		}
	}
	return name, set, nil
}

// decode returns defaults with the options in set replaced.
func decode[O any](plugin string, defaults O, set *yaml.Node) (O, error) {
	options := reflect.ValueOf(&defaults).Elem()
	names, fields := optionFields(options.Type())
	for pair := range slices.Chunk(set.Content, 2) {
		key, value := pair[0].Value, pair[1]
		at := slices.Index(names, key)
		if at < 0 {
			return defaults, setting.Errorf(key, "%s has no such option; %s", plugin, setting.Suggest(key, names))
		}
		if value.Tag == "!!null" {
			continue
		}
		// A fresh value keeps the decoder from writing into a map that the defaults own.
		fresh := reflect.New(fields[at].Type)
		if err := decodeValue(value, fresh); err != nil {
			return defaults, setting.Errorf(key, "%v", err)
		}
		options.FieldByIndex(fields[at].Index).Set(fresh.Elem())
	}
	return defaults, nil
}

func decodeValue(value *yaml.Node, into reflect.Value) error {
	respelled, err := respellDurations(value, into.Type())
	if err != nil {
		return err
	}
	err = respelled.Decode(into.Interface())
	_, mistyped := errors.AsType[*yaml.TypeError](err)
	// The decoder would round 2.5 down into an integer.
	if err == nil && into.Elem().CanInt() && value.Tag == "!!float" {
		var exact float64
		mistyped = value.Decode(&exact) != nil || exact != float64(into.Elem().Int())
	}
	if mistyped {
		return fmt.Errorf("%s is not %s", oneLine(value), inWords(into.Elem()))
	}
	return err
}

func inWords(v reflect.Value) string {
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return "a duration, such as 10s or 7d"
	case v.CanInt() || v.CanUint():
		return "a whole number"
	case v.CanFloat():
		return "a number"
	case v.Kind() == reflect.Bool:
		return "true or false"
	case v.Kind() == reflect.String:
		return "text"
	}
	return "a valid value"
}

// describe lists the fields of an options struct with their values.
func describe[O any](options O) ([]Option, error) {
	value := reflect.ValueOf(options)
	if value.Kind() != reflect.Struct {
		return nil, fmt.Errorf("its options must be a struct, not %T", options)
	}
	names, fields := optionFields(value.Type())
	described := make([]Option, len(fields))
	for i, field := range fields {
		var node yaml.Node
		if err := node.Encode(value.FieldByIndex(field.Index).Interface()); err != nil {
			return nil, err
		}
		described[i] = Option{Name: names[i], Value: oneLine(&node), Doc: field.Tag.Get("doc")}
	}
	return described, nil
}

func optionFields(options reflect.Type) (names []string, fields []reflect.StructField) {
	for _, field := range reflect.VisibleFields(options) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if !field.IsExported() || field.Anonymous || name == "-" {
			continue
		}
		if name == "" {
			name = strings.ToLower(field.Name)
		}
		names, fields = append(names, name), append(fields, field)
	}
	return names, fields
}

// oneLine writes a node as it would stand inside braces, quoted if need be.
func oneLine(node *yaml.Node) string {
	// A node that was parsed or encoded always marshals.
	text, _ := yaml.Marshal(&yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{node}})
	line := strings.TrimSpace(string(text))
	return line[1 : len(line)-1]
}
