package kernelgraph

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
)

var edgeStyles = map[kind]string{
	body:       ` [style=dashed, color=gray40]`,
	orElse:     ` [style=dashed, color=gray40, label="else"]`,
	initialize: ` [style=dashed, color=gray40, label="initialize"]`,
	increment:  ` [style=dashed, color=gray40, label="increment"]`,
}

// WriteDOT draws the control graph as it was read, for Graphviz. Each duplicate is
// red and points at the operation that it repeats; other nodes that went are grey.
func (r *Result) WriteDOT(w io.Writer) error {
	removals := make(map[int]Removal, len(r.RemovedOperations))
	for _, removal := range r.RemovedOperations {
		removals[removal.Tag] = removal
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "digraph control {\n  node [shape=box, style=filled, fillcolor=white];")
	for _, e := range r.Graph.control.elements {
		removal, isDuplicate := removals[e.tag]
		switch {
		case e.source == nil:
		case e.isEdge:
			fmt.Fprintf(out, "  %d -> %d%s;\n", e.tail().tag, e.head().tag, edgeStyles[e.kind])
		case isDuplicate:
			fmt.Fprintf(out, "  %d [label=\"%s\\nduplicate of %d\", color=red, fillcolor=mistyrose];\n", e.tag, r.label(e), removal.DuplicateOf)
			fmt.Fprintf(out, "  %d -> %d [style=dotted, color=red, constraint=false];\n", e.tag, removal.DuplicateOf)
		case e.deleted:
			fmt.Fprintf(out, "  %d [label=\"%s\", fillcolor=gray90];\n", e.tag, r.label(e))
		default:
			fmt.Fprintf(out, "  %d [label=\"%s\"];\n", e.tag, r.label(e))
		}
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

func (r *Result) label(node *element) string {
	label := fmt.Sprintf("%s %d", dotText(node.name()), node.tag)
	var detail string
	switch node.kind {
	case forLoop:
		detail = dotText(node.source.TextOf("loopName"))
	case setCoordinate:
		detail = dotText(node.source.TextOf("valueStr"))
	case loadTiled, loadLDSTile, storeLDSTile:
		var parts []string
		for coordinate, value := range r.colours.of(node) {
			parts = append(parts, fmt.Sprintf("unroll %d = %d", coordinate.tag, value))
		}
		detail = strings.Join(parts, `\n`)
	}
	if detail != "" {
		label += `\n` + detail
	}
	return label
}

// Graphviz reads entities and backslash codes even in a quoted label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "<", "&lt;", ">", "&gt;")

// dotText makes the caller's text one short line that shows as it was written.
func dotText(s string) string {
	const longest = 60
	if short := fmt.Sprintf("%.*s", longest, s); short != s {
		s = short + "…"
	}
	return dotEscapes.Replace(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, s))
}
