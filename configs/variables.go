package configs

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// variables holds the ${...} references of a text. They are swapped for marks
// before the text is parsed, because their braces would end a {flow: mapping},
// and filled in afterwards, so that a variable's text is never read as YAML.
type variables []string

var (
	reference = regexp.MustCompile(`\$?\$\{[^}\n]*\}`)
	wellMade  = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)(:-(.*))?\}$`)
	// A mark is an index between two private-use characters.
	mark = regexp.MustCompile(`\x{E000}\d+\x{E001}`)
)

func hideVariables(text string) (string, variables) {
	var vars variables
	text = reference.ReplaceAllStringFunc(text, func(found string) string {
		vars = append(vars, found)
		return fmt.Sprintf("\uE000%d\uE001", len(vars)-1)
	})
	return text, vars
}

// restore puts the references back as they were written.
func (vars variables) restore(text string) string {
	return mark.ReplaceAllStringFunc(text, func(found string) string {
		if i, err := strconv.Atoi(strings.Trim(found, "\uE000\uE001")); err == nil && i < len(vars) {
			return vars[i]
		}
		return found
	})
}

// expand fills in a scalar's variables. The result may be a number, even in quotes, but never null.
func (vars variables) expand(node *yaml.Node) (err error) {
	if !mark.MatchString(node.Value) {
		return nil
	}
	node.Value = mark.ReplaceAllStringFunc(node.Value, func(found string) string {
		value, fault := lookUp(vars.restore(found))
		if err == nil {
			err = fault
		}
		return value
	})
	if node.Tag, node.Style = "", 0; isNull(node) {
		node.Tag = "!!str"
	}
	return err
}

func lookUp(written string) (string, error) {
	if strings.HasPrefix(written, "$$") {
		return written[1:], nil
	}
	parts := wellMade.FindStringSubmatch(written)
	if parts == nil || strings.Contains(parts[3], "${") {
		return "", fmt.Errorf("write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${")
	}
	name, hasDefault, fallback := parts[1], parts[2] != "", parts[3]
	value, set := os.LookupEnv(name)
	switch {
	case value == "" && hasDefault:
		return fallback, nil
	case !set:
		return "", fmt.Errorf("the variable %s is not set; set it, or write ${%[1]s:-default}", name)
	}
	return value, nil
}
