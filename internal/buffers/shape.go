package buffers

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"ldsperf/internal/lanes"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
)

// shape is what a group's addresses say of its array.
type shape struct {
	*group
	stages, stageBytes int
	swizzle            layout.Swizzle
	rowBytes           int // 0 if nothing shows rows
}

func shapeOf(g *group) *shape {
	s := &shape{group: g, stages: 1, stageBytes: g.bytes.end - g.bytes.first}
	s.findStages()
	s.findSwizzle()
	s.findPitch()
	return s
}

// offset counts an address from the start of its stage.
func (s *shape) offset(address int) int { return (address - s.bytes.first) % s.stageBytes }

// findStages looks for copies of a tile that take turns: each is read in the same way, but between other barriers.
func (s *shape) findStages() {
	const mostStages, mostTries = 8, 16
	lowest := map[int]int{} // the lowest byte that each epoch is the first to read
	for u, x := range s.executions {
		if first, isKnown := lowest[x.epoch]; u.kind == lanes.Read && (!isKnown || u.extentOf(x).first < first) {
			lowest[x.epoch] = u.extentOf(x).first
		}
	}
	starts, tries := slices.Compact(slices.Sorted(maps.Values(lowest))), 0
	for _, start := range starts {
		bytes := start - starts[0]
		if bytes*mostStages < s.stageBytes || bytes%s.alignment != 0 || tries == mostTries {
			continue
		}
		tries++
		if stages := (s.stageBytes + bytes - 1) / bytes; s.takesTurns(stages, bytes) {
			s.stages, s.stageBytes = stages, bytes
			return
		}
	}
}

// takesTurns holds if the stages are read alike, and either one instruction goes from stage to stage, or no epoch reads two.
func (s *shape) takesTurns(stages, bytes int) bool {
	stageOf := func(address int) int { return (address - s.bytes.first) / bytes }
	reads, byEpoch := make([][]uint64, stages), map[int]int{}
	rotates, readsTwo := false, false
	for u, x := range s.executions {
		extent := u.extentOf(x)
		stage := stageOf(extent.first)
		if stageOf(extent.end-1) != stage {
			return false
		}
		if u.kind != lanes.Read {
			continue
		}
		first := &u.executions[0]
		_, address := first.first()
		other, found := byEpoch[x.epoch]
		rotates, readsTwo = rotates || first.epoch != x.epoch && stageOf(address) != stage, readsTwo || found && other != stage
		reads[stage], byEpoch[x.epoch] = append(reads[stage], patternOf(u, x, s.bytes.first+stage*bytes, 0)), stage
	}
	first := hashOfSet(slices.Clone(reads[0]))
	return (rotates || !readsTwo) && !slices.ContainsFunc(reads, func(patterns []uint64) bool { return hashOfSet(patterns) != first })
}

// findSwizzle looks for an XOR swizzle that the code has already. In Triton's register layouts each bit of a work-item's
// id is one bit of the row or the column. So where it flips several bits of the offset, the lower ones are the swizzle's doing.
// It finds none unless every access is of that form, and they all agree.
func (s *shape) findSwizzle() {
	var found layout.Swizzle
	isSettled := map[int]bool{}
	var writeStarts []int
	for u, x := range s.executions {
		if u.isCopy { // It fills the bytes in order, whatever they hold.
			continue
		}
		steps, isLinear := s.stepsOf(x)
		if !isLinear {
			return
		}
		for _, step := range steps {
			source := bits.Len(uint(step)) - 1
			flipped := step ^ 1<<source
			if isSettled[source] && int(found[source]) != flipped || flipped != int(uint16(flipped)) {
				return
			}
			found[source], isSettled[source] = uint16(flipped), true
		}
		if u.kind == lanes.Write && x.addresses[0] != ldsmodel.Inactive {
			writeStarts = append(writeStarts, s.offset(int(x.addresses[0])))
		}
	}
	// The other bits differ from one instruction to the next, and show in where the first work-item writes.
	slices.Sort(writeStarts)
	for _, start := range writeStarts {
		if source := bits.Len(uint(start)) - 1; source > 0 && !isSettled[source] {
			found[source], isSettled[source] = uint16(start^1<<source), true
		}
	}
	s.swizzle = found
}

// stepsOf returns the bits of the offset that each bit of the work-item's id flips, if those explain all of an execution.
// Bits that flip nothing are left out.
func (s *shape) stepsOf(x *execution) (steps []int, isLinear bool) {
	first, origin := x.first()
	var byBit [16]int
	for item, address := range x.active {
		flipped, from := s.offset(address)^s.offset(origin), uint(item^first)
		if bits.OnesCount(from) == 1 {
			byBit[bits.TrailingZeros(from)] = flipped
		}
		for ; from != 0; from &= from - 1 {
			flipped ^= byBit[bits.TrailingZeros(from)]
		}
		if flipped != 0 {
			return nil, false
		}
	}
	return slices.DeleteFunc(byBit[:], func(step int) bool { return step == 0 }), true
}

// unswizzled is an address's offset as it would be with no swizzle.
func (s *shape) unswizzled(address int) int {
	offset := s.offset(address)
	for source := bits.Len(uint(offset)) - 1; source > 0; source-- {
		offset ^= int(s.swizzle[source]) * (offset >> source & 1)
	}
	return offset
}

// jump is the first step from one work-item to a later one that leaves the run of bytes that those before them touch.
type jump struct {
	stride int
	count  int // how many work-items, or runs of them, lie that far apart
}

// shortestRow is the least that is taken for a row. Shorter strides come from work-items that each own a few elements.
const shortestRow = 32

// findPitch takes the shortest jump that any access makes. One that a whole wave makes evenly counts only if it is long or there is no other.
func (s *shape) findPitch() {
	const longestOwnPiece, longColumn = 64, 8
	var best, even jump
	for _, x := range s.executions {
		j, kept := s.jumpOf(x), &best
		if j.count >= 64 && j.stride <= longestOwnPiece {
			kept = &even
		}
		if j.stride > 0 && (kept.stride == 0 || cmp.Or(j.stride-kept.stride, kept.count-j.count) < 0) {
			*kept = j
		}
	}
	s.rowBytes = cmp.Or(best.stride, even.stride)
	if best.count < longColumn {
		s.rowBytes = cmp.Or(s.strideWithinWorkItems(best.stride), s.rowBytes)
	}
}

func (s *shape) jumpOf(x *execution) (j jump) {
	first, address := x.first()
	origin, previous, period := s.unswizzled(address), 0, 0
	for item, address := range x.active {
		distance := s.unswizzled(address) - origin
		switch {
		case period == 0 && distance >= shortestRow && distance-previous > 16:
			j, period = jump{stride: distance, count: 2}, item-first
		case period == 0:
			previous = max(previous, distance)
		case item-first == period*j.count && distance == j.stride*j.count:
			j.count++
		}
	}
	return j
}

// strideWithinWorkItems is for work-items that each gather a column, an element at a time, so that a jump spans several
// rows or there is none. Loads that make up one operand are then a row apart. It returns 0 if they show nothing.
func (s *shape) strideWithinWorkItems(jump int) int {
	const reach = 64 // how many uses apart a compiler may put such loads
	votes := map[int]int{}
	for i, a := range s.uses {
		for skipped, b := range s.uses[i+1 : min(i+reach, len(s.uses))] {
			weight := neighbourliness(a, b, skipped == 0)
			if weight == 0 || jump == 0 && a.bytes >= dwordBytes {
				continue
			}
			_, from := a.executions[0].first()
			_, to := b.executions[0].first()
			if stride := abs(s.unswizzled(from) - s.unswizzled(to)); stride >= shortestRow && jump%stride == 0 {
				votes[stride] += weight
			}
		}
	}
	best := 0
	for _, stride := range slices.Sorted(maps.Keys(votes)) {
		if votes[stride] > votes[best] && 8*votes[stride] >= len(s.uses) {
			best = stride
		}
	}
	return best
}

// neighbourliness weighs the signs that two uses load neighbouring elements of one operand.
func neighbourliness(a, b *use, isNext bool) int {
	const sure, likely = 4, 1
	switch isNarrow := a.bytes < dwordBytes; {
	case a.kind != lanes.Read || b.kind != lanes.Read || a.bytes > dwordBytes:
	case isNarrow && a.register == b.register && a.opcode != b.opcode: // one for each half of the register
		return sure
	case isNarrow && isNext, !isNarrow && abs(a.register-b.register) <= 1:
		return likely
	}
	return 0
}

func abs(n int) int { return max(n, -n) }
