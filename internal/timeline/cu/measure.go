package cu

import (
	"math"
	"slices"

	"ldsperf/internal/ir"
)

// These sizes, in ops for all the resident waves, keep the cost of a simulation from growing with trip counts.
const (
	windowOps      = 3_000  // a loop is warmed up for about this many, and then measured for as many
	unrolledOps    = 2_000  // an inner loop runs for about this many, and its other iterations are extrapolated
	largeLoopOps   = 16_000 // an iteration larger than this is run only once where a smaller one is run twice
	mostRepeats    = 126    // a short loop may stall only once in 63 iterations, when its counter is full
	mostSkew       = 8      // barriers by which one wave may be behind another
	maxUnrolledOps = 4 * ir.MaxInstructions
)

// unrolled is a wave's visits for one iteration of a region.
type unrolled struct {
	visits []visit
	// omitted are the iterations of inner loops that the visits leave out, by region.
	omitted map[int]float64
}

// branchesAt reports whether a region's path leaves the block at some place by a taken branch.
func (m *Model) branchesAt(index int, path []int, place int) bool {
	if len(m.opsOf(path[place])) == 0 {
		return false
	}
	b := &m.kernel.Flow.Blocks[path[place]]
	if place+1 < len(path) {
		return path[place+1] != b.Next
	}
	return m.regions[index].isLoop && m.regions[index].header != b.Next
}

// unroll appends an iteration of a region. Of each inner loop it runs enough iterations to fill the queues.
func (m *Model) unroll(u *unrolled, r *route, index int) {
	path := r.paths[index]
	for place, block := range path {
		if inner := m.innerLoop(index, block); inner != ir.Nowhere {
			repeats := m.regions[inner].trips - 1
			run := min(repeats, m.innerRepeats(inner))
			for i := 0; i < run && len(u.visits) < maxUnrolledOps; i++ {
				m.unroll(u, r, inner)
				repeats--
			}
			u.omitted[inner] += float64(repeats)
		}
		for i := m.firstOp[block]; i < m.firstOp[block+1]; i++ {
			u.visits = append(u.visits, visit{op: int32(i)})
		}
		if m.branchesAt(index, path, place) {
			u.visits[len(u.visits)-1].taken = true
		}
	}
}

// innerRepeats is how many iterations of a loop are run before its last. It is the same for every route, so that their barriers still match.
func (m *Model) innerRepeats(index int) int {
	length := 1.0
	for _, r := range m.routes {
		length = max(length, r.length[index])
	}
	ops := length * float64(m.waves*m.kernel.Workgroups)
	if ops > largeLoopOps {
		return 0
	}
	return max(int(unrolledOps/ops), 1)
}

// cast says which region each of a workgroup's waves runs while one is measured, or ir.Nowhere for a wave that takes no part.
// A wave that never enters a loop runs its own busiest one instead, as a producer does beside its consumers.
func (m *Model) cast(index int) (regions []int) {
	lead := slices.IndexFunc(m.routes, func(r *route) bool { return r.executions[index] > 0 })
	for _, which := range m.routeOf {
		r, own := m.routes[which], index
		if lead >= 0 && r.executions[index] == 0 {
			own = ir.Nowhere
			most := 0.0
			for other, executions := range r.executions {
				if ops := executions * r.length[other]; ops > most && m.routes[lead].executions[other] == 0 {
					own, most = other, ops
				}
			}
		}
		regions = append(regions, own)
	}
	return regions
}

// timing is the mean time of one iteration of a region.
type timing struct {
	cycles float64
	stalls [Causes]float64 // of one wave
	ops    int             // that it took to simulate; 0 if it is estimated from the bounds
}

// trial is one simulation of a kernel, with one memory.
type trial struct {
	*Model
	memory  Memory
	demands [][]demand // by route, and then by region
	timings []timing   // by region
}

// workgroupDemand returns each wave's demand while a region is measured.
func (t *trial) workgroupDemand(index int) []demand {
	waves := make([]demand, t.waves)
	for wave, own := range t.cast(index) {
		// A wave in another loop goes at its own pace, so only the simulation can tell what it adds.
		if own == index {
			waves[wave] = t.demands[t.routeOf[wave]][index]
		}
	}
	return waves
}

// measure times a region with the given ops. Its inner loops must have their timings. The profile, by instruction, may be nil.
func (t *trial) measure(index int, ops []op, profile []Spent) (result timing) {
	if t.budget.isSpent() {
		return timing{cycles: t.boundsOf(t.workgroupDemand(index)).greatest()}
	}
	s, omitted := t.newSimulator(index, ops)
	measured, iterationOps := t.measuredWaves(s, index)
	allOps := 0
	for i := range s.waves {
		allOps += len(s.waves[i].visits)
	}
	if !t.budget.allows(allOps) {
		return timing{cycles: t.boundsOf(t.workgroupDemand(index)).greatest()}
	}

	iterations := 1
	if t.regions[index].isLoop {
		iterations = iterationsToSettle(iterationOps)
		s.run(iterations * iterationOps)
		start := s.now
		s.stalls, s.profile = [Causes]int{}, profile
		s.run(2 * iterations * iterationOps)
		result.cycles = float64(s.now-start) / float64(iterations)
	} else {
		s.profile = profile
		s.run(never)
		result.cycles = s.memoryFree // The last stores must drain too.
		for i := range s.waves {
			result.cycles = max(result.cycles, float64(s.waves[i].finished))
		}
	}
	for cause, cycles := range s.stalls {
		result.stalls[cause] = float64(cycles) / float64(iterations*max(measured, 1))
	}
	result.ops = 1
	for i := range s.waves {
		result.ops += s.waves[i].issued
	}
	t.budget.spend(result.ops)

	for inner := range index {
		if count := omitted[inner]; count > 0 {
			result.cycles = saturate(result.cycles + count*t.timings[inner].cycles)
			for cause, cycles := range t.timings[inner].stalls {
				result.stalls[cause] = saturate(result.stalls[cause] + count*cycles)
			}
		}
	}
	return result
}

// measuredWaves counts the waves that run a region, and the ops that they take between them for one iteration.
func (t *trial) measuredWaves(s *simulator, index int) (waves, iterationOps int) {
	for i := range s.waves {
		if w := &s.waves[i]; w.isMeasured {
			waves, iterationOps = waves+1, iterationOps+len(w.visits)
			if t.regions[index].isLoop {
				iterationOps -= w.repeatFrom
			}
		}
	}
	return waves, iterationOps
}

func iterationsToSettle(iterationOps int) int {
	if iterationOps > largeLoopOps {
		return 1
	}
	return min(max(windowOps/max(iterationOps, 1), 2), mostRepeats)
}

// newSimulator puts every resident wave at the start of a region. It also returns the iterations of inner loops that they leave out.
func (t *trial) newSimulator(index int, ops []op) (s *simulator, omitted map[int]float64) {
	s = &simulator{Model: t.Model, ops: ops, memory: t.memory, waves: make([]wave, t.waves*t.kernel.Workgroups), simds: make([]simd, t.kernel.SIMDs)}
	for i := range s.simds {
		s.simds[i] = simd{port: &s.ports[i%len(s.ports)], simpleAt: never}
	}
	cast := t.cast(index)
	firstBarrier := math.Inf(1)
	for wave, own := range cast {
		if own != ir.Nowhere {
			firstBarrier = min(firstBarrier, t.routes[t.routeOf[wave]].barriersBefore[own])
		}
	}

	starts, mostOmitted := make([]*wave, len(t.routes)), -1.0
	for slot := range s.waves {
		which, own := t.routeOf[slot%t.waves], cast[slot%t.waves]
		if starts[which] == nil {
			start, u := t.startOf(t.routes[which], own, firstBarrier)
			start.isMeasured = own == index
			starts[which] = &start
			if cycles := t.cyclesOf(u.omitted); start.isMeasured && cycles > mostOmitted {
				omitted, mostOmitted = u.omitted, cycles
			}
		}
		w, first := &s.waves[slot], slot-slot%t.waves
		*w = *starts[which]
		w.simd, w.workgroup, w.age = &s.simds[slot%len(s.simds)], s.waves[first:first+t.waves], slot
		w.simd.waves = append(w.simd.waves, w)
	}
	return s, omitted
}

// startOf returns a wave at the start of a region. One that has passed more barriers than the
// first wave to get there must pass those first: that keeps the halves of a ping-pong kernel a phase apart.
func (t *trial) startOf(r *route, index int, firstBarrier float64) (wave, unrolled) {
	u := unrolled{omitted: map[int]float64{}}
	if index == ir.Nowhere {
		return wave{ready: never}, u
	}
	for range int(min(r.barriersBefore[index]-firstBarrier, mostSkew)) {
		u.visits = append(u.visits, visit{op: t.skewOp})
	}
	w := wave{repeatFrom: len(u.visits)}
	t.unroll(&u, r, index)
	w.visits = u.visits
	if !t.regions[index].isLoop {
		w.repeatFrom = len(w.visits)
	}
	if w.hasEnded() {
		w.ready = never
	}
	return w, u
}

func (t *trial) cyclesOf(iterations map[int]float64) (cycles float64) {
	for index, count := range iterations {
		cycles += math.Round(count * t.timings[index].cycles) // Whole numbers add up alike in any order.
	}
	return cycles
}
