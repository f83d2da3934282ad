package arff

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hinge/hinge/arrowio/internal/colname"
	"github.com/hinge/hinge/arrowio/internal/input"
	"github.com/hinge/hinge/model"
)

// file is an ARFF file whose header has been read.
type file struct {
	*lines
	attributes []attribute // the declared ones, and then one for the rows' weights if the config asks for it
	declared   int
	cells      []cell // of the last row
}

func newFile(r io.Reader, options input.Options) (*file, error) {
	f := &file{lines: newLines(r)}
	if err := f.readHeader(); err != nil {
		return nil, err
	}
	f.declared = len(f.attributes)
	columns := options.Columns
	if err := f.respell(colname.Of(columns)); err != nil {
		return nil, err
	}
	f.nameClass(columns, options.Warn)
	if columns.Weight != "" && !f.has(columns.Weight) {
		f.attributes = append(f.attributes, attribute{name: columns.Weight, kind: model.Float, omitted: value{number: 1}})
	}
	features := 0
	for i := range f.attributes {
		a := &f.attributes[i]
		if err := a.configure(columns); err != nil {
			return nil, err
		}
		if !a.unused && a.kind != model.Timestamp && !slices.Contains([]string{columns.Label, columns.ID, columns.Weight, columns.Time, columns.Key}, a.name) {
			features++
		}
	}
	if features > options.Limits.Features {
		return nil, fmt.Errorf("%d attributes would be features, and limits.features is %d; raise it, or choose some in columns.features", features, options.Limits.Features)
	}
	return f, nil
}

func (f *file) readHeader() error {
	for {
		err := f.next()
		if errors.Is(err, io.EOF) {
			return errors.New("there is no @data line; the file is cut short, or is not ARFF")
		} else if err != nil {
			return err
		}
		switch keyword := f.tokens[0]; {
		case keyword.is("@relation"):
		case keyword.is("@attribute"):
			a, err := parseAttribute(f.tokens[1:])
			if err != nil {
				return f.explain(err)
			}
			f.attributes = append(f.attributes, a)
		case !keyword.is("@data"):
			return f.explain(fmt.Errorf("%s stands where @relation, @attribute or @data belongs; start a comment with %%", input.Quote(keyword.text)))
		case len(f.attributes) == 0:
			return f.explain(errors.New("@data comes before any @attribute"))
		case len(f.tokens) > 1:
			return f.explain(errors.New("the first row belongs on the line below @data"))
		default:
			return nil
		}
	}
}

// parseAttribute reads a name and a type. Like Weka, it passes over what follows them, such as a range.
func parseAttribute(tokens []token) (attribute, error) {
	if len(tokens) < 2 || tokens[0].isBrace() || strings.TrimSpace(tokens[0].text) == "" {
		return attribute{}, errors.New("@attribute needs a name and a type, as in: @attribute temp numeric")
	}
	for _, t := range tokens {
		if !utf8.ValidString(t.text) {
			return attribute{}, notUTF8(t.text)
		}
	}
	a, rest := attribute{name: input.Normalize(strings.TrimSpace(tokens[0].text))}, tokens[2:]
	switch kind := tokens[1]; {
	case kind.is("numeric"), kind.is("real"), kind.is("integer"):
		a.kind = model.Float
	case kind.is("string"):
		a.kind, a.omitted.null = model.Text, true
	case kind.is("date"):
		a.kind, a.dateFormat = model.Timestamp, defaultDateFormat
		if len(rest) > 0 && !rest[0].isBrace() {
			a.dateFormat = rest[0].text
		}
	case kind.is("{"):
		end := slices.IndexFunc(rest, token.isBrace)
		if end < 0 || !rest[end].is("}") {
			return a, fmt.Errorf("the values of attribute %s need a } on the same line; put quotes around one that holds %% or a brace", input.Quote(a.name))
		}
		a.declare(rest[:end])
	case kind.is("relational"):
		return a, fmt.Errorf("attribute %s is relational, a table in each row; flatten it first", input.Quote(a.name))
	default:
		return a, fmt.Errorf("attribute %s has the type %s, which is not numeric, string, date or {values}; put quotes around a name with spaces",
			input.Quote(a.name), input.Quote(kind.text))
	}
	return a, nil
}

// respell gives the names that the config knows its spelling.
func (f *file) respell(known colname.Set) error {
	names := make([]string, len(f.attributes))
	for i, a := range f.attributes {
		names[i] = a.name
	}
	seen := map[string]int{}
	for i, name := range known.Respell(names) {
		if first, ok := seen[name]; ok {
			return fmt.Errorf("attributes %d and %d are both named %s; rename one", first+1, i+1, input.Quote(name))
		}
		seen[name], f.attributes[i].name = i, name
	}
	return nil
}

func (f *file) has(name string) bool {
	return slices.ContainsFunc(f.attributes, func(a attribute) bool { return a.name == name })
}

// nameClass finds the label if neither the config nor the file names it. ARFF marks no
// class: Weka and MOA take the last attribute, and where that is no category it is mostly called class.
func (f *file) nameClass(columns model.Columns, warn func(string)) {
	if columns.Label != model.DefaultSpec().Columns.Label || f.has(columns.Label) {
		return
	}
	at := len(f.attributes) - 1
	if f.attributes[at].categories == nil {
		at = slices.IndexFunc(f.attributes, func(a attribute) bool { return strings.EqualFold(a.name, "class") })
	}
	if at < 0 || colname.Of(columns).Has(f.attributes[at].name) { // it has another part to play
		return
	}
	warn(fmt.Sprintf("attribute %s is taken as the label; set columns.label to choose one yourself", input.Quote(f.attributes[at].name)))
	f.attributes[at].name = columns.Label
}
