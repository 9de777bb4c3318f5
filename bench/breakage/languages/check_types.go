// Prints every type error of the module in the working directory, tests included, as a line of JSON.
// `go vet` and `go build` would leave out the packages that import one with an error.
//
// Arguments: the module's path, and a folder with the source of the libraries that it imports.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"strings"
)

type checker struct {
	module, libraries string
	positions         *token.FileSet
	checked           map[string]*types.Package
}

func (c *checker) Import(name string) (*types.Package, error) {
	if name == "unsafe" {
		return types.Unsafe, nil
	}
	if known := c.checked[name]; known != nil {
		return known, nil
	}
	folder, isOurs := c.folderOf(name)
	listing, err := build.ImportDir(folder, 0)
	if err != nil {
		return nil, err
	}
	files := listing.GoFiles
	if isOurs {
		files = append(files, listing.TestGoFiles...)
	}
	c.checked[name] = c.check(name, folder, files, isOurs)
	return c.checked[name], nil
}

func (c *checker) folderOf(name string) (folder string, isOurs bool) {
	if name == c.module || strings.HasPrefix(name, c.module+"/") {
		return "." + strings.TrimPrefix(name, c.module), true
	}
	standard := filepath.Join(build.Default.GOROOT, "src")
	for _, root := range []string{standard, filepath.Join(standard, "vendor")} {
		if _, err := os.Stat(filepath.Join(root, name)); err == nil {
			return filepath.Join(root, name), false
		}
	}
	return filepath.Join(c.libraries, name), false
}

func (c *checker) check(name, folder string, files []string, isOurs bool) *types.Package {
	var trees []*ast.File
	for _, file := range files {
		tree, err := parser.ParseFile(c.positions, filepath.Join(folder, file), nil, parser.SkipObjectResolution)
		if err != nil {
			log.Fatal(err)
		}
		trees = append(trees, tree)
	}
	report := func(err error) {
		if fault := err.(types.Error); isOurs {
			at := c.positions.Position(fault.Pos)
			json.NewEncoder(os.Stdout).Encode(map[string]any{"path": at.Filename, "line": at.Line, "message": fault.Msg})
		}
	}
	config := types.Config{Importer: c, IgnoreFuncBodies: !isOurs, Error: report}
	checked, _ := config.Check(name, c.positions, trees, nil)
	return checked
}

func main() {
	build.Default.CgoEnabled = false
	c := &checker{os.Args[1], os.Args[2], token.NewFileSet(), map[string]*types.Package{}}
	filepath.WalkDir(".", func(folder string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			return nil
		}
		if folder != "." && strings.ContainsAny(entry.Name()[:1], "._") {
			return filepath.SkipDir
		}
		if listing, err := build.ImportDir(folder, 0); err == nil {
			name := path.Join(c.module, folder)
			c.Import(name)
			c.check(name+"_test", folder, listing.XTestGoFiles, true)
		}
		return nil
	})
}
