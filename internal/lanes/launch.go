package lanes

import (
	"maps"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Launch is how a kernel is started.
type Launch struct {
	Workgroup [3]int
	// The guesses that Workgroup rests on, if any.
	ShapeGuessed, SizeGuessed bool
	// MayBeSmaller says that the size is only a default, so that the lanes of a real launch may be others.
	MayBeSmaller bool
	// MayBeLarger says that nothing bounds the size, so that a real launch may have more waves.
	MayBeLarger bool
	Arguments   map[int]int64  // by offset
	Trips       map[string]int // by a loop's label, for where nothing else settles them
}

// WorkItems is the size of the workgroup.
func (l *Launch) WorkItems() int { return l.Workgroup[0] * l.Workgroup[1] * l.Workgroup[2] }

// shapeUncertainty is kept out of line because Go 1.26 cannot compile it for arm64 once it is inlined beside inBits.
//
//go:noinline
func shapeUncertainty(isGuess bool) uncertainty {
	if isGuess {
		return guessed(because(workgroupShape, 0))
	}
	return uncertainty{}
}

// fillSegments writes the caller's arguments, and the workgroup's size where the runtime puts it.
func (l *Launch) fillSegments(k *ir.Kernel) segments {
	const sizesInDispatch = 4
	s, sizes := segments{}, map[int]int{}
	d := shapeUncertainty(l.ShapeGuessed || l.SizeGuessed)
	for axis, size := range l.Workgroup {
		s.store(dispatchAt+sizesInDispatch+2*uint32(axis), 2, uint64(size), d)
	}
	for _, a := range k.Arguments {
		sizes[a.Offset] = a.Size
		if axis := slices.Index([]string{"hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z"}, a.Kind); axis >= 0 {
			s.store(argumentsAt+uint32(a.Offset), 2, uint64(l.Workgroup[axis]), d)
		}
	}
	for _, offset := range slices.Sorted(maps.Keys(l.Arguments)) {
		word, bytes := l.Arguments[offset], 4
		if size := sizes[offset]; 0 < size && size <= 8 {
			bytes = size
		} else if word != int64(int32(word)) && word != int64(uint32(word)) {
			bytes = 8
		}
		s.store(argumentsAt+uint32(offset), bytes, uint64(word), uncertainty{})
	}
	return s
}

// start sets the registers that the hardware does, for the wave with the given index.
func (w *wave) start(k *ir.Kernel, l *Launch, index int) {
	size := w.gpu.WaveSize
	present := uint64(1)<<min(l.WorkItems()-index*size, size) - 1
	w.set(isa.EXEC, constant(uint32(present)))
	w.set(isa.EXEC+1, constant(uint32(present>>32)))
	w.absent = ^present
	if size < width {
		w.absent = ^(present | present<<size)
	}
	w.setWorkItemIDs(k, l, index*size)
	if w.gpu.Generation() >= target.GFX12 {
		const waveIDAt, waveIDBits = 25, 5
		for _, ttmp := range []int{6, 7, 9} {
			w.set(isa.FirstTTMP+ttmp, firstWorkgroup)
		}
		w.set(isa.FirstTTMP+8, insert(unset, constant(uint32(index)), waveIDAt, waveIDBits))
	}
	switch {
	case k.Descriptor != nil:
		w.setScalars(k.Descriptor)
	case !k.Function: // with nothing to say otherwise, the first scalar load is of the arguments
		if i := slices.IndexFunc(k.Code, func(in *asm.Instruction) bool { return in.Tagged(isa.ScalarLoad) }); i >= 0 {
			if base := k.Code[i].Register(1); base.Count == 2 && !base.IsVector() && !base.IsSpecial() {
				w.set(int(base.First), pointerTo(argumentsAt))
			}
		}
	}
}

var firstWorkgroup = value{uncertainty: guessed(because(workgroupID, 0))}

func (w *wave) setWorkItemIDs(k *ir.Kernel, l *Launch, first int) {
	const bitsEach, inFunctions = 10, 31
	axes := len(l.Workgroup)
	if k.Descriptor != nil {
		axes = 1 + int(min(uint64(k.Descriptor["system_vgpr_workitem_id"]), 2))
	}
	var ids [3]value
	packed, stride := constant(0), 1
	for axis := range axes {
		ids[axis] = perLane(func(lane int) uint32 { return uint32((first + lane%w.gpu.WaveSize) / stride % l.Workgroup[axis]) })
		ids[axis].uncertainty = shapeUncertainty(l.ShapeGuessed).inBits(1<<bitsEach - 1)
		packed, stride = or(packed, shiftLeft(ids[axis], constant(uint32(bitsEach*axis)))), stride*l.Workgroup[axis]
	}
	switch {
	case k.Function:
		w.set(inFunctions, packed)
	case w.gpu.Has(target.PackedWorkItemIDs):
		w.set(0, packed)
	default:
		for axis, id := range ids[:axes] {
			if k.Descriptor != nil || axis == 0 || l.Workgroup[axis] > 1 {
				w.set(axis, id)
			}
		}
	}
}

// setScalars follows the order of the kernel descriptor's user and system registers.
func (w *wave) setScalars(d ir.Descriptor) {
	const mostUserRegisters = 32
	next := isa.FirstSGPR
	for _, user := range []struct {
		field  string
		values []value
	}{
		{"private_segment_buffer", []value{unset, unset, unset, unknown(because(scratchDescriptor, 0))}},
		{"dispatch_ptr", []value{pointerTo(dispatchAt), globalAddress(unset.loss)}},
		{"queue_ptr", []value{unset, unset}},
		{"kernarg_segment_ptr", []value{pointerTo(argumentsAt), globalAddress(unset.loss)}},
		{"dispatch_id", []value{unset, unset}},
		{"flat_scratch_init", []value{unset, unset}},
		{"private_segment_size", []value{unset}},
	} {
		if d["user_sgpr_"+user.field] != 0 {
			for _, v := range user.values {
				w.set(next, v)
				next++
			}
		}
	}
	for i := range min(d["user_sgpr_kernarg_preload_length"], mostUserRegisters) {
		w.set(next, w.segments.load(argumentsAt+4*uint32(d["user_sgpr_kernarg_preload_offset"]+i), 4, unset.loss))
		next++
	}
	next = max(next, isa.FirstSGPR+int(min(d["user_sgpr_count"], mostUserRegisters)))
	for _, axis := range []string{"x", "y", "z"} {
		if enabled, given := d["system_sgpr_workgroup_id_"+axis]; enabled != 0 || !given && axis == "x" {
			w.set(next, firstWorkgroup)
			next++
		}
	}
}
