package kernelgraph

import "slices"

// removeDuplicates puts a NOP in the place of each duplicate, and moves the users of its tile to the kept one's.
func (p *pass) removeDuplicates(duplicates []duplicate, level Level) error {
	for i, d := range duplicates {
		p.result.RemovedOperations = append(p.result.RemovedOperations, Removal{Tag: d.op.tag, DuplicateOf: d.kept.tag, Pass: level})
		if i == 0 || d.kept != duplicates[i-1].kept {
			if _, err := p.outermostWrapper(d.kept); err != nil { // rocRoller holds the kept operation to the same rule
				return err
			}
		}
		if d.op.deleted { // it went with another duplicate in the same wrapper
			continue
		}
		top, err := p.outermostWrapper(d.op)
		if err != nil {
			return err
		}
		p.replaceWithNOP(top)
		if err := p.removeWrapper(top, d.op); err != nil {
			return err
		}
	}
	return p.mergeTiles(duplicates)
}

// outermostWrapper climbs the SetCoordinate nodes that select an operation's copy. Where there are none, it is the operation.
func (p *pass) outermostWrapper(op *element) (*element, error) {
	for top := op; ; {
		var parent *element
		parents := 0
		for _, edge := range top.inputs() {
			if edge.kind == body {
				parent, parents = edge.tail(), parents+1
			}
		}
		if parents != 1 || parent.kind != setCoordinate {
			return top, nil
		}
		if p.mapper.get(parent, unrollRole) == nil {
			return nil, p.control.errorf(parent, "missing_connection", "%v, around %v, has no Unroll connection", parent, op)
		}
		if err := p.budget.Spend(len(top.in) + len(p.mapper.byOperation[parent.index])); err != nil {
			return nil, err
		}
		top = parent
	}
}

// replaceWithNOP hands a node's place in the order to a new NOP. The node keeps what it contains.
func (p *pass) replaceWithNOP(old *element) {
	replacement, parents := p.control.addNOP(), map[*element]bool{}
	for _, edge := range old.inputs() {
		edge.deleted = true
		if edge.kind == body {
			if parents[edge.tail()] {
				continue
			}
			parents[edge.tail()] = true
		}
		p.control.addEdge(edge, edge.tail(), replacement)
	}
	for _, edge := range old.outputs() {
		if edge.kind == sequence {
			edge.deleted = true
			p.control.addEdge(edge, replacement, edge.head())
		}
	}
}

// removeWrapper deletes the wrapper of a duplicate and all that it leads to.
func (p *pass) removeWrapper(top, op *element) error {
	top.deleted = true
	removed := []*element{top}
	for i := 0; i < len(removed); i++ {
		for _, edge := range removed[i].outputs() {
			edge.deleted = true
			if !edge.head().deleted {
				edge.head().deleted = true
				removed = append(removed, edge.head())
			}
		}
	}
	// rocRoller would leave an edge from outside without a head.
	for _, node := range removed {
		if entering := node.inputs(); len(entering) > 0 {
			return p.control.errorf(op, "entangled", "%v is a duplicate, but cannot be removed with %v: %v, within it, is also reached from %v",
				op, top, node, entering[0].tail())
		}
	}
	return nil
}

// checkRemovals refuses or warns of the harm that rocRoller's rules can do to a graph unlike those that it generates.
func (p *pass) checkRemovals(duplicates []duplicate) error {
	isDuplicate := make([]bool, len(p.control.nodes))
	for _, d := range duplicates {
		isDuplicate[d.op.index] = true
		if d.kept.deleted {
			return p.control.errorf(d.kept, "entangled", "%v must stay in place of %v, but is within the SetCoordinate of a duplicate, which goes", d.kept, d.op)
		}
	}
	removedTile := func(tag int) bool { tile := p.coordinates.byTag[tag]; return tile != nil && tile.deleted }
	var collateral, stale []*element
	for _, node := range p.control.nodes {
		switch {
		case node.kind == nop:
		case !node.deleted:
			// A tag that cannot be read names no tile.
			if tags, _ := dataFlowTags(node.source); slices.ContainsFunc(tags, removedTile) {
				stale = append(stale, node)
			}
		case node.kind != setCoordinate && !isDuplicate[node.index]:
			collateral = append(collateral, node)
		}
	}
	p.warnAbout(collateral, "removed_with_duplicate", "these operations are not duplicates, but went with the SetCoordinate around one, as they do in rocRoller")
	p.warnAbout(stale, "stale_expression", "these operations have an expression that still names a removed tile, as they do in rocRoller")
	return nil
}
