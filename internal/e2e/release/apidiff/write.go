package main

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// write describes a module's API in a folder, and makes sure that the description is whole.
func write(source module, folder string) error {
	packages, err := importAll(source, source.public)
	if err != nil {
		return err
	}
	for _, p := range packages {
		text, err := describe(p)
		if err != nil {
			return fmt.Errorf("describing %s: %w", p.Path(), err)
		}
		name := filepath.Join(folder, strings.TrimPrefix(p.Path(), source.path)+suffix)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, text, 0o644); err != nil {
			return err
		}
	}
	changes, err := compare(source, folder)
	if len(changes) > 0 {
		return fmt.Errorf("the description differs from its source:\n%v", apidiff.Report{Changes: changes})
	}
	return err
}

// printer writes the declarations of one package.
type printer struct {
	strings.Builder
	own     *types.Package
	imports map[string]bool
}

func describe(p *types.Package) ([]byte, error) {
	out := printer{own: p, imports: map[string]bool{}}
	var hidden []*types.TypeName
	for _, name := range p.Scope().Names() {
		object := p.Scope().Lookup(name)
		if object.Exported() {
			out.declare(object)
		} else if typeName, ok := object.(*types.TypeName); ok {
			hidden = append(hidden, typeName)
		}
	}
	// An exported declaration may name a type that is not, as in func(*options).
	// No space follows a type, where one does follow a parameter of the same name.
	for _, typeName := range hidden {
		if regexp.MustCompile(`[^\w.]` + typeName.Name() + `[),\n]`).MatchString(out.String()) {
			out.declare(typeName)
		}
	}
	text := fmt.Appendln(nil, "package", p.Name())
	for _, path := range slices.Sorted(maps.Keys(out.imports)) {
		text = fmt.Appendf(text, "import %q\n", path)
	}
	return format.Source(append(text, out.String()...))
}

func (p *printer) qualifier(other *types.Package) string {
	if other == p.own {
		return ""
	}
	p.imports[other.Path()] = true
	return other.Name()
}

func (p *printer) typeOf(t types.Type) string { return types.TypeString(t, p.qualifier) }

func (p *printer) declare(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		kind := p.typeOf(object.Type())
		if strings.HasPrefix(kind, "untyped ") {
			kind = ""
		}
		fmt.Fprintf(p, "const %s %s = %s\n", object.Name(), kind, object.Val().ExactString())
	case *types.TypeName:
		if named, ok := object.Type().(*types.Named); ok {
			p.declareType(named)
			return
		}
		fmt.Fprintln(p, types.ObjectString(object, p.qualifier))
	case *types.Func:
		body := ""
		if object.Signature().TypeParams() != nil {
			body = "{}" // a generic function may not go without
		}
		fmt.Fprintln(p, types.ObjectString(object, p.qualifier), body)
	default:
		fmt.Fprintln(p, types.ObjectString(object, p.qualifier))
	}
}

func (p *printer) declareType(named *types.Named) {
	if fields, ok := named.Underlying().(*types.Struct); ok {
		fmt.Fprintf(p, "type %s struct {\n", p.typeOf(named))
		p.declareFields(fields)
		fmt.Fprintln(p, "}")
	} else {
		fmt.Fprintf(p, "type %s %s\n", p.typeOf(named), p.typeOf(named.Underlying()))
	}
	for method := range named.Methods() {
		if signature := method.Signature(); method.Exported() {
			fmt.Fprintf(p, "func (%s) %s%s\n", p.typeOf(signature.Recv().Type()), method.Name(), strings.TrimPrefix(p.typeOf(signature), "func"))
		}
	}
}

// declareFields keeps of the unexported fields only whether they forbid ==.
func (p *printer) declareFields(fields *types.Struct) {
	incomparable := false
	for field := range fields.Fields() {
		switch {
		case !field.Exported():
			incomparable = incomparable || !types.Comparable(field.Type())
		case field.Embedded():
			fmt.Fprintln(p, p.typeOf(field.Type()))
		default:
			fmt.Fprintln(p, field.Name(), p.typeOf(field.Type()))
		}
	}
	if incomparable {
		fmt.Fprintln(p, "_ [0]func()")
	}
}
