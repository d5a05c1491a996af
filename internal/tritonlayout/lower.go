package tritonlayout

import (
	"fmt"
	"slices"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// MaxVectorBytes is the most that one lane moves in one instruction.
const MaxVectorBytes = 16

// Transfer is the instructions that move a whole tile between registers and the LDS.
type Transfer struct {
	Opcode   *ldsmodel.Opcode // before any merging
	IsPaired bool             // LLVM merges them, two by two, into two-address instructions
	MayPair  bool             // a compiler could, whether or not this one does
	// IsUncertain says that the conflicts depend on how far LLVM sees through the pads, which varies from one instruction to the next.
	IsUncertain bool
	// IsMiscompiled says that Triton 3.6 gets some addresses wrong, because it adds where a carry makes that differ from XOR.
	IsMiscompiled bool

	gpu    target.Target
	shared *Shared
	// A work-item's first position in an instruction is the XOR of the images of their two numbers.
	threads, repeats bases
}

// Lower gives the instructions that Triton makes to read or write a tile. None moves more than maxBytes for each lane, or less than an element.
func Lower(gpu target.Target, kind ldsmodel.Kind, r *Registers, s *Shared, maxBytes int) *Transfer {
	t := &Transfer{gpu: gpu, shared: s, threads: slices.Concat(r.lane, r.warp).then(s.positions), repeats: r.register.then(s.positions)}
	if kind != ldsmodel.Read || !t.transpose(maxBytes) {
		t.repeats = t.repeats.independent()
		t.Opcode = plainOpcode(gpu.ID, kind, t.vectorize(maxBytes))
	}
	t.repeats = t.repeats.independent()
	t.IsMiscompiled = t.carries()
	t.pair()
	return t
}

func plainOpcode(gpu target.ID, kind ldsmodel.Kind, bytes int) *ldsmodel.Opcode {
	format := "ds_write_b%d"
	if kind == ldsmodel.Read && bytes < 4 {
		format = "ds_read_u%d"
	} else if kind == ldsmodel.Read {
		format = "ds_read_b%d"
	}
	op, _ := ldsmodel.FindOpcode(gpu, fmt.Sprintf(format, 8*bytes))
	return op
}

// vectorize takes out of the repeats those that make up a vector, and returns its size in bytes.
// A vector's elements are neighbours in the LDS that one thread holds, in the same order in every thread.
func (t *Transfer) vectorize(maxBytes int) int {
	length := uint32(1)
	for ; 2*int(length) <= min(maxBytes/t.shared.ElementBytes, t.shared.longestVector()); length *= 2 {
		added, xored := t.splitRepeats()
		if (t.threads.mask()|xored.mask())&length != 0 || !added.reaches(length) {
			break
		}
		// With pads, Triton takes the registers only in their own order.
		if t.shared.pads != nil && (t.repeats[0] != length || t.repeats[1:].mask()&length != 0) {
			t.IsUncertain = true
			break
		}
		for i := range t.repeats {
			t.repeats[i] &^= length
		}
		t.repeats = t.repeats.independent()
	}
	return int(length) * t.shared.ElementBytes
}

// splitRepeats tells how Triton combines an instruction's position with a thread's. It XORs them, except that it adds the
// bases which have no bit in common with any thread's. Those become offsets, and so LLVM sees which accesses are neighbours.
func (t *Transfer) splitRepeats() (added, xored bases) {
	for _, basis := range t.repeats {
		if basis&t.threads.mask() == 0 {
			added = append(added, basis)
		} else {
			xored = append(xored, basis)
		}
	}
	return added, xored
}

// transposedRead is an instruction whose lanes each read a vector, and then exchange its elements.
type transposedRead struct {
	opcode string
	// sources has a letter for each bit of the number of a lane that reads. It says whether
	// that bit selects the lane (l) or the register (r) which receives the vector's elements.
	sources string
}

// transposedReads are by family, and by the bytes of an element.
var transposedReads = [target.Families]map[int]transposedRead{
	target.CDNA4: {1: {"ds_read_b64_tr_b8", "lrrrll"}, 2: {"ds_read_b64_tr_b16", "llrrll"}},
	target.CDNA5: {1: {"ds_read_tr8_b64", "rrlrl"}, 2: {"ds_read_tr16_b128", "rrrll"}},
}

// transpose chooses a transposed read, if the GPU has one and the first lanes hold neighbours in the LDS.
func (t *Transfer) transpose(maxBytes int) bool {
	read, found := transposedReads[t.gpu.Family()][t.shared.ElementBytes]
	if !found {
		return false
	}
	op, _ := ldsmodel.FindOpcode(t.gpu.ID, read.opcode)
	length := op.Bytes / t.shared.ElementBytes
	neighbours, lanes, registers := t.threads[:log2(length)], t.threads[log2(length):], t.repeats
	if op.Bytes > maxBytes || length > t.shared.longestVector() || len(registers) < len(neighbours) ||
		!slices.Equal(neighbours, identity(len(neighbours))) || (lanes.mask()|registers.mask())%uint32(length) != 0 {
		return false
	}
	var readers bases
	for _, source := range read.sources {
		from := &lanes
		if source == 'r' {
			from = &registers
		}
		readers, *from = append(readers, (*from)[0]), (*from)[1:]
	}
	t.Opcode, t.threads, t.repeats = op, slices.Concat(readers, lanes), registers
	return true
}

func (t *Transfer) carries() bool {
	added, xored := t.splitRepeats()
	return added.mask()&xored.mask() != 0
}

// pair finds whether any two instructions are a short, constant way apart, and whether LLVM sees that and merges them.
// It sees through pads where they plainly move both instructions alike, or no thread at all, and elsewhere seldom.
func (t *Transfer) pair() {
	pair, found := ldsmodel.PairOpcode(t.gpu.ID, t.Opcode)
	if !found {
		return
	}
	s, varying, anyHidden := t.shared, t.threads.mask(), false
	for _, step := range t.repeats.avoiding(varying) {
		isHidden := int(min(step, varying)) >= s.shortestInterval()
		if ldsmodel.CanPair(t.Opcode, s.address(step)-s.address(0)) && t.isConstant(step) {
			t.MayPair, t.IsPaired = true, t.IsPaired || !isHidden
		}
		// Even a step that is too long to merge can hide the short ones that are taken after it.
		anyHidden = anyHidden || isHidden
	}
	if t.MayPair && anyHidden && !ldsmodel.PhasesOf(t.gpu, pair).Equal(ldsmodel.PhasesOf(t.gpu, t.Opcode)) {
		t.IsUncertain = true
	}
}

// isConstant reports whether a step, which has no bit in common with any thread's position, moves every thread equally far.
func (t *Transfer) isConstant(step uint32) bool {
	s := t.shared
	return s.addresses == nil || !slices.ContainsFunc(t.threads.images(), func(position uint32) bool {
		return s.address(position|step)-s.address(position) != s.address(step)-s.address(0)
	})
}
