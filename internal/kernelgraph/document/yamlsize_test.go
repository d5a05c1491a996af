package document

import (
	"os"
	"testing"

	"go.yaml.in/yaml/v4"
)

func countNodes(node *yaml.Node) int {
	count := 1
	for _, child := range node.Content {
		count += countNodes(child)
	}
	return count
}

// FuzzNodeBound checks that no text has more nodes than nodeBound says.
func FuzzNodeBound(f *testing.F) {
	example, err := os.ReadFile("../../../examples/deduplicate.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		string(example), "odd: [0x10, {a, b}, c: d, ? e, 'f', .inf, 1e3]\n? g\nh: |\n  i",
		"table:\n  a:\n    1: [2, 4]\n# a comment\n\n  b: {}", `{"a": [{"b": 1}, []]}`, "{a,b,c}", "- - ? \n- [a: , b: ]",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if root, err := loadYAML(t.Context(), input); err == nil && countNodes(root) > nodeBound(input) {
			t.Fatalf("%d nodes, over the bound of %d", countNodes(root), nodeBound(input))
		}
	})
}
