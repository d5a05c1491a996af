package lanes

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// This file has the instructions by which a lane reads another's register.

const noLane = -1

// gather gives each lane the value of the lane that from names. The condition says where that is an active lane.
func (w *wave) gather(v value, from func(lane int) int) (gathered value, isActive condition) {
	size, exec := w.gpu.WaveSize, w.maskAt(isa.EXEC)
	d, doubt := v.uncertainty, exec.uncertainty
	d.lanes, d.lost, doubt.lanes, doubt.lost = 0, 0, 0, 0
	gathered = perLane(func(lane int) uint32 {
		source := from(lane % size)
		if source == noLane {
			return 0
		}
		move := func(set uint64) uint64 { return set >> source & 1 << lane }
		d.lanes, d.lost = d.lanes|move(v.lanes), d.lost|move(v.lost)
		doubt.lanes, doubt.lost = doubt.lanes|move(exec.lanes), doubt.lost|move(exec.lost)
		isActive.holds |= move(exec.holds)
		return v.at(source)
	})
	gathered.uncertainty, isActive.uncertainty = d.inLanes(allLanes), doubt.inLanes(allLanes)
	return gathered, isActive
}

const rowSize = 16

func inRow(lane, place int) int {
	if place < 0 || place >= rowSize {
		return noLane
	}
	return lane&^(rowSize-1) | place
}

func inWave(lane int) int {
	if lane < 0 || lane >= width {
		return noLane
	}
	return lane
}

// dppControls give the lane that each lane reads, from the modifier's number.
var dppControls = map[string]func(lane, n int) int{
	"quad_perm":       func(lane, n int) int { return lane&^3 | n>>(lane%4*2)&3 },
	"dpp8":            func(lane, n int) int { return lane&^7 | n>>(lane%8*3)&7 },
	"row_shl":         func(lane, n int) int { return inRow(lane, lane%rowSize+n) },
	"row_shr":         func(lane, n int) int { return inRow(lane, lane%rowSize-n) },
	"row_ror":         func(lane, n int) int { return inRow(lane, (lane-n)&(rowSize-1)) },
	"row_mirror":      func(lane, _ int) int { return lane ^ 15 },
	"row_half_mirror": func(lane, _ int) int { return lane ^ 7 },
	"row_share":       inRow,
	"row_newbcast":    inRow,
	"row_xmask":       func(lane, n int) int { return lane ^ n&15 },
	"wave_shl":        func(lane, _ int) int { return inWave(lane + 1) },
	"wave_shr":        func(lane, _ int) int { return inWave(lane - 1) },
	"wave_rol":        func(lane, _ int) int { return (lane + 1) % width },
	"wave_ror":        func(lane, _ int) int { return (lane - 1) & (width - 1) },
	"row_bcast": func(lane, n int) int {
		if n == 31 {
			return inWave(lane&32 - 1)
		}
		return inWave(lane&^(rowSize-1) - 1)
	},
}

// withDPP runs an operation whose first source comes from another lane. It returns nil if the modifiers are not all understood.
func withDPP(op *operation, in *asm.Instruction) func(*wave) {
	var from func(lane int) int
	rows, banks, zeroes, readsInactive := 0xf, 0xf, false, false
	for _, m := range in.Modifiers {
		n := int(m.Value)
		switch control := dppControls[m.Name]; {
		case control != nil && (m.Resolved || m.Text == ""):
			from, zeroes = func(lane int) int { return control(lane, n) }, zeroes || m.Name == "dpp8"
		case !m.Resolved:
			return nil
		case m.Name == "row_mask":
			rows = n
		case m.Name == "bank_mask":
			banks = n
		case m.Name == "bound_ctrl": // the assembler sets the bit whichever number is written
			zeroes = true
		case m.Name == "fi":
			readsInactive = n != 0
		default:
			return nil
		}
	}
	if from == nil || op.dataType.isShort() {
		return nil
	}
	return func(w *wave) {
		var enabled, exists condition
		for lane := range width {
			own := lane % w.gpu.WaveSize
			enabled.holds |= uint64(rows>>(own/rowSize)&(banks>>(own/4%4))&1) << lane
			if from(own) != noLane {
				exists.holds |= 1 << lane
			}
		}
		sources := op.read(w)
		moved, isValid := w.gather(sources[0], from)
		if readsInactive {
			isValid = exists
		}
		sources[0] = choose(isValid, moved, constant(0))
		if !zeroes {
			enabled = enabled.and(isValid)
		}
		w.write(w.in.Register(0), 0, choose(enabled, op.apply(w, sources[0], sources[1], sources[2]), w.wide(0).low))
	}
}

// shuffle writes what each lane reads from the lane that a selector picks for it. A lane that is not active gives 0.
func (w *wave) shuffle(v, selector value, from func(lane int) int) {
	moved, isActive := w.gather(v, from)
	moved = choose(isActive, moved, constant(0))
	moved.uncertainty = moved.union(selector.inBits(allBits))
	w.write(w.in.Register(0), 0, moved)
}

// permuteGroup is how many lanes ds_permute and ds_bpermute reach. RDNA runs a wave of 64 as two halves.
func (w *wave) permuteGroup() int {
	if generation := w.gpu.Generation(); generation == target.GFX10 || generation == target.GFX11 {
		return 32
	}
	return w.gpu.WaveSize
}

func backwardPermute(w *wave) {
	group := w.permuteGroup()
	selector := and(shiftRight(add(w.wide(1).low, w.offset()), constant(2)), constant(uint32(group-1)))
	w.shuffle(w.wide(2).low, selector, func(lane int) int { return lane&^(group-1) | int(selector.at(lane))&(group-1) })
}

// forwardPermute is ds_permute_b32, in which each lane names the lane that it writes to. The highest writer wins.
func forwardPermute(w *wave) {
	group, exec := w.permuteGroup(), w.maskAt(isa.EXEC)
	selector := and(shiftRight(add(w.wide(1).low, w.offset()), constant(2)), constant(uint32(group-1)))
	if exec.lanes != 0 || selector.inLanes(exec.holds).lanes != 0 {
		w.lose()
		return
	}
	w.shuffle(w.wide(2).low, value{}, func(lane int) int {
		for writer := lane | (group - 1); writer >= lane&^(group-1); writer-- {
			if exec.holds>>writer&1 != 0 && int(selector.at(writer)) == lane%group {
				return writer
			}
		}
		return noLane
	})
}

func swizzle(w *wave) {
	const byQuads, otherModes = 0x8000, 0xc000
	offset, fixed := w.offset().fixed()
	n := int(offset)
	switch {
	case !fixed || n >= otherModes:
		w.lose()
	case n >= byQuads:
		w.shuffle(w.wide(1).low, value{}, func(lane int) int { return dppControls["quad_perm"](lane, n) })
	default:
		w.shuffle(w.wide(1).low, value{}, func(lane int) int { return lane&32 | ((lane&n|n>>5)^n>>10)&31 })
	}
}

// permuteRows is v_permlane16_b32 or, where each row reads its neighbour, v_permlanex16_b32.
func permuteRows(neighbour int) func(*wave) {
	return func(w *wave) {
		low, lowFixed := w.wide(2).low.fixed()
		high, highFixed := w.wide(3).low.fixed()
		if !lowFixed || !highFixed {
			w.lose()
			return
		}
		selectors := uint64(high)<<32 | uint64(low)
		w.permuteActive(func(lane int) int { return inRow(lane^neighbour, int(selectors>>(lane%rowSize*4)&15)) })
	}
}

// permuteActive leaves unknown what is read from a lane that is not active, since that depends on further bits.
func (w *wave) permuteActive(from func(lane int) int) {
	moved, isActive := w.gather(w.wide(1).low, from)
	w.write(w.in.Register(0), 0, choose(isActive, moved, unknown(w.here(unmodelled))))
}

func swapHalves(w *wave) {
	if w.gpu.WaveSize == width {
		w.permuteActive(func(lane int) int { return lane ^ 32 })
	}
}

// swapRows is v_permlane16_swap and v_permlane32_swap, which trade the odd groups of one register for the even groups of another.
func swapRows(group int) func(*wave) {
	return func(w *wave) {
		if exec := w.maskAt(isa.EXEC); exec.lanes != 0 || exec.holds != allLanes {
			w.lose()
			return
		}
		first, second, other := w.wide(0).low, w.wide(1).low, func(lane int) int { return lane ^ group }
		isOdd := compare(perLane(func(lane int) uint32 { return uint32(lane & group) }), value{}, func(x, _ uint32) bool { return x != 0 })
		fromFirst, _ := w.gather(first, other)
		fromSecond, _ := w.gather(second, other)
		w.write(w.in.Register(0), 0, choose(isOdd, fromSecond, first))
		w.write(w.in.Register(1), 0, choose(isOdd, second, fromFirst))
	}
}

// crossLaneForms need no check of their modifiers. Those that they do not read matter only for lanes that are not active.
var crossLaneForms = map[isa.Operation]form{
	"ds_bpermute_b32":       {operands: 3, run: backwardPermute},
	"ds_permute_b32":        {operands: 3, run: forwardPermute},
	"ds_swizzle_b32":        {operands: 2, run: swizzle},
	"v_permlane16_b32":      {operands: 4, run: permuteRows(0)},
	"v_permlanex16_b32":     {operands: 4, run: permuteRows(rowSize)},
	"v_permlane64_b32":      {operands: 2, run: swapHalves},
	"v_permlane16_swap_b32": {operands: 2, run: swapRows(rowSize)},
	"v_permlane32_swap_b32": {operands: 2, run: swapRows(2 * rowSize)},
}
