package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// module is a Go module's source, as the present toolchain compiles it.
type module struct {
	types.Importer // of its packages and all that they import

	path   string
	public []string // the import paths that another module may use
}

func loadModule(folder string) (module, error) {
	list := exec.Command("go", "list", "-deps", "-export", "-json=ImportPath,Name,Export,Module", "./...")
	list.Dir, list.Stderr = folder, os.Stderr
	out, err := list.Output()
	if err != nil {
		return module{}, fmt.Errorf("building %s: %w", folder, err)
	}
	var m module
	exports := map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p struct {
			ImportPath, Name, Export string
			Module                   struct {
				Path string
				Main bool
			}
		}
		if err := decoder.Decode(&p); err != nil {
			return module{}, err
		}
		exports[p.ImportPath] = p.Export
		internal := slices.Contains(strings.Split(p.ImportPath, "/"), "internal")
		if p.Module.Main && p.Name != "main" && p.Export != "" && !internal {
			m.path, m.public = p.Module.Path, append(m.public, p.ImportPath)
		}
	}
	m.Importer = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	return m, nil
}
