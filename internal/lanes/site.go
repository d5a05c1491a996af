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
)

// Site is an instruction that addresses the LDS, with each wave's first execution of it.
type Site struct {
	Opcode *ldsmodel.Opcode // nil for a copy between memory and the LDS, in either direction

	number  int               // among the kernel's sites
	form    func(*wave) value // gives the lower of the addresses that each lane forms
	offsets [2]int64          // of each address from the lower one
	bytes   int               // at each address

	addresses []uint32 // by work-item
	active    []uint64 // by wave
	waveSize  int
	reached   bool
	varies    bool // later executions may touch other bytes
	// What is uncertain about the active lanes' addresses, and about which lanes are active.
	uncertainty, maskUncertainty uncertainty

	specialised bool // the kernel's waves do not all run the same code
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
		return newFill(in)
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
	s := &Site{Opcode: op, bytes: op.Bytes, offsets: offsets}
	lower := slices.Min(s.offsets[:op.Addresses()])
	for i := range op.Addresses() {
		s.offsets[i] -= lower
	}
	s.form = func(w *wave) value {
		if op.FromM0 {
			return add(w.fromM0(4), constant(uint32(lower)))
		}
		if lower == 0 {
			return w.get(int(in.Register(in.Dests).First))
		}
		return add(w.get(int(in.Register(in.Dests).First)), constant(uint32(lower)))
	}
	return s
}

// fromM0 gives each lane its place after the LDS address in m0.
func (w *wave) fromM0(stride int) value {
	base := w.get(isa.M0)
	if base.lost == 0 && base.word >= uint32(w.gpu.LDSBytes()) {
		return unknown(w.here(unmodelled)) // how many of its bits count varies
	}
	return add(base, perLane(func(lane int) uint32 { return uint32(lane % w.gpu.WaveSize * stride) }))
}

func newFill(in *asm.Instruction) *Site {
	s, address := &Site{bytes: in.Form.LDS.Bytes}, in.Register(0)
	if in.Has(isa.FromLDS) {
		address = in.Register(1)
	}
	s.form = func(w *wave) value {
		if in.Form.LDS.FromM0 {
			return add(w.fromM0(1<<bits.Len(uint(s.bytes-1))), w.offset())
		}
		if !address.IsVector() {
			return unset
		}
		return add(w.get(int(address.First)), w.offset())
	}
	return s
}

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
		addresses[lane] = first.address.at(lane)
	}
}

// Status says how far the addresses can be trusted, and unless they are known, why.
func (s *Site) Status() (Status, string) {
	if !s.reached {
		return Unknown, "the address " + because(unreached, 0).explain()
	}
	return statusOf(s.uncertainty, s.maskUncertainty)
}

func statusOf(address, mask uncertainty) (Status, string) {
	const subject = "the address "
	switch {
	case address.lost != 0:
		return Unknown, subject + address.loss.explain()
	case address.guess.kind() == pointer:
		return Unknown, subject + address.guess.explain()
	case mask.lanes != 0 && address.guess.kind() <= maskedWrite:
		return Assumed, "every lane that may be active is taken to be, since EXEC " + max(mask.guess, mask.loss).explain()
	case address.lanes != 0:
		return Assumed, subject + address.guess.explain()
	}
	return Known, ""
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
