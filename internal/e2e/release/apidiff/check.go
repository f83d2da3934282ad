package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// suffix follows a package's path in the name of its file. Tools leave such a file alone.
const suffix = ".go.txt"

// check returns the changes that could break a program written for the API in a folder.
func check(source module, folder string) error {
	changes, err := compare(source, folder)
	if changes = slices.DeleteFunc(changes, func(c apidiff.Change) bool { return c.Compatible }); len(changes) > 0 {
		return fmt.Errorf("the API no longer holds %s:\n%v", folder, apidiff.Report{Changes: changes})
	}
	return err
}

func compare(source module, folder string) ([]apidiff.Change, error) {
	described := description{source, folder, map[string]*types.Package{}}
	paths, err := described.paths()
	if err != nil {
		return nil, err
	}
	before, errBefore := importAll(described, paths)
	now, errNow := importAll(source, source.public)
	if err := errors.Join(errBefore, errNow); err != nil {
		return nil, err
	}
	return apidiff.ModuleChanges(&apidiff.Module{Path: source.path, Packages: before}, &apidiff.Module{Path: source.path, Packages: now}).Changes, nil
}

func importAll(from types.Importer, paths []string) (packages []*types.Package, err error) {
	for _, path := range paths {
		p, err := from.Import(path)
		if err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// description imports a module's own packages from a folder that write made, and others as the source has them.
type description struct {
	source   module
	folder   string
	imported map[string]*types.Package
}

func (d description) paths() (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(d.folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(name, suffix); ok {
			paths = append(paths, d.source.path+"/"+name)
		}
		return err
	})
	if len(paths) == 0 {
		err = errors.Join(fmt.Errorf("%s describes no package", d.folder), err)
	}
	return paths, err
}

func (d description) Import(path string) (*types.Package, error) {
	name, own := strings.CutPrefix(path, d.source.path+"/")
	if !own {
		return d.source.Import(path)
	}
	if p := d.imported[path]; p != nil {
		return p, nil
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, filepath.Join(d.folder, name+suffix), nil, 0)
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: d, IgnoreFuncBodies: true}
	p, err := config.Check(path, positions, []*ast.File{file}, nil)
	d.imported[path] = p
	return p, err
}
