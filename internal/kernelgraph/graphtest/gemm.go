package graphtest

// GEMM builds a K loop that is unrolled so many times, within X and Y loops that are
// each unrolled twice and jammed. Each of a step's four copies moves a tile of A and one
// of B through LDS and multiplies them. A step has 72 control nodes, of which 16 are
// duplicates: for each matrix, three global loads, three LDS stores and two LDS loads.
func GEMM(steps int) *Builder {
	b := New()
	xLoop := b.Loop(Kernel, "XLoop")
	yLoop := b.Loop(xLoop, "YLoop")
	kLoop := b.Loop(yLoop, "KLoop")
	jammed, k := [2]int{b.Unroll(xLoop), b.Unroll(yLoop)}, b.Unroll(kLoop)
	var tensor, lds [2]int
	for side := range 2 {
		tensor[side], lds[side] = b.Coordinate("User"), b.Coordinate("LDS")
	}
	var sums, previous [4]int
	for i := range sums {
		sums[i] = b.Coordinate("MacroTile")
	}
	for step := range steps {
		for i := range sums {
			var operands, loaded [2]int
			for side := range 2 {
				staged := b.Coordinate("MacroTile")
				operands[side] = b.Coordinate("MacroTile")
				b.Link("DataFlow.DataFlow", staged, lds[side])
				load := b.Set(k, step, b.Move("LoadTiled", tensor[side], staged))
				store := b.Set(k, step, b.Move("StoreLDSTile", lds[side], staged))
				loaded[side] = b.Set(k, step, b.Set(jammed[side], i>>side&1, b.Move("LoadLDSTile", lds[side], operands[side])))
				if step == 0 {
					b.Edge("Body", kLoop, load)
				} else {
					b.Edge("Sequence", previous[i], load)
				}
				b.Edge("Sequence", load, store)
				b.Edge("Sequence", store, loaded[side])
			}
			product := b.Set(k, step, b.Set(jammed[0], i&1, b.Set(jammed[1], i>>1, b.Multiply(operands[0], operands[1], sums[i]))))
			b.Edge("Sequence", loaded[0], product)
			b.Edge("Sequence", loaded[1], product)
			if step > 0 {
				b.Edge("Sequence", previous[i], product) // implied by the loads
			}
			previous[i] = product
		}
	}
	return b
}
