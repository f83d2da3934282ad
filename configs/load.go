package configs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hinge/hinge/internal/setting"
)

const maxFileBytes = 1 << 20

// Load reads the YAML file at path, or starts from the defaults if path is
// empty. It then applies each set, a dotted key and a YAML value such as
// "solver.c=1", and validates the result. An error names the line or the set at
// fault, and never repeats a secret.
func Load(path string, sets ...string) (Config, error) {
	l := loader{path: path, fromSet: map[*yaml.Node]bool{}, origins: map[string]*yaml.Node{}}
	root, err := l.readFile()
	if err != nil {
		return Config{}, err
	}
	for _, set := range sets {
		if err := l.apply(root, set); err != nil {
			return Config{}, err
		}
	}
	config := Default()
	if err := l.decode("", root, reflect.ValueOf(&config).Elem()); err != nil {
		return Config{}, l.locate(err)
	}
	if config.NATS.URL == "" {
		config.NATS.URL = URL(os.Getenv("NATS_URL"))
		delete(l.origins, "nats.url")
		if err := config.NATS.URL.validate(); err != nil {
			return Config{}, fmt.Errorf("NATS_URL: %w", err)
		}
	}
	if err := config.Validate(); err != nil {
		return Config{}, l.locate(err)
	}
	return config, nil
}

// loader remembers where each key was written, so that an error can say so.
type loader struct {
	path    string
	fromSet map[*yaml.Node]bool   // key nodes that came from the command line
	origins map[string]*yaml.Node // dotted key to the node of its last word
}

func (l *loader) readFile() (*yaml.Node, error) {
	if l.path == "" {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	file, err := os.Open(l.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is over 1 MiB, too large for a config", l.path)
	}
	root, fault := parse(string(text))
	switch {
	case fault != nil:
		return nil, fmt.Errorf("%s: %s", l.place(fault.line), fault.problem)
	case isNull(root):
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	case root.Kind != yaml.MappingNode:
		return nil, fmt.Errorf("%s: a config is lines of `key: value`, with a space after the colon", l.place(root.Line))
	}
	return root, nil
}

func (l *loader) place(line int) string {
	if line == 0 {
		return l.path
	}
	return fmt.Sprintf("%s:%d", l.path, line)
}

// apply writes one key=value into the tree.
func (l *loader) apply(root *yaml.Node, set string) error {
	key, text, ok := strings.Cut(set, "=")
	if key = strings.TrimSpace(key); !ok || key == "" {
		return errors.New("--set takes key=value, such as --set solver.c=1")
	}
	value, fault := parse(text)
	switch {
	case fault != nil:
		return fmt.Errorf("--set %s: %s", key, fault.problem)
	case strings.TrimSpace(text) == "":
		value = textNode("")
	case value.Kind == yaml.ScalarNode && value.Style == 0 && strings.Contains(" "+text, " #"):
		return fmt.Errorf("--set %s: # starts a comment in YAML; put the value in quotes", key)
	}
	l.markAsSet(value)
	node := root
	for word := range strings.SplitSeq(key, ".") {
		node = l.child(node, word)
	}
	*node = *value
	return nil
}

// child returns the value of word in a mapping, and makes room for it if need be.
func (l *loader) child(parent *yaml.Node, word string) *yaml.Node {
	if at := slices.IndexFunc(parent.Content, func(item *yaml.Node) bool { return nameOf(item) == word }); at >= 0 && parent.Kind == yaml.SequenceNode {
		return parent.Content[at] // a member of the pool
	}
	if parent.Kind != yaml.MappingNode {
		// "kernel: rbf" with --set kernel.gamma=1 is still rbf.
		name := *parent
		*parent = yaml.Node{Kind: yaml.MappingNode}
		if !isNull(&name) {
			*l.child(parent, "type") = name
		}
	}
	for i := 0; i < len(parent.Content); i += 2 {
		if key := parent.Content[i]; fold(key.Value) == fold(word) {
			l.fromSet[key] = true
			return parent.Content[i+1]
		}
	}
	key, value := &yaml.Node{Kind: yaml.ScalarNode, Value: word}, &yaml.Node{Kind: yaml.ScalarNode}
	l.fromSet[key] = true
	parent.Content = append(parent.Content, key, value)
	return value
}

func (l *loader) markAsSet(node *yaml.Node) {
	l.fromSet[node] = true
	for _, child := range node.Content {
		l.markAsSet(child)
	}
}

// locate puts before an error the place of its key, or of the nearest section that was written.
func (l *loader) locate(err error) error {
	fault, ok := errors.AsType[*setting.Error](err)
	if !ok {
		return err
	}
	for key := fault.Key; key != ""; key = key[:max(strings.LastIndex(key, "."), 0)] {
		switch node := l.origins[key]; {
		case l.fromSet[node]:
			return fmt.Errorf("--set %w", err)
		case node != nil:
			return fmt.Errorf("%s: %w", l.place(node.Line), err)
		}
	}
	return err
}
