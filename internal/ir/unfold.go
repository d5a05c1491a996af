package ir

// Copy is one copy of a block in an unfolded graph. Next and Taken are other copies, or Nowhere.
type Copy struct{ Block, Next, Taken int }

// Unfold builds the graph of some copies of the blocks, of which the first is the entry. Its
// code repeats instructions, and origins has the index in this graph's code of each of them.
func (f *Flow) Unfold(copies []Copy) (unfolded *Flow, origins []int) {
	// A copy is followed by the one that it falls into, where that is still free, since some rules go by the printed order.
	place, order := map[int]int{Nowhere: Nowhere}, []int{}
	for first := range copies {
		for c := first; ; c = copies[c].Next {
			if _, placed := place[c]; placed {
				break
			}
			place[c], order = len(order), append(order, c)
		}
	}
	unfolded = &Flow{Blocks: make([]Block, len(copies))}
	for block, c := range order {
		original, b := &f.Blocks[copies[c].Block], &unfolded.Blocks[block]
		b.First = len(origins)
		for i := original.First; i < original.End; i++ {
			unfolded.Code, origins = append(unfolded.Code, f.Code[i]), append(origins, i)
		}
		b.End, b.Next, b.Taken, b.Leaves = len(origins), place[copies[c].Next], place[copies[c].Taken], original.Leaves
		for _, successor := range b.Successors() {
			unfolded.Blocks[successor].Predecessors = append(unfolded.Blocks[successor].Predecessors, block)
		}
	}
	unfolded.sortBlocks()
	return unfolded, origins
}
