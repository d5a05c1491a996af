package kernelgraph

import "cmp"

// access is a read or a write of a coordinate, which is nil where the operation has no such connection.
type access struct {
	coordinate *element
	writes     bool
}

func reads(coordinate *element) access  { return access{coordinate, false} }
func writes(coordinate *element) access { return access{coordinate, true} }

// accesses lists what an operation reads and writes, in order. Those that only read,
// such as a condition or a Barrier, list nothing: their colours could reach no load or store.
func (p *pass) accesses(op *element) ([]access, error) {
	get := func(r role) *element { return p.mapper.get(op, r) }
	switch op.kind {
	case loadTiled:
		return []access{writes(p.links.before(view, get(tileRole)))}, nil
	case loadLDSTile:
		return []access{reads(p.links.after(view, get(ldsRole))), writes(p.links.before(view, get(tileRole)))}, nil
	case storeLDSTile, loadDirectToLDS:
		return []access{reads(get(tileRole)), writes(get(ldsRole))}, nil
	case loadRegister:
		return []access{writes(get(typeRole("VGPR")))}, nil
	case loadLinear:
		return []access{writes(get(typeRole("Linear")))}, nil
	case exchange:
		return []access{reads(p.links.after(index, get(tileRole))), writes(get(tileArgumentRole("DEST")))}, nil
	case seedPRNG:
		return []access{writes(get(argumentRole("DEST"))), reads(get(argumentRole("RHS")))}, nil
	case multiply:
		scaleA, errA := p.scale(op, "scaleA", "LHS_SCALE")
		scaleB, errB := p.scale(op, "scaleB", "RHS_SCALE")
		return []access{
			reads(get(tileArgumentRole("LHS"))), reads(scaleA),
			reads(get(tileArgumentRole("RHS"))), reads(scaleB),
			writes(get(tileArgumentRole("DEST"))),
		}, cmp.Or(errA, errB)
	case assign:
		return p.assignAccesses(op)
	case unrollOp:
		return nil, p.control.errorf(op, "not_lowered", "%v has not been expanded; send the graph as it is after rocRoller has unrolled its loops", op)
	}
	return nil, nil
}

// scale returns the coordinate that scales one side of a Multiply, or nil.
func (p *pass) scale(op *element, field, argument string) (coordinate *element, err error) {
	mode := op.source.TextOf(field)
	switch mode {
	case "Separate":
		return p.links.after(index, p.mapper.get(op, tileArgumentRole(argument))), nil
	case "SingleScale":
		coordinate = p.mapper.get(op, argumentRole(argument))
		if coordinate == nil {
			err = p.control.errorf(op, "missing_connection", "%v has %s %s, but no NaryArgument connection %s", op, field, mode, argument)
		}
	}
	return coordinate, err
}

func (p *pass) assignAccesses(op *element) (accesses []access, err error) {
	tags, err := dataFlowTags(op.source.Get("expression"))
	if err != nil {
		return nil, p.control.place(err, op, "expression")
	}
	for _, tag := range tags {
		accesses = append(accesses, reads(p.coordinates.byTag[tag]))
	}
	connections := p.mapper.byOperation[op.index]
	if len(connections) > 1 {
		return nil, p.control.errorf(op, "repeated_connection", "%v has %d connections; an Assign has one, its destination", op, len(connections))
	}
	for _, destination := range connections {
		accesses = append(accesses, writes(destination.coordinate))
	}
	return accesses, nil
}
