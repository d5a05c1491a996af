package kernelgraph

import (
	"cmp"
	"slices"
)

// candidate is a load or store within a K loop.
type candidate struct{ op, loop, target *element }

// duplicate is an operation that repeats another, which is kept.
type duplicate struct{ op, kept *element }

// findCandidates lists the operations that could be duplicates, by level.
func (p *pass) findCandidates() (map[Level][]candidate, error) {
	loops, err := p.containingLoops()
	if err != nil {
		return nil, err
	}
	inK := make([]bool, len(p.control.nodes))
	for _, node := range p.control.nodes {
		inK[node.index] = node.kind == forLoop && isKLoop(node)
	}
	candidates := map[Level][]candidate{}
	for _, op := range p.control.nodes {
		loop := loops[op.index]
		if loop == nil || !inK[loop.index] {
			continue
		}
		level, target := Wave, ldsRole
		switch op.kind {
		case loadLDSTile:
		case storeLDSTile:
			level = Workgroup
		case loadTiled:
			// rocRoller looks for the LDS buffer upstream of the tile, though a tile that is
			// bound for LDS has it downstream. So in practice these loads wait for the wave pass.
			target = typeRole("User")
			if p.links.fedByLDS[p.links.after(duplicateOf, p.mapper.get(op, tileRole))] {
				level = Workgroup
			}
		default:
			continue
		}
		c := candidate{op: op, loop: loop, target: p.mapper.get(op, target)}
		if c.target == nil {
			return nil, p.control.errorf(op, "missing_connection", "%v has no %s connection, so what it moves is not known", op, target.id)
		}
		candidates[level] = append(candidates[level], c)
	}
	return candidates, nil
}

// findDuplicates pairs each candidate with the earliest that does the same, in order of the kept
// tag and then the duplicate's. A candidate is compared as if it were copy 0 of each unroll in
// asCopyZero, but only with candidates that really are copy 0: if there is none, it stays.
func findDuplicates(candidates []candidate, position []int32, colours *colouring, asCopyZero map[*element]bool) (duplicates []duplicate) {
	// Operations are duplicates when these are all equal.
	type identity struct {
		kind         kind
		loop, target *element
		colour       string
	}
	identify := func(c candidate, asCopyZero map[*element]bool) identity {
		return identity{kind: c.op.kind, loop: c.loop, target: c.target, colour: colours.key(c.op, asCopyZero)}
	}
	earliest := make(map[identity]*element, len(candidates))
	for _, c := range candidates {
		id := identify(c, nil)
		if first := earliest[id]; first == nil || position[c.op.index] < position[first.index] {
			earliest[id] = c.op
		}
	}
	for _, c := range candidates {
		if kept := earliest[identify(c, asCopyZero)]; kept != nil && kept != c.op {
			duplicates = append(duplicates, duplicate{op: c.op, kept: kept})
		}
	}
	slices.SortFunc(duplicates, func(a, b duplicate) int { return cmp.Or(byTag(a.kept, b.kept), byTag(a.op, b.op)) })
	return duplicates
}
