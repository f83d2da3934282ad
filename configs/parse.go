package configs

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// syntaxFault is a fault in the text, found before any key has a meaning.
type syntaxFault struct {
	line    int // 0 if unknown
	problem string
}

// maxNodes stops aliases that refer to themselves, or multiply.
const maxNodes = 100_000

// parse returns the tree of one YAML document, its aliases copied out and its variables expanded.
func parse(text string) (*yaml.Node, *syntaxFault) {
	if !utf8.ValidString(text) {
		return nil, &syntaxFault{problem: "the text is not UTF-8; save it as UTF-8"}
	}
	text, vars := hideVariables(text)
	root := &yaml.Node{Kind: yaml.ScalarNode}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return (&copier{vars: vars, room: maxNodes}).copy(root, false)
		case err != nil:
			return nil, explain(err, text)
		case isNull(document.Content[0]) && document.Content[0].Anchor == "":
		case !isNull(root):
			return nil, &syntaxFault{document.Line, "a second document starts here; remove the --- and merge the two"}
		default:
			root = document.Content[0]
		}
	}
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// slips are what editors and pasting do to YAML, which the parser reports obscurely.
var slips = []struct {
	sign    *regexp.Regexp
	problem string
}{
	{regexp.MustCompile(`(?m)^ *\t`), "the line is indented with a tab; YAML takes spaces only"},
	{regexp.MustCompile(`(?m)(^ *|:)\x{A0}`), "the line has a no-break space, as text from a web page may; type a plain space"},
	{regexp.MustCompile("(?m)^```"), "the line is a Markdown fence; remove it"},
}

// explain turns the parser's error into advice.
func explain(err error, text string) *syntaxFault {
	for _, slip := range slips {
		if at := slip.sign.FindStringIndex(text); at != nil {
			return &syntaxFault{1 + strings.Count(text[:at[0]], "\n"), slip.problem}
		}
	}
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	if strings.Contains(parts[2], "anchor") {
		// The parser quotes the anchor, which may be the rest of a password.
		return &syntaxFault{line, "a value starts with * or &, which mark an alias in YAML; put it in quotes"}
	}
	return &syntaxFault{line, fmt.Sprintf("not valid YAML (%s); check the indentation and brackets, and quote values that hold punctuation", parts[2])}
}

type copier struct {
	vars variables
	room int
}

func (c *copier) copy(node *yaml.Node, isKey bool) (*yaml.Node, *syntaxFault) {
	if c.room--; c.room < 0 {
		return nil, &syntaxFault{node.Line, "the aliases here refer to themselves, or expand to too much"}
	}
	if node.Kind == yaml.AliasNode {
		return c.copy(node.Alias, isKey)
	}
	if problem := mistyped(node); problem != "" {
		return nil, &syntaxFault{node.Line, problem}
	}
	made := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	if isKey {
		made.Value = c.vars.restore(node.Value)
	} else if err := c.vars.expand(made); err != nil {
		return nil, &syntaxFault{node.Line, err.Error()}
	}
	for i, child := range node.Content {
		child, fault := c.copy(child, node.Kind == yaml.MappingNode && i%2 == 0)
		if fault != nil {
			return nil, fault
		}
		made.Content = append(made.Content, child)
	}
	return made, nil
}

// mistyped spots values that YAML accepts but reads otherwise than they were meant.
func mistyped(node *yaml.Node) string {
	switch {
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return "a value starts with !, which marks a tag in YAML; put it in quotes"
	case node.Anchor != "" && isNull(node):
		return "a value starts with &, which marks an anchor in YAML; put it in quotes"
	case node.Style == 0 && strings.IndexAny(node.Value, "“”„‘’") == 0:
		return `curly quotes are not quotes in YAML; type " or ' instead`
	}
	return ""
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
