package cu

import (
	"math"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// region is a natural loop, or the whole kernel.
type region struct {
	header int   // the block at which each iteration starts
	blocks []int // in reverse post-order, with those of inner loops
	isLoop bool
	trips  int // arrivals at the header, each time that the region is entered
}

// maxLoopBlocks bounds the loops' sizes added up, which nesting makes quadratic.
const maxLoopBlocks = 2_000_000

// findRegions lists the loops, inner ones first, and then the kernel.
func (m *Model) findRegions() error {
	flow := m.kernel.Flow
	order := flow.Order[:flow.Reachable]
	m.nest = flow.Nest()
	m.loopAt, m.innermost = slices.Repeat([]int{ir.Nowhere}, len(flow.Blocks)), slices.Repeat([]int{ir.Nowhere}, len(flow.Blocks))
	for _, block := range slices.Backward(order) {
		if m.nest.Innermost[block] == block {
			m.loopAt[block] = len(m.regions)
			m.regions = append(m.regions, region{header: block, isLoop: true, trips: max(m.kernel.Arrivals(block), 1)})
		}
	}
	m.regions = append(m.regions, region{blocks: order, trips: 1})

	size := 0
	for _, block := range order {
		m.innermost[block] = m.regionAt(m.nest.Innermost[block])
		for header := m.nest.Innermost[block]; header != ir.Nowhere; header = m.nest.Parent[header] {
			r := &m.regions[m.loopAt[header]]
			r.blocks = append(r.blocks, block)
			size++
		}
		if size > maxLoopBlocks {
			return diag.TooLargef("the loops' lengths may add up to %d basic blocks, nested ones counted again; send less code at once", maxLoopBlocks)
		}
	}
	return nil
}

// regionAt returns the region of a loop's header, or the kernel's for ir.Nowhere.
func (m *Model) regionAt(header int) int {
	if header == ir.Nowhere {
		return len(m.regions) - 1
	}
	return m.loopAt[header]
}

// regionOf returns the smallest region that has both the label of a loop in the text and its branch back.
func (m *Model) regionOf(loop ir.Loop) int {
	first, last := m.nest.Innermost[m.blockOf(loop.First)], m.nest.Innermost[m.blockOf(loop.Last)]
	for first != last {
		if m.nest.DepthOf(first) < m.nest.DepthOf(last) {
			first, last = last, first
		}
		first = m.nest.Parent[first]
	}
	return m.regionAt(first)
}

func (m *Model) blockOf(index int) int {
	block, _ := slices.BinarySearchFunc(m.kernel.Flow.Blocks, index+1, func(b ir.Block, end int) int { return b.End - end })
	return block
}

// route is the way that some of a workgroup's waves take through the kernel. Its slices have an element for each region.
type route struct {
	skips []bool // by block: the waves stay out of it
	// paths are the blocks of one iteration. A path passes once through an inner loop, from its header
	// to its exit. That stands for the loop's last iteration, and the others run on arrival at the header.
	paths [][]int
	// executions is how many iterations the waves run in the whole kernel. It is 0 for a loop that is not on their way.
	executions []float64
	// barriersBefore is how many barriers the waves have arrived at when they first enter the region.
	barriersBefore []float64
	barriers       []float64 // in one iteration
	length         []float64 // of one iteration, in ops
}

// findRoutes gives each wave its route. Waves that skip the same blocks share one.
func (m *Model) findRoutes() {
	for wave := range m.waves {
		skips := make([]bool, len(m.kernel.Flow.Blocks))
		for block := range skips {
			skips[block] = m.kernel.Skips != nil && m.kernel.Skips(wave, block)
		}
		which := slices.IndexFunc(m.routes, func(r *route) bool { return slices.Equal(r.skips, skips) })
		if which < 0 {
			which, m.routes = len(m.routes), append(m.routes, m.newRoute(skips))
		}
		m.routeOf = append(m.routeOf, which)
	}
}

func (m *Model) newRoute(skips []bool) *route {
	count := len(m.regions)
	r := &route{
		skips: skips, paths: make([][]int, count), executions: make([]float64, count),
		barriersBefore: make([]float64, count), barriers: make([]float64, count), length: make([]float64, count),
	}
	ways := make([]way, len(skips))
	for i := range m.regions {
		r.paths[i] = m.longestPath(r, i, ways)
		for _, block := range r.paths[i] {
			r.length[i] = saturate(r.length[i] + float64(len(m.opsOf(block))) + m.repeats(i, block, r.length))
			r.barriers[i] = saturate(r.barriers[i] + m.barriersIn(block) + m.repeats(i, block, r.barriers))
		}
	}
	r.executions[count-1] = 1
	for i := count - 1; i >= 0; i-- {
		barriers := r.barriersBefore[i]
		for _, block := range r.paths[i] {
			if inner := m.innerLoop(i, block); inner != ir.Nowhere && r.executions[inner] == 0 {
				r.executions[inner], r.barriersBefore[inner] = saturate(r.executions[i]*float64(m.regions[inner].trips)), barriers
			}
			barriers += m.barriersIn(block) + m.repeats(i, block, r.barriers)
		}
	}
	return r
}

// saturate keeps the products of nested trip counts within the integers that JSON's readers hold exactly.
func saturate(x float64) float64 { return min(x, 1<<53) }

// innerLoop returns the loop that starts at a block on a region's path, or ir.Nowhere.
func (m *Model) innerLoop(outer, block int) int {
	if m.loopAt[block] >= outer {
		return ir.Nowhere
	}
	return m.loopAt[block]
}

// repeats is what all but the last iteration of the inner loop at a block add to some figure, given that figure for an iteration of each region.
func (m *Model) repeats(outer, block int, each []float64) float64 {
	inner := m.innerLoop(outer, block)
	if inner == ir.Nowhere {
		return 0
	}
	return float64(m.regions[inner].trips-1) * each[inner]
}

func (m *Model) opsOf(block int) []op { return m.ops[m.firstOp[block]:m.firstOp[block+1]] }

func (m *Model) barriersIn(block int) (count float64) {
	ops := m.opsOf(block)
	for i := range ops {
		if ops[i].kind == barrierOp || ops[i].kind == signalOp {
			count++
		}
	}
	return count
}

// way is the best path from some block to the end of its region.
type way struct {
	region int // that it was worked out for, plus one
	faults int // blocks on it that the wave stays out of, and a dead end
	length float64
	next   int
}

func (w way) isBetter(other way) bool {
	return w.faults < other.faults || w.faults == other.faults && w.length > other.length
}

// longestPath chooses among the branches whose direction is not known. It takes the side with more
// work, since the other is usually an early exit, or a skip over code that has no active lane.
func (m *Model) longestPath(r *route, index int, ways []way) (path []int) {
	reg := &m.regions[index]
	for _, block := range slices.Backward(reg.blocks) {
		b := &m.kernel.Flow.Blocks[block]
		best := way{faults: math.MaxInt32, next: ir.Nowhere}
		if reg.isLoop && (b.Next == reg.header || b.Taken == reg.header) || !reg.isLoop && (b.Leaves || max(b.Next, b.Taken) == ir.Nowhere) {
			best.faults = 0
		}
		for _, next := range [...]int{b.Next, b.Taken} {
			if next != ir.Nowhere && m.nest.Rank[next] > m.nest.Rank[block] && ways[next].region == index+1 && ways[next].isBetter(best) {
				best = ways[next]
				best.next = next
			}
		}
		if best.faults == math.MaxInt32 {
			best.faults = len(ways)
		}
		if r.skips[block] {
			best.faults++
		}
		best.region = index + 1
		best.length += float64(len(m.opsOf(block))) + m.repeats(index, block, r.length)
		ways[block] = best
	}
	for block := reg.header; block != ir.Nowhere; block = ways[block].next {
		path = append(path, block)
	}
	return path
}
