// Command apidiff fails if hinge's exported API no longer holds a release's.
//
//	go run . check SOURCE FOLDER...    compare the source with each folder's API
//	go run . write SOURCE FOLDER       describe the source's API in the folder
//
// An API is kept as Go declarations without bodies, a file to a package. Every
// later toolchain reads those, which is not so of a compiler's export data.
// The command is a module of its own, to keep its dependencies out of hinge's.
package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 3 || args[0] != "check" && args[0] != "write" {
		return errors.New("usage: apidiff check|write SOURCE FOLDER")
	}
	source, err := loadModule(args[1])
	if err != nil {
		return err
	}
	if args[0] == "write" {
		return write(source, args[2])
	}
	var failures []error
	for _, folder := range args[2:] {
		failures = append(failures, check(source, folder))
	}
	return errors.Join(failures...)
}
