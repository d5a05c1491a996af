package lanes

import (
	"math/bits"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Made-up addresses for the two segments that a kernel is given, and how far each may reach.
const (
	argumentsAt  = 0x4000_0000
	dispatchAt   = 0x5000_0000
	segmentBytes = 1 << 20
)

func pointerTo(address uint32) value {
	return value{word: address, uncertainty: guessed(because(pointer, 0))}
}

func isPointer(v value) bool { return v.lost == 0 && v.guess.kind() == pointer }

// segments hold the bytes that are known or guessed, by made-up address.
type segments map[uint32]value

func (s segments) store(address uint32, bytes int, word uint64, d uncertainty) {
	for i := range bytes {
		s[address+uint32(i)] = value{word: uint32(uint8(word >> (8 * i))), uncertainty: d.inBits(0xff)}
	}
}

// load reads up to 4 bytes. Those that are not there are unknown for the given reason, unless they are arguments.
func (s segments) load(address, bytes uint32, why cause) (v value) {
	for i := range bytes {
		b, found := s[address+i]
		if !found {
			if offset := address - argumentsAt; offset < segmentBytes {
				why = because(kernelArgument, int(offset))
			}
			b = globalAddress(why)
		}
		v = value{word: v.word | b.word<<(8*i), uncertainty: v.union(b.inBits(0xff << (8 * i)))}
	}
	return v
}

// transfer is what a load or a store moves for each lane.
type transfer struct {
	bytes  int
	signed bool
	// isHalf says that the data is one half of a register, whose other half stays; isHigh says which.
	isHalf, isHigh bool
}

var narrowTransfers = func() map[isa.Operation]transfer {
	table := map[isa.Operation]transfer{
		"s_load_u8": {bytes: 1}, "s_load_i8": {bytes: 1, signed: true}, "s_load_u16": {bytes: 2}, "s_load_i16": {bytes: 2, signed: true},
	}
	for names, t := range map[string]transfer{
		"load_ubyte store_byte": {bytes: 1}, "load_sbyte": {bytes: 1, signed: true},
		"load_ushort store_short": {bytes: 2}, "load_sshort": {bytes: 2, signed: true},
		"load_ubyte_d16": {bytes: 1, isHalf: true}, "load_sbyte_d16": {bytes: 1, signed: true, isHalf: true}, "load_short_d16": {bytes: 2, isHalf: true},
		"load_ubyte_d16_hi store_byte_d16_hi":  {bytes: 1, isHalf: true, isHigh: true},
		"load_sbyte_d16_hi":                    {bytes: 1, signed: true, isHalf: true, isHigh: true},
		"load_short_d16_hi store_short_d16_hi": {bytes: 2, isHalf: true, isHigh: true},
	} {
		for name := range strings.FieldsSeq(names) {
			for _, unit := range []string{"flat_", "global_", "scratch_", "buffer_"} {
				table[isa.Operation(unit+name)] = t
			}
		}
	}
	return table
}()

// dataOf returns the registers that a vector memory instruction loads or stores.
func dataOf(in *asm.Instruction) isa.Registers {
	if in.Dests > 0 || in.Has(isa.Buffer) {
		return in.Register(0)
	}
	return in.Register(1)
}

func transferOf(in *asm.Instruction) transfer {
	if t, found := narrowTransfers[in.Op()]; found {
		return t
	}
	words := int(dataOf(in).Count)
	if in.Dests == 0 && in.Tagged(isa.ComparesAndSwaps) {
		words /= 2
	}
	return transfer{bytes: 4 * words}
}

// movesBytes reports whether a load or a store moves its bytes as they are.
func movesBytes(in *asm.Instruction) bool {
	_, isNarrow := narrowTransfers[in.Op()]
	return (isNarrow || in.Tagged(isa.MovesDwords)) && !in.Has(isa.IntoLDS)
}

func memoryStep(in *asm.Instruction) func(*wave) {
	switch {
	case in.Tagged(isa.ScalarLoad) && len(in.Operands) >= 2:
		return scalarLoad
	case in.Has(isa.Scratch|isa.Buffer|isa.Flat) && in.Has(isa.Store|isa.Atomic):
		return storePrivate
	case in.Has(isa.Scratch|isa.Buffer|isa.Flat|isa.Global) && in.Dests == 1 && movesBytes(in):
		return vectorLoad
	case in.Tagged(isa.StoresScratch):
		return func(w *wave) {
			w.lose()
			w.forgetSpills(w.here(unmodelled))
		}
	}
	return (*wave).lose
}

// offset is an instruction's constant offset.
func (w *wave) offset() value {
	m, given := w.in.Modifier("offset")
	if given && !m.Resolved {
		return unknown(w.here(unmodelled))
	}
	return constant(uint32(m.Value))
}

func scalarLoad(w *wave) {
	address := add(w.wide(1).low, w.offset())
	if len(w.in.Operands) > 2 {
		address = add(address, w.wide(2).low)
	}
	if _, scaled := w.in.Modifier("scale_offset"); scaled || !isPointer(address) || address.each != nil {
		w.lose()
		return
	}
	w.loadSegment(address.word &^ uint32(min(transferOf(w.in).bytes, 4)-1))
}

func (w *wave) loadSegment(address uint32) {
	t := transferOf(w.in)
	for i := range int(w.in.Register(0).Count) {
		w.writeLoaded(t, i, w.segments.load(address+4*uint32(i), uint32(min(t.bytes, 4)), w.here(loadedData)))
	}
}

// writeLoaded puts one word of a load in its register. The data is in the word's lowest bytes.
func (w *wave) writeLoaded(t transfer, index int, v value) {
	dest := w.in.Register(0)
	if t.bytes < 4 {
		v = field(v, 0, 8*uint32(t.bytes), t.signed)
	}
	if t.isHalf {
		other, first := w.get(int(dest.First)), uint32(0)
		if w.gpu.Has(target.AGPRs) { // with ECC on, these GPUs clear the other half
			other = unknown(w.here(unmodelled))
		}
		if t.isHigh {
			first = 16
		}
		v = insert(other, v, first, 16)
	}
	w.write(dest, index, v)
}

func (w *wave) mayBeActive() uint64 {
	active := w.maskAt(isa.EXEC)
	return (active.holds | active.lanes) &^ w.absent
}

// inActiveLanes returns a value as a scalar, if every lane that may be active has the same word.
func (w *wave) inActiveLanes(v value) (_ value, isUniform bool) {
	lanes := w.mayBeActive()
	scalar := value{word: v.at(bits.TrailingZeros64(lanes) % width), uncertainty: v.inLanes(lanes)}
	differing, _ := difference(v, scalar, lanes)
	return scalar, differing == 0
}

func vectorLoad(w *wave) {
	if w.in.Has(isa.Flat | isa.Global) {
		if address, isUniform := w.inActiveLanes(w.flatAddress().low); isUniform && isPointer(address) {
			w.loadSegment(add(address, w.offset()).word)
			return
		}
	}
	loadPrivate(w)
}
