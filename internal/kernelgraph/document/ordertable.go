package document

import (
	"bytes"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"
)

// rocRoller writes an orderTable, which it derives from the graph. The table grows with the square of the graph,
// and is nine tenths of a large file. The YAML library cannot skip a value, so the table is cut from the text.

// orderTableStart is the key's line and the first key of a block map below it.
var orderTableStart = regexp.MustCompile(`\AorderTable:\s*\n +\w+:`)

// withoutOrderTable blanks the lines of what looks like an orderTable in rocRoller's
// layout, and returns the line of its key, or 0 if it changed nothing. Only parsing
// can tell that these were not lines of a string: see hasOrderTableAt.
func withoutOrderTable(input []byte) (shorter []byte, keyLine int) {
	key := bytes.Index(input, []byte("orderTable:"))
	if key < 0 || !orderTableStart.Match(input[key:]) {
		return input, 0
	}
	margin := input[bytes.LastIndexByte(input[:key], '\n')+1 : key]
	if indentation(margin) < len(margin) {
		return input, 0
	}
	start := key + bytes.IndexByte(input[key:], '\n') + 1
	end, lines := start, 0
	for line := range bytes.Lines(input[start:]) {
		if content := bytes.TrimSpace(line); len(content) > 0 && content[0] != '#' {
			if indentation(line) <= len(margin) {
				break
			}
			// A string could reach beyond these lines, and a lone CR could hide the next key in one.
			if slices.ContainsFunc([]byte("\"'\r"), func(c byte) bool { return bytes.IndexByte(content, c) >= 0 }) {
				return input, 0
			}
		}
		end, lines = end+len(line), lines+1
	}
	return slices.Concat(input[:start], bytes.Repeat([]byte{'\n'}, lines), input[end:]), lineAt(input, key)
}

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

// hasOrderTableAt reports whether a line holds the key control.orderTable.
func hasOrderTableAt(root *yaml.Node, line int) bool {
	_, control := yamlMember(root, "control")
	key, _ := yamlMember(control, "orderTable")
	return key != nil && key.Line == line
}

func yamlMember(node *yaml.Node, name string) (key, member *yaml.Node) {
	if node != nil && node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == name {
				return pair[0], pair[1]
			}
		}
	}
	return nil, nil
}
