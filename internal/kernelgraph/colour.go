package kernelgraph

import (
	"encoding/binary"
	"iter"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/document"
)

// colouring says which copy of each unrolled loop an operation belongs to.
type colouring struct {
	unrolls []*element // the Unroll coordinates that are assigned a value, by ascending tag
	values  []int32    // the value of each assignment; they are numbered from 1, by ascending tag
	entries []int32    // the colours of all control nodes, end to end
}

// colour has, for each unroll, the number of the assignment that gave it its value, or 0 if none did.
type colour []int32

func (c *colouring) at(node *element) colour {
	return c.entries[int(node.index)*len(c.unrolls):][:len(c.unrolls)]
}

// of lists an operation's unroll coordinates with their values.
func (c *colouring) of(node *element) iter.Seq2[*element, int32] {
	return func(yield func(*element, int32) bool) {
		for i, assignment := range c.at(node) {
			if assignment != 0 && !yield(c.unrolls[i], c.values[assignment]) {
				return
			}
		}
	}
}

// key is equal for equal colours, with the value of each unroll in asCopyZero taken as 0.
func (c *colouring) key(node *element, asCopyZero map[*element]bool) string {
	key := make([]byte, 0, 64)
	for coordinate, value := range c.of(node) {
		if asCopyZero[coordinate] {
			value = 0
		}
		key = binary.AppendVarint(binary.AppendVarint(key, int64(coordinate.tag)), int64(value))
	}
	return string(key)
}

// assignment is a SetCoordinate that gives an unroll a constant value.
type assignment struct {
	node, unroll *element
	value        int32
}

// colour spreads each assignment's value over its body, and from there along the flow of data.
func (p *pass) colour() (*colouring, error) {
	order := p.programOrder()
	assignments, err := p.findAssignments(order)
	if err != nil {
		return nil, err
	}
	c := &colouring{values: []int32{0}}
	for _, a := range assignments {
		if !slices.Contains(c.unrolls, a.unroll) {
			c.unrolls = append(c.unrolls, a.unroll)
			if len(c.unrolls) > MaxUnrolls {
				return nil, p.control.place(diag.TooLargef("a graph may set %d Unroll coordinates; %v sets one more", MaxUnrolls, a.node), a.node)
			}
		}
	}
	if len(assignments) == 0 {
		return c, nil
	}
	slices.SortFunc(c.unrolls, byTag)
	c.entries = make([]int32, len(p.control.nodes)*len(c.unrolls))
	for _, a := range assignments {
		c.at(a.node)[slices.Index(c.unrolls, a.unroll)] = int32(len(c.values))
		c.values = append(c.values, a.value)
	}
	// Where two assignments set one unroll, the higher tag wins, even if it is the outer one.
	for _, node := range order {
		for child := range node.children(body) {
			inherited := c.at(child)
			for i, assignment := range c.at(node) {
				inherited[i] = max(inherited[i], assignment)
			}
		}
	}
	return c, p.followDataFlow(c)
}

// findAssignments returns the assignments within the kernel's body, by ascending tag.
func (p *pass) findAssignments(order []*element) (assignments []assignment, err error) {
	inBody := make([]bool, len(p.control.nodes))
	for _, node := range order {
		for _, edge := range node.out {
			if inBody[node.index] || node == p.root && edge.kind == body {
				inBody[edge.head().index] = true
			}
		}
	}
	for _, node := range p.control.nodes {
		if node.kind != setCoordinate || !inBody[node.index] {
			continue
		}
		a := assignment{node: node, unroll: p.mapper.get(node, unrollRole)}
		if a.unroll == nil {
			continue
		}
		expression, err := node.source.Require("value", document.Object)
		if err != nil {
			return nil, p.control.place(err, node)
		}
		if isConstant(expression) {
			if a.value, err = evaluate(expression); err != nil {
				return nil, p.control.place(err, node, "value")
			}
			assignments = append(assignments, a)
		}
	}
	return assignments, nil
}

// followDataFlow spreads colours with the data, in the order in which the kernel runs. An operation that reads a
// coordinate takes from it the unroll values that it lacks. One that writes a coordinate gives it all of its own.
func (p *pass) followDataFlow(c *colouring) error {
	var unknown []*element
	accessesOf, seen := make([][]access, len(p.control.nodes)), make([]bool, len(p.control.nodes))
	written := map[*element]colour{}
	err := p.trace(func(op *element) (err error) {
		if !seen[op.index] {
			seen[op.index] = true
			if op.kind == unknownKind {
				unknown = append(unknown, op)
			}
			if accessesOf[op.index], err = p.accesses(op); err != nil {
				return err
			}
		}
		own := c.at(op)
		for _, a := range accessesOf[op.index] {
			switch {
			case a.coordinate == nil:
			case !a.writes:
				own.fillFrom(written[a.coordinate])
			case written[a.coordinate] == nil:
				written[a.coordinate] = slices.Clone(own)
			default:
				own.copyOnto(written[a.coordinate])
			}
		}
		return p.budget.Spend(len(accessesOf[op.index]) * (4 + len(own)/4))
	})
	p.warnAbout(unknown, "unknown_operation", "these operations are of unknown types and were taken to move no data, so loads that differ only through them count as duplicates")
	return err
}

func (c colour) fillFrom(source colour) {
	for i, assignment := range source {
		if c[i] == 0 {
			c[i] = assignment
		}
	}
}

func (c colour) copyOnto(target colour) {
	for i, assignment := range c {
		if assignment != 0 {
			target[i] = assignment
		}
	}
}
