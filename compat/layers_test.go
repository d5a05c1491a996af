package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers go from the top down. A package may import those of its own layer and of later ones.
var layers = [][]string{
	{"api", "cli"},
	{"render", "web"},
	{rootPackage},
	{"fix"},
	{"check", "rewrite", "equiv", "scheduler", "buffers", "layout", "tritonlayout", "kernelgraph"},
	{"race", "timeline", "lanes", "waitcount", "hazard", "ldsmodel"},
	{"feasible", "asmfile", "objfile", "tracefile"},
	{"ir"},
	{"asm"},
	{"isa"},
	{"formula"},
	{"target"},
	{"diag", "work", "enum", "number"},
}

const rootPackage = "ldsperf"

// layerOf takes a path such as ldsperf/internal/asm/gen. A subpackage is in its parent's layer.
func layerOf(importPath string) int {
	name, _, _ := strings.Cut(strings.TrimPrefix(importPath, "ldsperf/internal/"), "/")
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) })
}

// eachSourceFile visits the product's files, and leaves out tests, their helpers and generators.
func eachSourceFile(t *testing.T, visit func(path string, layer int, file *ast.File)) {
	notProduct := regexp.MustCompile(`_test\.go$|/(testenv|\w+test|gen|testdata)/`)
	for _, pattern := range []string{"../*.go", "../internal/*/*.go", "../internal/*/*/*.go"} {
		for _, path := range slices.DeleteFunc(must(filepath.Glob(pattern)), notProduct.MatchString) {
			layer := layerOf(rootPackage + strings.TrimPrefix(filepath.Dir(path), ".."))
			if layer < 0 {
				t.Fatalf("%s is in no layer; give its package one", path)
			}
			visit(path, layer, must(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)))
		}
	}
}

func TestImportsPointDown(t *testing.T) {
	eachSourceFile(t, func(path string, layer int, file *ast.File) {
		for _, spec := range file.Imports {
			imported := must(strconv.Unquote(spec.Path.Value))
			if strings.HasPrefix(imported, rootPackage) && layerOf(imported) < layer || imported == "net/http" && layer > 0 {
				t.Errorf("%s imports %s, which is above it", path, imported)
			}
		}
	})
}

func TestModelsKnowNothingOfTheWire(t *testing.T) {
	ofTheWire := regexp.MustCompile(`json:"|curl|\b(GET|POST) /|/(targets|lds/|schedule|assembly/|graph/)|\?\w+=|Content-[A-Z]|"[a-z_]+\\?": |` +
		`\b(strict_locks|allow_shared_registers|element_bytes|max_extra_bytes|direct_load_bytes|workgroup_size|memory_latency_cycles) `)
	eachSourceFile(t, func(path string, layer int, file *ast.File) {
		if layer <= layerOf(rootPackage) {
			return
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && !strings.HasPrefix(literal.Value, `"ldsperf/`) && ofTheWire.MatchString(literal.Value) {
				t.Errorf("%s has %s; tags belong in the root package, and such words in a diag.Hint", path, literal.Value)
			}
		}
	})
}

// Aliases and renamings make a spelling a poor guide to what an instruction does, and a GPU's name to what it has.
func TestNoLogicTestsAName(t *testing.T) {
	isName := regexp.MustCompile(`^"((s|v|ds|t?buffer|global|flat|scratch|image|tensor)_\w*|gfx\w*)"$`)
	eachSourceFile(t, func(path string, _ int, file *ast.File) {
		if strings.Contains(filepath.ToSlash(path), "internal/isa/") || file.Name.Name == "target" {
			return
		}
		ast.Inspect(file, func(node ast.Node) bool {
			var tested []ast.Expr
			switch node := node.(type) {
			case *ast.BinaryExpr:
				if node.Op == token.EQL || node.Op == token.NEQ {
					tested = []ast.Expr{node.X, node.Y}
				}
			case *ast.CaseClause:
				tested = node.List
			case *ast.CallExpr:
				if call, ok := node.Fun.(*ast.SelectorExpr); ok && slices.Contains([]string{"HasPrefix", "HasSuffix", "Contains", "EqualFold"}, call.Sel.Name) {
					tested = node.Args
				}
			}
			for _, expression := range tested {
				if text, ok := expression.(*ast.BasicLit); ok && isName.MatchString(text.Value) {
					t.Errorf("%s tests for the name %s", path, text.Value)
				}
			}
			return true
		})
	})
}
