package llvm

// Flags are the AMDGPU back end's own bits in an opcode's description.
type Flags uint64

// The bits that the generator reads, at their places in LLVM 22's SIInstrFlags.
const (
	SALU           Flags = 1 << 0
	VALU           Flags = 1 << 1
	VOP3           Flags = 1 << 10
	VINTRP         Flags = 1 << 13
	SDWA           Flags = 1 << 14
	DPP            Flags = 1 << 15
	Transcendental Flags = 1 << 16
	Buffer         Flags = 1<<17 | 1<<18
	SMEM           Flags = 1 << 19
	Image          Flags = 1<<20 | 1<<21 | 1<<22
	Export         Flags = 1 << 23
	Flat           Flags = 1 << 24
	DS             Flags = 1 << 25
	LDSDirect      Flags = 1 << 28
	VINTERP        Flags = 1 << 29
	VOPD3          Flags = 1 << 30
	TensorCount    Flags = 1 << 38
	AsyncCount     Flags = 1 << 41
	Packed         Flags = 1 << 49
	Global         Flags = 1 << 51
	FloatAtomic    Flags = 1 << 53
	MAI            Flags = 1 << 54
	DOT            Flags = 1 << 55
	Scratch        Flags = 1 << 56
	Atomic         Flags = 1<<57 | 1<<58
	WMMA           Flags = 1 << 59
	SparseWMMA     Flags = 1 << 63
)

// Has reports whether any of the bits is set.
func (f Flags) Has(bits Flags) bool { return f&bits != 0 }
