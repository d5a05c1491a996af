package ir

import "slices"

// Cycles gives each block the first, in Order, of the blocks that it both reaches and
// is reached from, itself included; or Nowhere, if the entry does not reach it.
func (f *Flow) Cycles() []int {
	// In reverse post-order, what reaches a block and is not yet claimed is in a cycle with it.
	cycle := slices.Repeat([]int{Nowhere}, len(f.Blocks))
	var claim func(block, root int)
	claim = func(block, root int) {
		if cycle[block] == Nowhere && f.reached[block] {
			cycle[block] = root
			for _, predecessor := range f.Blocks[block].Predecessors {
				claim(predecessor, root)
			}
		}
	}
	for _, block := range f.Order[:f.Reachable] {
		claim(block, block)
	}
	return cycle
}

// Loop is Code[First:Last+1]: a label, and the last branch back to it.
type Loop struct{ First, Last int }

// Loops lists the backward branches that can repeat, in the order of their labels.
func (f *Flow) Loops() (loops []Loop) {
	cycle := f.Cycles()
	for head, b := range f.Blocks {
		for _, latch := range slices.Backward(b.Predecessors) {
			if latch >= head && cycle[head] != Nowhere && cycle[latch] == cycle[head] {
				loops = append(loops, Loop{First: b.First, Last: f.Blocks[latch].End - 1})
				break
			}
		}
	}
	return loops
}
