package asmfile

import (
	"bytes"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// usedSubtrees are the keys whose children are read. The rest, such as rocRoller's
// megabytes of graph, are cut out by their indentation before YAML sees them.
var usedSubtrees = map[string]bool{"amdhsa.kernels": true, ".args": true, ".reqd_workgroup_size": true, ".workgroup_size": true}

func (x *expansion) readMetadata(source lines, number int) error {
	var text []byte
	var numbers []int // in the file, of each line of the text; 0 for one that a macro writes
	cutBelow := -1    // the column of the key whose children are being cut
	err := x.block(source, ".amdgpu_metadata", func(l line) error {
		entry := strings.TrimLeft(l.code, "- ")
		if cutBelow >= 0 && (l.indent > cutBelow || l.indent == cutBelow && strings.HasPrefix(l.code, "- ")) {
			return nil
		}
		cutBelow = -1
		if key, opens := strings.CutSuffix(strings.TrimRight(entry, " |>-"), ":"); opens && !usedSubtrees[strings.ToLower(key)] {
			cutBelow = l.indent + len(l.code) - len(entry)
		}
		x.metadataBytes += l.indent + len(l.code) + 1
		if x.metadataBytes > MaxMetadataBytes+x.limits.extraBytes {
			return diag.TooLargef("the kernels' metadata may have %d MiB; split the file", MaxMetadataBytes>>20)
		}
		x.limits.spend(4, 0) // YAML is slower to read than assembly
		text = append(append(append(text, bytes.Repeat([]byte{' '}, l.indent)...), l.code...), '\n')
		if l.position.Origin != ir.Written {
			l.number = 0
		}
		numbers = append(numbers, l.number)
		return nil
	})
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		x.warnings = []Warning{{diag.Warningf("bad_metadata", "the metadata is not valid YAML, and is ignored: %s", diag.Quote(err.Error())), number}}
	}
	for _, root := range document.Content {
		for _, kernel := range field(root, "amdhsa.kernels").Content {
			name := field(kernel, ".name").Value
			if symbol := field(kernel, ".symbol").Value; len(symbol) > len(".kd") && strings.EqualFold(symbol[len(symbol)-len(".kd"):], ".kd") {
				name = symbol[:len(symbol)-len(".kd")]
			}
			x.metadata[name], x.functions[name] = metadataOf(kernel), true
			x.metadataLines[name] = linesOfKeys(kernel, numbers)
		}
	}
	return nil
}

func linesOfKeys(mapping *yaml.Node, numbers []int) map[string]int {
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		if key := mapping.Content[i]; 0 < key.Line && key.Line <= len(numbers) && numbers[key.Line-1] > 0 {
			lines[strings.ToLower(key.Value)] = numbers[key.Line-1]
		}
	}
	return lines
}

func metadataOf(kernel *yaml.Node) ir.Metadata {
	m := ir.Metadata{Numbers: map[string]int{}}
	for i := 0; i+1 < len(kernel.Content); i += 2 {
		key := strings.ToLower(kernel.Content[i].Value)
		name, rest := cutName(strings.TrimPrefix(key, "."))
		if number, err := strconv.ParseInt(kernel.Content[i+1].Value, 0, 32); err == nil && name != "" && rest == "" {
			m.Numbers[name] = int(number)
		}
	}
	for _, key := range []string{".workgroup_size", ".reqd_workgroup_size"} {
		if sizes := field(kernel, key).Content; len(sizes) == len(m.Workgroup) {
			m.Workgroup = [3]int{integer(sizes[0]), integer(sizes[1]), integer(sizes[2])}
		}
	}
	for _, a := range field(kernel, ".args").Content {
		m.Arguments = append(m.Arguments, ir.Argument{
			Name:   field(a, ".name").Value,
			Offset: integer(field(a, ".offset")),
			Size:   integer(field(a, ".size")),
			Kind:   strings.ToLower(field(a, ".value_kind").Value),
		})
	}
	return m
}

// field returns a mapping's value, or an empty node. Aliases are not followed.
func field(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, key) {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

func integer(node *yaml.Node) int {
	value, _ := strconv.ParseInt(node.Value, 0, 32)
	return int(value)
}
