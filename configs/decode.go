package configs

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/internal/setting"
	"github.com/hinge/hinge/model"
	"github.com/hinge/hinge/solver"
)

// decode stores node in the field at a dotted key. Null leaves the default.
func (l *loader) decode(key string, node *yaml.Node, field reflect.Value) error {
	switch {
	case isNull(node):
		return nil
	case field.Type() == reflect.TypeFor[model.Choice]():
		choice, err := l.decodeChoice(key, node)
		field.SetString(choice)
		return err
	case field.Type() == reflect.TypeFor[model.Pool]():
		pool, err := l.decodePool(key, node)
		field.Set(reflect.ValueOf(pool))
		return err
	case field.Kind() == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return l.decode(key, node, field.Elem())
	case field.Kind() == reflect.Struct:
		return l.decodeSection(key, node, field)
	case field.Kind() == reflect.Slice:
		return decodeList(key, node, field)
	case field.Kind() == reflect.Map:
		return l.decodeMap(key, node, field)
	}
	return decodeScalar(key, node, field)
}

func (l *loader) decodeSection(section string, node *yaml.Node, into reflect.Value) error {
	fields := fieldsOf(into)
	names := slices.Sorted(maps.Keys(fields))
	if node.Kind != yaml.MappingNode {
		return setting.Errorf(section, "holds keys (%s), each written `key: value` with a space after the colon", strings.Join(names, ", "))
	}
	if err := l.noteKeys(section, node, names); err != nil {
		return err
	}
	for pair := range slices.Chunk(node.Content, 2) {
		word := pair[0].Value
		field, known := fields[word]
		if !known {
			return setting.Errorf(join(section, word), "there is no such key; %s", suggestKey(word, names))
		}
		if err := l.decode(join(section, word), pair[1], field); err != nil {
			return err
		}
	}
	return nil
}

// noteKeys gives a mapping's keys their proper spelling, records where they stand, and refuses repeats.
func (l *loader) noteKeys(section string, node *yaml.Node, names []string) error {
	for i := 0; i < len(node.Content); i += 2 {
		word := node.Content[i]
		word.Value = spelling(word.Value, names)
		if !slices.Contains(names, word.Value) && node.Style == yaml.FlowStyle && isNull(node.Content[i+1]) {
			// The stray word is not repeated: it may be half of a password.
			switch {
			case strings.Contains(word.Value, ":"):
				return setting.Errorf(section, "a colon needs a space after it")
			case i > 0:
				return setting.Errorf(join(section, node.Content[i-2].Value),
					"a comma ends the value here; write numbers like 0.5 or 1000, lists like [a, b], and other text in quotes")
			}
		}
		key := join(section, word.Value)
		first := l.origins[key]
		if l.origins[key] = word; first != nil {
			return setting.Errorf(key, "is set twice (first on line %d); keep one", first.Line)
		}
	}
	return nil
}

// fieldsOf returns a section's fields by key, those of an inlined struct too.
func fieldsOf(section reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(section.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
			fields[name] = section.FieldByIndex(field.Index)
		}
	}
	return fields
}

// leafKeys lists every dotted key under a section that holds a value.
func leafKeys(key string, section reflect.Value) []string {
	if section.Kind() != reflect.Struct {
		return []string{key}
	}
	var keys []string
	for name, field := range fieldsOf(section) {
		keys = append(keys, leafKeys(join(key, name), field)...)
	}
	slices.Sort(keys)
	return keys
}

// suggestKey also knows a key that is spelled right but stands in the wrong section.
func suggestKey(word string, names []string) string {
	for _, key := range append(leafKeys("", reflect.ValueOf(Default())), optionKeys()...) {
		if strings.HasSuffix("."+key, "."+fold(word)) {
			return fmt.Sprintf("did you mean %q? In a file, indent each word of it under the one before", key)
		}
	}
	return setting.Suggest(word, names)
}

func decodeList(key string, node *yaml.Node, into reflect.Value) error {
	items := node.Content
	switch {
	case node.Kind == yaml.MappingNode:
		return setting.Errorf(key, "must be a list, such as [a, b]")
	case node.Kind == yaml.ScalarNode && node.Style == 0 && (strings.ContainsAny(node.Value, ",;") || strings.HasPrefix(node.Value, "-")):
		return setting.Errorf(key, "write a list as [a, b]; if %q is one name, put it in quotes", node.Value)
	case node.Kind == yaml.ScalarNode && node.Value != "":
		items = []*yaml.Node{node}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decodeScalar(key, item, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// decodeMap reads a mapping whose keys are the user's own names.
func (l *loader) decodeMap(key string, node *yaml.Node, into reflect.Value) error {
	if node.Kind != yaml.MappingNode {
		return setting.Errorf(key, "gives each name a value, as in {device: 2} or {fraud: 20}")
	}
	if err := l.noteKeys(key, node, nil); err != nil {
		return err
	}
	into.Set(reflect.MakeMap(into.Type()))
	for pair := range slices.Chunk(node.Content, 2) {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := decodeScalar(join(key, pair[0].Value), pair[1], value); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(pair[0].Value), value)
	}
	return nil
}

func decodeScalar(key string, node *yaml.Node, into reflect.Value) error {
	if node.Kind != yaml.ScalarNode {
		return setting.Errorf(key, "takes a single value; put it in quotes if it holds brackets or a colon")
	}
	if task, ok := reflect.TypeAssert[*solver.Task](into.Addr()); ok {
		if err := task.UnmarshalText([]byte(node.Value)); err != nil {
			return setting.Errorf(key, "%v", err)
		}
		return nil
	}
	if into.Kind() == reflect.String {
		into.SetString(spelling(node.Value, choices[key]))
		return nil
	}
	text := strings.TrimSpace(node.Value)
	if commaNumber.MatchString(text) {
		return commaError(key, text)
	}
	var err error
	switch value := into.Addr().Interface().(type) {
	case *bool:
		*value, err = parseBool(text)
	case *int:
		*value, err = parseInt(text)
	case *time.Duration:
		*value, err = setting.ParseDuration(text)
	case *float64:
		if *value, err = strconv.ParseFloat(text, 64); err != nil {
			err = fmt.Errorf("%q is not a number such as 20 or 0.5", text)
		}
	default:
		err = (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).Decode(value)
	}
	if err != nil {
		return setting.Errorf(key, "%v", err)
	}
	return nil
}

var commaNumber = regexp.MustCompile(`^[-+]?[\d.]+,\d`)

func commaError(key, text string) error {
	return setting.Errorf(key, "%q holds a comma; write numbers like 0.5 or 1000", text)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is not true or false", text)
}

// thousands matches 1.000, which is one to some people and a thousand to others.
var thousands = regexp.MustCompile(`^[1-9]\d{0,2}\.000$`)

func parseInt(text string) (int, error) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	switch {
	case err != nil || number != math.Trunc(number) || thousands.MatchString(text):
		return 0, fmt.Errorf("%q is not a whole number such as 1000", text)
	case math.Abs(number) > 1<<53:
		return 0, errors.New(text + " is too large")
	}
	return int(number), nil
}

// fold forgives letter case, and a hyphen for an underscore.
func fold(word string) string { return strings.ReplaceAll(strings.ToLower(word), "-", "_") }

// spelling returns the known word that the user meant, or their own.
func spelling(word string, known []string) string {
	at := slices.IndexFunc(known, func(k string) bool { return fold(k) == fold(word) })
	if at < 0 || slices.Contains(known, word) {
		return word
	}
	return known[at]
}

func join(section, word string) string {
	if section == "" {
		return word
	}
	return section + "." + word
}
