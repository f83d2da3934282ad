package token

import (
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
)

// A broker drops the connection on a subject that passes its max_control_line,
// 4 KiB by default. These keep one under 2.5 KiB.
const (
	maxTemplateBytes = 256
	maxPlaceholders  = 8
	maxValueBytes    = 256 // once escaped
)

// Template makes subjects from the values of a row, as alerts.{prediction}.{device} does.
type Template struct {
	Columns  []string // that it names, in order
	literals []string // before each of them, and after the last
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// ParseTemplate checks the braces and the size. The caller checks that what it gives is a subject.
func ParseTemplate(text string) (Template, error) {
	t := Template{literals: placeholder.Split(text, -1)}
	for _, match := range placeholder.FindAllString(text, -1) {
		t.Columns = append(t.Columns, strings.TrimSpace(match[1:len(match)-1]))
	}
	switch literals := strings.Join(t.literals, ""); {
	case strings.ContainsAny(literals, "{}"):
		return t, errors.New("has a brace without its partner")
	case strings.ContainsAny(literals, "*>"):
		return t, errors.New("holds a wildcard; name a column there, as in {prediction}")
	case len(t.Columns) > 0 && !strings.Contains(t.literals[0], "."):
		return t, errors.New("starts with a column; give it a fixed first token, as in alerts.{prediction}")
	case len(text) > maxTemplateBytes || len(t.Columns) > maxPlaceholders:
		return t, fmt.Errorf("is over %d bytes, or names more than %d columns", maxTemplateBytes, maxPlaceholders)
	}
	return t, nil
}

// Filter returns the wildcard that covers every subject of the template.
func (t Template) Filter() string {
	tokens := strings.Split(strings.Join(t.literals, "*"), ".")
	for i, token := range tokens {
		if strings.Contains(token, "*") {
			tokens[i] = "*"
		}
	}
	return strings.Join(tokens, ".")
}

// Subject fills in a value for each of Columns.
func (t Template) Subject(values []string) string {
	var subject strings.Builder
	for i, value := range values {
		subject.WriteString(t.literals[i])
		subject.WriteString(shorten(Escape(value)))
	}
	subject.WriteString(t.literals[len(values)])
	return subject.String()
}

// shorten ends a long token with a hash of the whole, so that values stay apart.
func shorten(token string) string {
	if len(token) <= maxValueBytes {
		return token
	}
	hash := fnv.New64a()
	hash.Write([]byte(token))
	end := fmt.Sprintf("~%016x", hash.Sum64())
	return strings.ToValidUTF8(token[:maxValueBytes-len(end)], "") + end
}
