package kernelgraph

import "slices"

// removeRedundantNOPs deletes the NOPs that order nothing. It sweeps with each of rocRoller's two rules
// until that deletes no more, and after every sweep deletes the Sequence edges that others imply.
func (p *pass) removeRedundantNOPs() error {
	if err := p.reduceSequences(); err != nil {
		return err
	}
	paths := p.newPathFinder()
	nops := slices.DeleteFunc(slices.Clone(p.control.nodes), func(node *element) bool { return node.kind != nop || node.deleted })
	for _, rule := range []func(*element) bool{p.spliceOut, p.isBypassed} {
		for before := -1; len(nops) != before; nops = slices.DeleteFunc(nops, isDeleted) {
			before = len(nops)
			firstNew := len(p.control.elements)
			onlyShortcuts, err := p.sweepNOPs(nops, rule)
			if err != nil {
				return err
			}
			// In rocRoller's graphs, a chain of NOPs takes a sweep for each link, and each sweep adds two edges.
			// Reducing the whole graph every time would be quadratic, so a few new edges are checked on their own.
			const few = 16
			if added := p.control.elements[firstNew:]; onlyShortcuts && len(added) <= few {
				err = paths.reduce(added)
			} else {
				err = p.reduceSequences()
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// sweepNOPs deletes the NOPs that a rule makes needless, in turn. One with a body is never needless.
// It reports whether every Sequence edge that it added only shortens a path of Sequence edges.
func (p *pass) sweepNOPs(nops []*element, rule func(*element) bool) (onlyShortcuts bool, err error) {
	onlyShortcuts = true
	for _, node := range nops {
		if out := node.outputs(); countKind(out, body) == 0 && rule(node) {
			onlyShortcuts = onlyShortcuts && countKind(out, sequence) == len(out)
			node.remove()
		}
		if len(p.control.elements)-len(p.control.byTag) > maxAdded {
			return false, errTooTangled
		}
		if err := p.budget.Spend(len(node.in) + len(node.out)); err != nil {
			return false, err
		}
	}
	return onlyShortcuts, nil
}

func countKind(edges []*element, k kind) (count int) {
	for _, edge := range edges {
		if edge.kind == k {
			count++
		}
	}
	return count
}

// spliceOut joins the neighbours of a NOP that has one predecessor or one successor, so that it can go.
// As in rocRoller, a NOP stays if exactly one of several edges into it is a Sequence edge.
func (p *pass) spliceOut(node *element) bool {
	in, out := node.inputs(), node.outputs()
	if countKind(in, sequence) == 1 {
		if len(in) > 1 {
			return false
		}
		for _, edge := range out {
			p.control.addEdge(in[0], in[0].tail(), edge.head())
		}
		return true
	}
	if len(out) != 1 || out[0].kind != sequence {
		return false
	}
	for _, edge := range in {
		p.control.addEdge(edge, edge.tail(), out[0].head())
	}
	return true
}

// isBypassed reports whether a NOP has one edge in and one out, and some other path joins their far ends.
func (p *pass) isBypassed(node *element) bool {
	in, out := node.inputs(), node.outputs()
	if len(in) != 1 || len(out) != 1 {
		return false
	}
	seen := map[*element]bool{node: true}
	var reaches func(edge *element) bool
	reaches = func(edge *element) bool {
		const stepsPerEdge = 8
		_ = p.budget.Spend(stepsPerEdge) // checked once the search has ended
		next := edge.head()
		if seen[next] {
			return false
		}
		seen[next] = true
		return next == out[0].head() || slices.ContainsFunc(next.outputs(), reaches)
	}
	return slices.ContainsFunc(in[0].tail().outputs(), reaches)
}
