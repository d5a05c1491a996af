package ir

import "slices"

// Nest says which loops hold each block. A loop is named by its header, the block that its back edges go to.
type Nest struct {
	Rank      []int // of each block in the flow's Order
	Innermost []int // by block: the innermost loop that holds it, or Nowhere
	Parent    []int // by header: the loop around that one, or Nowhere
	Depth     []int // by header: 1 for an outermost loop, and 0 for a block that heads none
}

// Nest finds the loops among the blocks that the entry reaches.
func (f *Flow) Nest() *Nest {
	nowhere := func() []int { return slices.Repeat([]int{Nowhere}, len(f.Blocks)) }
	n := &Nest{Rank: nowhere(), Innermost: nowhere(), Parent: nowhere(), Depth: make([]int, len(f.Blocks))}
	for rank, block := range f.Order {
		n.Rank[block] = rank
	}
	// Inner loops are found first. A block that one has claimed then stands for the outermost loop found around it.
	cycle, claimedBy := f.Cycles(), nowhere()
	var outermost func(block int) int
	outermost = func(block int) int {
		if claimedBy[block] == Nowhere {
			return block
		}
		claimedBy[block] = outermost(claimedBy[block])
		return claimedBy[block]
	}
	for _, header := range slices.Backward(f.Order[:f.Reachable]) {
		for queue := slices.Clone(f.Blocks[header].Predecessors); len(queue) > 0; queue = queue[1:] {
			if cycle[queue[0]] != cycle[header] || n.Rank[queue[0]] < n.Rank[header] {
				continue
			}
			n.Innermost[header] = header
			block := outermost(queue[0])
			if block == header {
				continue
			}
			claimedBy[block] = header
			if n.Innermost[block] == block {
				n.Parent[block] = header
			} else {
				n.Innermost[block] = header
			}
			queue = append(queue, f.Blocks[block].Predecessors...)
		}
	}
	for _, block := range f.Order[:f.Reachable] {
		if n.Innermost[block] == block {
			n.Depth[block] = n.DepthOf(n.Parent[block]) + 1
		}
	}
	return n
}

// DepthOf is Depth for a loop that may be Nowhere.
func (n *Nest) DepthOf(loop int) int {
	if loop == Nowhere {
		return 0
	}
	return n.Depth[loop]
}

// Holds reports whether a block, which may be Nowhere, is in a loop.
func (n *Nest) Holds(loop, block int) bool {
	if block == Nowhere {
		return false
	}
	inner := n.Innermost[block]
	for n.DepthOf(inner) > n.Depth[loop] {
		inner = n.Parent[inner]
	}
	return inner == loop
}
