// Package graphtest makes kernel graphs for tests and benchmarks.
package graphtest

import (
	"bytes"
	"fmt"
	"strings"
)

// Builder collects a graph. Tags count from 1 in each of its two graphs, in the order of the calls.
type Builder struct {
	control, coordinates part
	connections          []string
}

// part holds elements and rows as JSON, which is also YAML.
type part struct{ elements, incidence []string }

// Kernel is the tag of the root.
const Kernel = 1

// New starts a graph with its Kernel.
func New() *Builder {
	b := new(Builder)
	b.Op("Kernel")
	return b
}

func (p *part) add(typeName string, fields ...string) int {
	tag := len(p.elements) + 1
	p.elements = append(p.elements, "{"+strings.Join(append([]string{fmt.Sprintf(`"id": %d, "type": %q`, tag, typeName)}, fields...), ", ")+"}")
	return tag
}

func (p *part) edge(typeName string, inputs, outputs []int) int {
	const row = `{"src": %d, "dst": %d, "edgeOrder": %d}`
	tag := p.add("Edge." + typeName)
	for i, node := range inputs {
		p.incidence = append(p.incidence, fmt.Sprintf(row, node, tag, i))
	}
	for i, node := range outputs {
		p.incidence = append(p.incidence, fmt.Sprintf(row, tag, node, i))
	}
	return tag
}

// Op adds a control node. Each field is a JSON member.
func (b *Builder) Op(kind string, fields ...string) int {
	return b.control.add("Node."+kind, fields...)
}

// Edge adds a control edge from tail to each head.
func (b *Builder) Edge(kind string, tail int, heads ...int) {
	for _, head := range heads {
		b.control.edge(kind, []int{tail}, []int{head})
	}
}

// Chain makes the first node a body of parent, and each of the others follow the one before.
func (b *Builder) Chain(parent int, nodes ...int) {
	b.Edge("Body", parent, nodes[0])
	for i, node := range nodes[1:] {
		b.Edge("Sequence", nodes[i], node)
	}
}

// Coordinate adds a coordinate node.
func (b *Builder) Coordinate(kind string) int { return b.coordinates.add("Node." + kind) }

// Link adds a coordinate edge, such as "DataFlow.View".
func (b *Builder) Link(kind string, input int, outputs ...int) int {
	return b.coordinates.edge(kind, []int{input}, outputs)
}

func (b *Builder) connect(op, coordinate int, format string, args ...any) {
	b.connections = append(b.connections, fmt.Sprintf(`{"control": %d, "coordinate": %d, "connection": {%s}}`, op, coordinate, fmt.Sprintf(format, args...)))
}

// Connect gives an operation its coordinate of a type, such as "LDS".
func (b *Builder) Connect(op int, id string, coordinate int) {
	b.connect(op, coordinate, `"type": "TypeAndSubDimension", "id": %q, "subdimension": 0`, id)
}

// Argument gives an operation an argument, such as "DEST".
func (b *Builder) Argument(op int, argument string, coordinate int) {
	b.connect(op, coordinate, `"type": "NaryArgument", "argument": %q`, argument)
}

// TileArgument gives an operation a tile as an argument.
func (b *Builder) TileArgument(op int, argument string, tile int) {
	b.connect(op, tile, `"type": "TypeAndNaryArgument", "id": "MacroTile", "argument": %q`, argument)
}

// Loop adds a ForLoopOp as a body of parent.
func (b *Builder) Loop(parent int, name string) int {
	loop := b.Op("ForLoopOp", fmt.Sprintf(`"loopName": %q`, name))
	b.Edge("Body", parent, loop)
	return loop
}

// Unroll gives a loop a coordinate with an Unroll coordinate split off beside it, and returns the latter.
func (b *Builder) Unroll(loop int) int {
	counter, unroll := b.Coordinate("ForLoop"), b.Coordinate("Unroll")
	b.Link("Transform.Split", b.Coordinate("Linear"), counter, unroll)
	b.Connect(loop, "ForLoop", counter)
	return unroll
}

// Literal is an unsigned constant.
func Literal(value int) string {
	return fmt.Sprintf(`{"type": "LiteralValue.UInt32", "dataType": "UInt32", "value": %d}`, value)
}

// Set wraps a node in a SetCoordinate, which it returns.
func (b *Builder) Set(unroll, value, node int) int { return b.SetTo(unroll, Literal(value), node) }

// SetTo is Set with any expression.
func (b *Builder) SetTo(unroll int, expression string, node int) int {
	set := b.Op("SetCoordinate", `"value": `+expression)
	b.Connect(set, "Unroll", unroll)
	b.Edge("Body", set, node)
	return set
}

// Move adds a LoadTiled, whose target is a User coordinate, or a load or store of an LDS buffer.
func (b *Builder) Move(kind string, target, tile int) int {
	op, id := b.Op(kind), "LDS"
	if kind == "LoadTiled" {
		id = "User"
	}
	b.Connect(op, id, target)
	b.Connect(op, "MacroTile", tile)
	return op
}

// Multiply adds a product of two tiles.
func (b *Builder) Multiply(lhs, rhs, dest int, fields ...string) int {
	op := b.Op("Multiply", fields...)
	b.TileArgument(op, "LHS", lhs)
	b.TileArgument(op, "RHS", rhs)
	b.TileArgument(op, "DEST", dest)
	return op
}

// JSON is the graph as JSON.
func (b *Builder) JSON() []byte {
	join := func(items []string) string { return strings.Join(items, ",\n") }
	graph := func(p part) string {
		return fmt.Sprintf(`{"nextIndex": %d, "elements": [%s], "incidence": [%s]}`, len(p.elements)+1, join(p.elements), join(p.incidence))
	}
	return fmt.Appendf(nil, `{"control": %s, "coordinates": %s, "mapper": {"connections": [%s]}}`, graph(b.control), graph(b.coordinates), join(b.connections))
}

// YAML is the graph as YAML, with an element or a row on each line. No string of it may need quotes.
func (b *Builder) YAML() []byte {
	var out bytes.Buffer
	list := func(key string, items []string) {
		fmt.Fprintf(&out, "  %s:\n", key)
		for _, item := range items {
			fmt.Fprintf(&out, "    - %s\n", strings.ReplaceAll(item, `"`, ""))
		}
	}
	for i, p := range []part{b.control, b.coordinates} {
		fmt.Fprintf(&out, "%s:\n  nextIndex: %d\n", []string{"control", "coordinates"}[i], len(p.elements)+1)
		list("elements", p.elements)
		list("incidence", p.incidence)
	}
	out.WriteString("mapper:\n")
	list("connections", b.connections)
	return out.Bytes()
}
