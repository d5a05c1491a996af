package isa

// Kinds is a set of the ways in which an operand can be written. An operand of a form lists
// those that it accepts, and an operand in the text is accepted if it needs no others.
type Kinds uint64

// The kinds of register.
const (
	VGPR Kinds = 1 << iota
	AGPR
	LowHalf  // of a VGPR: v0.l
	HighHalf // v0.h
	OddStart // a range of vector registers that starts at an odd one
	Above127 // a vector register that needs the top bit of its field
	SGPR
	TTMP
	IsVCC // or its low half, where the operand is one register wide; likewise exec, flat_scratch and xnack_mask
	IsVCCHigh
	IsEXEC
	IsEXECHigh
	IsFlatScratch
	IsXNACKMask
	IsM0
	Null
	Off

	// Values that are read as registers are, and cannot be written.

	IsSCC
	ZeroFlag // vccz and execz
	Aperture // src_shared_base and the like
	WaveID   // src_pops_exiting_wave_id
	ScratchBaseLow
	ScratchBaseHigh
	LDSDirect

	// Constants. Each number is of the first kind that fits it.

	SmallInteger // -16 to 64
	Wrapped16    // -16 to -1, written in 16 bits
	Wrapped32
	Float16Bits // the bits of an InlineFloat
	BFloat16Bits
	Float32Bits
	Float64Bits
	Integer16 // signed or not
	Integer32
	Integer64
	InlineFloat // 0.5, 1, 2, 4, their negatives, and 1/2π
	SmallFloat  // within the range of 16 bits
	LargeFloat
	Relocation // a symbol whose value only the linker knows

	// What may be done to a value as it is read.

	Negated
	Absolute
	SignExtended
	NegatedConstant // or its absolute value, which an encoding that has no bits for them may fold into the constant
	ExtendedConstant

	// Operands with a syntax of their own.

	HardwareRegister // hwreg(…)
	MessageID        // sendmsg(…)
	IndexMode        // gpr_idx(…)
	Dependencies     // depctr_…(…)
	Delay            // instid0(…) | …
	ExportTarget     // mrt0
	Attribute        // attr0.x
	Parameter        // p10

	// Integers is every kind of whole number.
	Integers = SmallInteger | Wrapped16 | Wrapped32 | Float16Bits | BFloat16Bits | Float32Bits | Float64Bits | Integer16 | Integer32 | Integer64
	// Constants is every kind of number.
	Constants = Integers | InlineFloat | SmallFloat | LargeFloat
)

// KindNames spell the kinds in the table, in the order of their bits.
var KindNames = []string{
	"vgpr", "agpr", "low", "high", "odd", "above127", "sgpr", "ttmp", "vcc", "vcc_hi", "exec", "exec_hi", "flat_scratch", "xnack_mask", "m0", "null", "off",
	"scc", "zeroflag", "aperture", "waveid", "scratchbase_lo", "scratchbase_hi", "lds_direct",
	"small", "wrapped16", "wrapped32", "f16bits", "bf16bits", "f32bits", "f64bits", "int16", "int32", "int64", "inlinefloat", "smallfloat", "largefloat", "relocation",
	"neg", "abs", "sext", "negconstant", "sextconstant",
	"hwreg", "sendmsg", "gpr_idx", "depctr", "delay", "target", "attribute", "parameter",
}

// Has reports whether any of the kinds is in the set.
func (k Kinds) Has(kinds Kinds) bool { return k&kinds != 0 }
