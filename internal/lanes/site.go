package lanes

import (
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Status is how far an instruction's addresses can be trusted.
type Status string

// The statuses.
const (
	Known     Status = "known"
	Assumed   Status = "assumed"
	Unknown   Status = "unknown"
	NoAddress Status = "no_address"
	Unreached Status = "unreached" // no wave runs it with an active lane
)

// Kind is what an access does to the LDS.
type Kind = ldsmodel.Kind

// The kinds of access.
const (
	Read   = ldsmodel.Read
	Write  = ldsmodel.Write
	Atomic = ldsmodel.Atomic
)

func kindOf(in *asm.Instruction) Kind {
	switch {
	case in.Has(isa.IntoLDS):
		return Write
	case in.Has(isa.FromLDS), in.Has(isa.Load):
		return Read
	case in.Has(isa.Store):
		return Write
	}
	return Atomic
}

// Site is an instruction that addresses the LDS, with each wave's first execution of it.
type Site struct {
	Opcode *ldsmodel.Opcode // nil for a copy between memory and the LDS, in either direction
	Kind   Kind

	number  int               // among the kernel's sites
	form    func(*wave) value // with lower added, gives the lower of the addresses that each lane forms
	lower   uint32
	isFlat  bool     // it has no form, since its lanes may go to other memory
	offsets [2]int64 // of each address from the lower one
	bytes   int      // at each address

	addresses []uint32 // by work-item
	active    []uint64 // by wave
	waveSize  int
	reached   bool
	varies    bool // later executions may touch other bytes
	// What is uncertain about the active lanes' addresses, and about which lanes are active.
	uncertainty, maskUncertainty uncertainty
	status                       Status

	footprint
}

// FormsAddress is false for the LDS instructions that only move registers, or that use other memory.
func FormsAddress(in *asm.Instruction) bool {
	_, global := in.Modifier("gds")
	return in.Form.Guesses.Has(isa.MayAccessLDS) || in.Form.FormsLDSAddress() && !global
}

// newSite returns nil for an instruction whose LDS addresses, if it has any, are not modelled.
func newSite(gpu target.Target, in *asm.Instruction) *Site {
	if in.Has(isa.Tensor) {
		return newTensorCopy(in)
	}
	if in.Has(isa.IntoLDS) || in.Has(isa.FromLDS) && in.Has(isa.Async) {
		return newCopy(in)
	}
	if !in.Has(isa.LDS) || !FormsAddress(in) {
		return nil
	}
	op, found := ldsmodel.OpcodeOf(gpu.ID, in.Op())
	if !found || !op.FromM0 && !in.Register(in.Dests).IsVector() {
		return nil
	}
	offsets, known := in.LDSOffsets()
	if !known {
		return nil
	}
	s := &Site{Opcode: op, Kind: op.Kind, bytes: op.Bytes, offsets: offsets}
	lower := slices.Min(s.offsets[:op.Addresses()])
	for i := range op.Addresses() {
		s.offsets[i] -= lower
	}
	s.lower = uint32(lower)
	s.form = func(w *wave) value {
		if op.FromM0 {
			return w.fromM0(4)
		}
		return w.get(int(in.Register(in.Dests).First))
	}
	return s
}

// fromM0 gives each lane its place after the LDS address in m0.
func (w *wave) fromM0(stride int) value {
	base := w.get(isa.M0)
	if base.lost == 0 && base.word >= uint32(w.gpu.LDSBytes()) {
		return unknown(w.here(unmodelled)) // how many of its bits count varies
	}
	return add(base, laneOffsets[[2]int{w.gpu.WaveSize, stride}])
}

// laneOffsets has each lane's number times a stride, by the wave's size and the stride.
var laneOffsets = func() map[[2]int]value {
	offsets := map[[2]int]value{}
	for _, waveSize := range []int{32, 64} {
		for _, stride := range []int{1, 2, 4, 8, 16} {
			offsets[[2]int{waveSize, stride}] = perLane(func(lane int) uint32 { return uint32(lane % waveSize * stride) })
		}
	}
	return offsets
}()

// addressOperand is the operand that has an asynchronous copy's LDS address.
func addressOperand(in *asm.Instruction) isa.Registers {
	if in.Has(isa.FromLDS) {
		return in.Register(1)
	}
	return in.Register(0)
}

func newCopy(in *asm.Instruction) *Site {
	s := &Site{Kind: kindOf(in), bytes: in.Form.LDS.Bytes}
	s.form = func(w *wave) value {
		switch {
		case in.Form.LDS.FromM0:
			return add(w.fromM0(1<<bits.Len(uint(s.bytes-1))), w.offset())
		case !addressOperand(in).IsVector():
			return unknown(w.here(unmodelled))
		}
		return add(w.get(int(addressOperand(in).First)), w.offset())
	}
	return s
}

func (s *Site) execute(w *wave) execution {
	if s.isFlat {
		return w.flatExecution()
	}
	return execution{address: s.form(w), active: w.takingPart()}
}

// Offsets are those of each address from the lower one.
func (s *Site) Offsets() [2]int64 { return s.offsets }

// Bytes is how many bytes each lane moves at each of its addresses.
func (s *Site) Bytes() int { return s.bytes }

// record adds one wave's first execution.
func (s *Site) record(wave int, first *firstExecution, absent uint64) {
	if !first.reached {
		return
	}
	active := first.mayBeActive() &^ absent
	s.reached, s.varies, s.active[wave] = true, s.varies || first.varies, active
	s.uncertainty = s.uncertainty.union(first.address.inLanes(active))
	s.maskUncertainty = s.maskUncertainty.union(first.active.inLanes(active))
	addresses := s.addresses[wave*s.waveSize:]
	for lane := range min(len(addresses), s.waveSize) {
		addresses[lane] = first.address.at(lane) + s.lower
	}
}

// settle grades the site, once every wave has run.
func (s *Site) settle() {
	switch {
	case s.reached:
		s.status = grade(s.uncertainty, s.maskUncertainty)
	case s.isFlat: // it never goes to the LDS
		s.status = NoAddress
	default:
		s.status = Unreached
	}
}

func grade(address, mask uncertainty) Status {
	switch {
	case address.lost != 0 || address.guess.kind() == pointer:
		return Unknown
	case address.lanes != 0 || mask.lanes != 0:
		return Assumed
	}
	return Known
}

// Status says how far the addresses can be trusted, and unless they are known, why.
func (s *Site) Status() (Status, string) {
	const subject = "the address "
	address, mask := s.uncertainty, s.maskUncertainty
	switch {
	case s.status == Unreached:
		return s.status, "no wave of this workgroup reaches the line"
	case s.status == Known || s.status == NoAddress:
		return s.status, ""
	case address.lost != 0:
		return s.status, subject + address.loss.explain()
	case s.status == Assumed && mask.lanes != 0 && address.guess.kind() <= maskedWrite:
		return s.status, "every lane that may be active is taken to be, since EXEC " + max(mask.guess, mask.loss).explain()
	}
	return s.status, subject + address.guess.explain()
}

// Access returns the instruction as the workgroup executes it. Its addresses reuse the buffer.
func (s *Site) Access(buffer []int64) ldsmodel.Access {
	buffer = buffer[:0]
	for index, active := range s.active {
		for lane, address := range s.addresses[index*s.waveSize : min((index+1)*s.waveSize, len(s.addresses))] {
			buffer = append(buffer, int64(address))
			if active>>lane&1 == 0 {
				buffer[len(buffer)-1] = ldsmodel.Inactive
			}
		}
	}
	return ldsmodel.Access{Opcode: s.Opcode, Addresses: buffer, Offsets: s.offsets}
}
