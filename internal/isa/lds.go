package isa

// LDSAccess says how an instruction addresses the LDS. The zero value is that it does not.
type LDSAccess struct {
	Bytes int // at each address
	// OffsetUnit is the bytes in a step of offset0 and offset1. It is 0 unless each lane forms two addresses.
	OffsetUnit int
	Transposed bool // lanes exchange what they read
	FromM0     bool // the address comes from m0 and the lane's number, not from a register
	// Sent and Returned count the data registers that go each way.
	Sent, Returned int
}

// Addresses is how many addresses each lane forms.
func (a *LDSAccess) Addresses() int {
	if a.OffsetUnit != 0 {
		return 2
	}
	return 1
}

// ByteOffsets turns the values of the offset fields into bytes. An instruction with one address has one field, which counts bytes.
func (a *LDSAccess) ByteOffsets(first, second int64) [2]int64 {
	if a.OffsetUnit == 0 {
		return [2]int64{first}
	}
	return [2]int64{first * int64(a.OffsetUnit), second * int64(a.OffsetUnit)}
}

// The overlay's part about the LDS. The size of an access is that of its data registers, unless it is narrower than one.
const (
	// These use the LDS unit, but with no address of a lane's own, or on other memory.
	formsNoAddress Group = "ds_nop ds_gws_* ds_append ds_consume ds_ordered_count ds_*_gs_reg_rtn"
	// These form addresses in a way that the bank model does not cover.
	unmodelled Group = "ds_*_src2_* ds_bvh_* ds_atomic_*barrier_* ds_gws_*"

	accessesByte   Group = "ds_read_[iu]8* ds_write_b8* *_lds_b8"
	accessesShort  Group = "ds_read_[iu]16* ds_write_b16*"
	transposes     Group = "ds_read_*_tr_* ds_load_tr*"
	addressesByTID Group = "ds_*_addtid_*"
	stridesBy64    Group = "ds_*2st64_*"
)

// copiedBytes are the sizes of loads into LDS, which have no data registers. Those that are narrower fill a dword on CDNA.
var copiedBytes = map[int]Group{8: "*_lds_b64", 12: "*_dwordx3*", 16: "*_dwordx4* *_lds_b128"}

// LDSForms has one form of each LDS instruction that the LDS field describes.
func (s *Set) LDSForms() (forms []*Form) {
	for _, name := range s.Mnemonics("ds_") {
		if f := s.Opcode(name).Forms[0]; f.LDS.Bytes > 0 {
			forms = append(forms, f)
		}
	}
	return forms
}

// FormsLDSAddress reports whether each lane of an LDS instruction has an address, even one that LDS does not describe.
func (f *Form) FormsLDSAddress() bool { return f.formsLDSAddress }

func (f *Form) findLDSAccess() {
	if f.Traits.Has(IntoLDS|FromLDS) && !f.Traits.Has(Tensor) {
		f.findCopy()
		return
	}
	f.formsLDSAddress = f.Traits.Has(LDS) && !f.Traits.Has(Shuffle) && !formsNoAddress.Has(f.Operation)
	if !f.formsLDSAddress || unmodelled.Has(f.Operation) {
		return
	}
	a := LDSAccess{Transposed: transposes.Has(f.Operation), FromM0: addressesByTID.Has(f.Operation)}
	data := f.Operands[f.Dests:]
	if !a.FromM0 {
		data = data[1:]
	}
	for _, operand := range data {
		a.Sent += operand.Width
	}
	isPair := f.Modifier("offset0") >= 0
	if f.Dests > 0 {
		a.Returned = f.Operands[0].Width
	}
	switch {
	case accessesByte.Has(f.Operation):
		a.Bytes = 1
	case accessesShort.Has(f.Operation):
		a.Bytes = 2
	case len(data) > 0:
		a.Bytes = 4 * data[0].Width
	case isPair:
		a.Bytes = 4 * a.Returned / 2
	default:
		a.Bytes = 4 * a.Returned
	}
	if isPair {
		a.OffsetUnit = a.Bytes
	}
	if stridesBy64.Has(f.Operation) {
		a.OffsetUnit *= 64
	}
	f.LDS = a
}

func (f *Form) findCopy() {
	f.LDS = LDSAccess{Bytes: 4, FromM0: !f.Traits.Has(Async)}
	if accessesByte.Has(f.Operation) {
		f.LDS.Bytes = 1
	}
	for bytes, group := range copiedBytes {
		if group.Has(f.Operation) {
			f.LDS.Bytes = bytes
		}
	}
}
