package lanes

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// A lane's private memory holds spills and, in code that is not optimised, every variable. Each of its dwords is a slot of the state.

// privateAddress says where in the lane's own memory an access goes, if it may go there at all.
// A buffer access does only if it uses the descriptor that the wave started with.
func (w *wave) privateAddress() (address value, mayBePrivate bool) {
	operands, terms, nowhere := w.in.Operands, [2]int{1, 2}, unknown(w.here(unmodelled))
	switch {
	case w.in.Has(isa.Global):
		return address, false
	case w.in.Has(isa.Flat):
		flat, lanes := w.flatAddress(), w.mayBeActive()
		inside, perhaps := w.reach(flat.high, inPrivate)
		if lanes&^inside != 0 {
			return nowhere, lanes&(inside|perhaps) != 0
		}
		return add(flat.low, w.offset()), true
	case w.in.Has(isa.Buffer):
		if len(operands) != 4 || w.word(&operands[2], 3).loss.kind() != scratchDescriptor {
			return address, false
		}
		if _, byOffset := w.in.Modifier("offen"); operands[1].Kind != asm.Off && !byOffset {
			return nowhere, true
		}
		terms = [2]int{1, 3}
	case len(operands) != 3:
		return nowhere, true
	case w.in.Has(isa.Store):
		terms = [2]int{0, 2}
	}
	if _, scaled := w.in.Modifier("scale_offset"); scaled {
		return nowhere, true
	}
	return add(add(w.word(&operands[terms[0]], 0), w.word(&operands[terms[1]], 0)), w.offset()), true
}

// slotAt finds the slot of an address that all active lanes share, and the first bit of the data within it.
func (w *wave) slotAt(address value, t transfer) (slot int, firstBit uint32, found bool) {
	address, isUniform := w.inActiveLanes(address)
	// Under a mask that is not known, the lanes that take part are taken to be those that got the address.
	at, fixed := address.word, address.lost == 0 && (address.lanes == 0 || address.guess.kind() == maskedWrite)
	found = isUniform && fixed && t.bytes > 0 && int(at)%min(t.bytes, 4) == 0 && int(at)+t.bytes <= 4*spillSlots
	return firstSlot + int(at/4), at % 4 * 8, found
}

func storePrivate(w *wave) {
	address, mayBePrivate := w.privateAddress()
	w.lose()
	if !mayBePrivate || w.mayBeActive() == 0 {
		return
	}
	data, t := dataOf(w.in), transferOf(w.in)
	slot, firstBit, found := w.slotAt(address, t)
	if !found || !movesBytes(w.in) {
		w.forgetSpills(w.here(unmodelled))
		return
	}
	for i := range int(data.Count) {
		v := w.get(int(data.First) + i)
		if t.isHigh {
			v = shiftRight(v, constant(16))
		}
		if t.bytes < 4 {
			v = insert(w.get(slot), v, firstBit, 8*uint32(t.bytes))
		}
		v.uncertainty = v.union(address.inLanes(w.mayBeActive()).inBits(allBits))
		w.writeActive(slot+i, v)
	}
}

func loadPrivate(w *wave) {
	address, mayBePrivate := w.privateAddress()
	t := transferOf(w.in)
	slot, firstBit, found := w.slotAt(address, t)
	if !mayBePrivate || !found {
		w.lose()
		return
	}
	for i := range int(w.in.Register(0).Count) {
		v := w.get(slot + i)
		if v == unset {
			v = unknown(w.here(loadedData))
		}
		if firstBit != 0 {
			v = shiftRight(v, constant(firstBit))
		}
		v.uncertainty = v.union(address.inLanes(w.mayBeActive()).inBits(allBits))
		w.writeLoaded(t, i, v)
	}
}
