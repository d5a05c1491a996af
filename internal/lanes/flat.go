package lanes

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// The high word of a flat address says which memory it is in. These are made up, and unlikely as data.
const (
	sharedAperture  = 0x7a5c_0000
	privateAperture = 0x6c00_0000
	// On gfx1250 a private address has its lane's number in these bits of the high word.
	laneInAperture = 0x3f << 20
)

// spaces are the kinds of memory that an uncertain word may be the high half of an address in.
type spaces uint8

const (
	inShared spaces = 1 << iota
	inPrivate
	inGlobal
)

// spacesIn finds the apertures among a value's lanes.
func spacesIn(v *value) (found spaces) {
	words := []uint32{0}
	if v.each != nil {
		words = v.each[:]
	}
	// Every uncertain sum asks, and most are too small to have the bits of an aperture.
	var anyBits uint32
	for _, word := range words {
		anyBits |= word + v.word
	}
	if anyBits&sharedAperture != sharedAperture && anyBits&privateAperture != privateAperture {
		return 0
	}
	for _, word := range words {
		if word += v.word; word == sharedAperture {
			found |= inShared
		} else if word&^laneInAperture == privateAperture {
			found |= inPrivate
		}
	}
	return found
}

// from notes that an uncertain result comes from two values, either of which may be an aperture.
func (d uncertainty) from(a, b *value) uncertainty {
	if d.lanes != 0 {
		d.spaces |= spacesIn(a) | spacesIn(b)
	}
	return d
}

func globalAddress(why cause) value {
	v := unknown(why)
	v.spaces = inGlobal
	return v
}

// apertureUse says what a kernel's flat addresses can reach. The host cannot make
// an address in the LDS or in private memory, so only code that reads an aperture has one.
type apertureUse struct{ mayBeShared, mayBePrivate bool }

const memoryBases = 15 // the hardware register that has the top 16 bits of both apertures

func findApertureUse(k *ir.Kernel) (use apertureUse) {
	if !slices.ContainsFunc(k.Code, func(in *asm.Instruction) bool { return in.Has(isa.Flat) }) {
		return use
	}
	for _, in := range k.Code {
		if k.Descriptor == nil || in.Has(isa.Call|isa.Unknown) || in.Op() == isa.GetHardwareReg && hardwareRegister(in) == memoryBases {
			return apertureUse{mayBeShared: true, mayBePrivate: true}
		}
		for i := range in.Operands {
			if in.Operands[i].Kind == asm.Special {
				word, _ := specialWord(&in.Operands[i], 1)
				use.mayBeShared = use.mayBeShared || word == sharedAperture
				use.mayBePrivate = use.mayBePrivate || word == privateAperture
			}
		}
	}
	return use
}

// flatAddress is the address of a flat or global access, without its offset.
func (w *wave) flatAddress() wide {
	operands := w.in.Operands[w.in.Dests:]
	if len(operands) == 0 {
		return wide{unset, unset}
	}
	address := wide{w.word(&operands[0], 0), w.word(&operands[0], 1)}
	if base := &operands[len(operands)-1]; operands[0].Registers.Count == 1 && base.Registers.Count == 2 {
		if _, scaled := w.in.Modifier("scale_offset"); scaled {
			address.low = mul(address.low, constant(uint32(transferOf(w.in).bytes)))
		}
		return wide{add(address.low, w.word(base, 0)), w.word(base, 1)}
	}
	return address
}

func inAperture(high value, space spaces) (lanes uint64) {
	return compare(high, value{}, func(word, _ uint32) bool { return spacesIn(&value{word: word})&space != 0 }).holds &^ high.lost
}

// reach returns the lanes whose addresses lie in an aperture, and those that may.
func (w *wave) reach(high value, space spaces) (inside, perhaps uint64) {
	inside = inAperture(high, space)
	isPossible := space == inShared && w.apertures.mayBeShared || space == inPrivate && w.apertures.mayBePrivate
	switch {
	case high.spaces&space != 0:
		perhaps = high.lost
		if kind := high.guess.kind(); kind == maskedWrite || kind == pathsDiffer { // the guess may be of another pointer
			perhaps = high.lanes &^ inside &^ inAperture(high, inShared|inPrivate)
		}
	case high.spaces == 0 && isPossible:
		perhaps = high.lost
	}
	return inside, perhaps
}

// flatOpcodes are the LDS instructions that do what flat accesses of each size do.
var flatOpcodes = map[Kind]map[int]isa.Operation{
	Read:   {1: "ds_read_u8", 2: "ds_read_u16", 4: "ds_read_b32", 8: "ds_read_b64", 12: "ds_read_b96", 16: "ds_read_b128"},
	Write:  {1: "ds_write_b8", 2: "ds_write_b16", 4: "ds_write_b32", 8: "ds_write_b64", 12: "ds_write_b96", 16: "ds_write_b128"},
	Atomic: {4: "ds_add_u32", 8: "ds_add_u64"},
}

func newFlatSite(gpu target.Target, in *asm.Instruction) *Site {
	kind, bytes := kindOf(in), transferOf(in).bytes
	op, found := ldsmodel.OpcodeOf(gpu.ID, flatOpcodes[kind][bytes])
	if !found || !in.Has(isa.Load|isa.Store|isa.Atomic) {
		return nil
	}
	return &Site{Opcode: op, Kind: kind, bytes: bytes, isFlat: true}
}

// flatExecution is the part of a flat access that goes to the LDS, or may.
func (w *wave) flatExecution() execution {
	address, active := w.flatAddress(), w.maskAt(isa.EXEC)
	inside, perhaps := w.reach(address.high, inShared)
	x := execution{active: active.and(condition{holds: inside | perhaps})}
	if x.mayBeActive() == 0 {
		return x
	}
	x.address = add(address.low, w.offset())
	unresolved := unknown(max(address.high.loss, address.high.guess)).inLanes(perhaps)
	x.address.uncertainty = x.address.union(address.high.inLanes(inside)).union(unresolved)
	return x
}
