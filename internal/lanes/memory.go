package lanes

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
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
			b = unknown(why)
		}
		v = value{word: v.word | b.word<<(8*i), uncertainty: v.union(b.inBits(0xff << (8 * i)))}
	}
	return v
}

func memoryStep(in *asm.Instruction) func(*wave) {
	switch {
	case in.Tagged(isa.ScalarLoad) && len(in.Operands) >= 2:
		return scalarLoad
	case in.Has(isa.Scratch|isa.Buffer) && in.Has(isa.Store|isa.Atomic):
		return storeSpill
	case in.Has(isa.Scratch|isa.Buffer) && in.Has(isa.Load) && in.Dests == 1 && in.Tagged(isa.MovesDwords):
		return loadSpill
	case in.Has(isa.Flat) && in.Has(isa.Store|isa.Atomic), in.Tagged(isa.StoresScratch):
		return func(w *wave) {
			w.lose()
			w.forgetSpills(w.here(unmodelled))
		}
	}
	return (*wave).lose
}

var narrowLoads = map[isa.Operation]struct {
	bytes  uint32
	signed bool
}{"s_load_u8": {1, false}, "s_load_i8": {1, true}, "s_load_u16": {2, false}, "s_load_i16": {2, true}}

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
	if _, scaled := w.in.Modifier("scale_offset"); scaled || address.lost != 0 || address.guess.kind() != pointer || address.each != nil {
		w.lose()
		return
	}
	dest, why := w.in.Register(0), w.here(loadedData)
	if narrow, found := narrowLoads[w.in.Op()]; found {
		w.write(dest, 0, field(w.segments.load(address.word&-narrow.bytes, narrow.bytes, why), 0, 8*narrow.bytes, narrow.signed))
		return
	}
	for i := range int(dest.Count) {
		w.write(dest, i, w.segments.load(address.word&^3+4*uint32(i), 4, why))
	}
}

// spillPlace says which operand holds the data, and where in the lane's own memory it goes.
// A buffer access is a spill only if it uses the descriptor that the wave started with.
func (w *wave) spillPlace() (data isa.Registers, address value, private bool) {
	operands, terms := w.in.Operands, [2]int{1, 2}
	switch {
	case w.in.Has(isa.Buffer):
		if len(operands) != 4 || w.word(&operands[2], 3).loss.kind() != scratchDescriptor {
			return data, address, false
		}
		if operands[1].Kind != asm.Off {
			return data, unknown(w.here(unmodelled)), true
		}
		data, terms = operands[0].Registers, [2]int{1, 3}
	case len(operands) != 3:
		return data, unknown(w.here(unmodelled)), true
	case w.in.Has(isa.Store):
		data, terms = operands[1].Registers, [2]int{0, 2}
	default:
		data = operands[0].Registers
	}
	if _, scaled := w.in.Modifier("scale_offset"); scaled {
		return data, unknown(w.here(unmodelled)), true
	}
	return data, add(add(w.word(&operands[terms[0]], 0), w.word(&operands[terms[1]], 0)), w.offset()), true
}

func slotAt(address value, words int) (slot int, found bool) {
	at, fixed := address.fixed()
	return firstSlot + int(at/4), fixed && at%4 == 0 && int(at/4)+words <= spillSlots
}

func storeSpill(w *wave) {
	data, address, private := w.spillPlace()
	w.lose()
	if !private {
		return
	}
	slot, found := slotAt(address, int(data.Count))
	if !found || !w.in.Tagged(isa.MovesDwords) {
		w.forgetSpills(w.here(unmodelled))
		return
	}
	for i := range int(data.Count) {
		w.writeActive(slot+i, w.get(int(data.First)+i))
	}
}

func loadSpill(w *wave) {
	data, address, private := w.spillPlace()
	slot, found := slotAt(address, int(data.Count))
	if !private || !found {
		w.lose()
		return
	}
	for i := range int(data.Count) {
		v := w.get(slot + i)
		if v == unset {
			v = unknown(w.here(loadedData))
		}
		w.write(data, i, v)
	}
}
