package kernelgraph

import (
	"encoding/binary"
	"iter"
	"slices"

	"ldsperf/internal/diag"
)

// colouring says which copy of each unrolled loop an operation belongs to.
type colouring struct {
	unrolls []*element // the coordinates that origins set, by ascending tag
	values  []int32    // that the origins set, by ascending tag of the origin and from 1
	entries []int32    // the colours of all control nodes, end to end
}

// colour holds, for each unroll, the origin that gave it its value, or 0 for none.
type colour []int32

func (c *colouring) at(node *element) colour {
	return c.entries[int(node.index)*len(c.unrolls):][:len(c.unrolls)]
}

// of lists an operation's unroll coordinates with their values.
func (c *colouring) of(node *element) iter.Seq2[*element, int32] {
	return func(yield func(*element, int32) bool) {
		for i, origin := range c.at(node) {
			if origin != 0 && !yield(c.unrolls[i], c.values[origin]) {
				return
			}
		}
	}
}

// key is equal for equal colours, with the value of each squashed unroll taken as 0.
func (c *colouring) key(node *element, squashed map[*element]bool) string {
	key := make([]byte, 0, 64)
	for coordinate, value := range c.of(node) {
		if squashed[coordinate] {
			value = 0
		}
		key = binary.AppendVarint(binary.AppendVarint(key, int64(coordinate.tag)), int64(value))
	}
	return string(key)
}

// origin is a SetCoordinate that gives an unroll a constant value.
type origin struct {
	node, unroll *element
	value        int32
}

// colour spreads each origin's value over its body, and from there along the flow of data.
func (p *pass) colour() (*colouring, error) {
	order := p.programOrder()
	origins, err := p.findOrigins(order)
	if err != nil {
		return nil, err
	}
	c := &colouring{values: []int32{0}}
	for _, o := range origins {
		if !slices.Contains(c.unrolls, o.unroll) {
			if c.unrolls = append(c.unrolls, o.unroll); len(c.unrolls) > MaxUnrolls {
				return nil, p.control.place(diag.TooLargef("a graph may set %d Unroll coordinates; %v sets one more", MaxUnrolls, o.node), o.node)
			}
		}
	}
	if len(origins) == 0 {
		return c, nil
	}
	slices.SortFunc(c.unrolls, byTag)
	c.entries = make([]int32, len(p.control.nodes)*len(c.unrolls))
	for _, o := range origins {
		c.at(o.node)[slices.Index(c.unrolls, o.unroll)] = int32(len(c.values))
		c.values = append(c.values, o.value)
	}
	// Where two origins set one unroll, the higher tag wins, even if it is the outer one.
	for _, node := range order {
		for child := range node.children(body) {
			inherited := c.at(child)
			for i, origin := range c.at(node) {
				inherited[i] = max(inherited[i], origin)
			}
		}
	}
	return c, p.followDataFlow(c)
}

// findOrigins returns the origins within the kernel's body, by ascending tag.
func (p *pass) findOrigins(order []*element) (origins []origin, err error) {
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
		o := origin{node: node, unroll: p.mapper.get(node, unrollRole)}
		if o.unroll == nil {
			continue
		}
		expression, err := node.source.require("value", object)
		if err != nil {
			return nil, p.control.place(err, node)
		}
		if isConstant(expression) {
			if o.value, err = evaluate(expression); err != nil {
				return nil, p.control.place(err, node, "value")
			}
			origins = append(origins, o)
		}
	}
	return origins, nil
}

// followDataFlow replays the kernel. An operation that reads a coordinate takes
// the entries that it lacks; one that writes a coordinate gives it all of its own.
func (p *pass) followDataFlow(c *colouring) error {
	var unknown []*element
	known, seen := make([][]access, len(p.control.nodes)), make([]bool, len(p.control.nodes))
	written := map[*element]colour{}
	err := p.trace(func(op *element) (err error) {
		if !seen[op.index] {
			if seen[op.index] = true; op.kind == other {
				unknown = append(unknown, op)
			}
			if known[op.index], err = p.accesses(op); err != nil {
				return err
			}
		}
		own := c.at(op)
		for _, a := range known[op.index] {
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
		return p.spend(len(known[op.index]) * (4 + len(own)/4))
	})
	p.warnAbout(unknown, "unknown_operation", "these operations are of unknown types and were taken to move no data, so loads that differ only through them count as duplicates")
	return err
}

func (c colour) fillFrom(source colour) {
	for i, origin := range source {
		if c[i] == 0 {
			c[i] = origin
		}
	}
}

func (c colour) copyOnto(target colour) {
	for i, origin := range c {
		if origin != 0 {
			target[i] = origin
		}
	}
}
