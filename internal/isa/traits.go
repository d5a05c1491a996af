package isa

// Traits are the classes that an instruction belongs to. LLVM's tables give most, and the overlay the rest.
type Traits uint64

// The traits.
const (
	Unknown Traits = 1 << iota // the target has no such mnemonic

	// The unit that runs it. Branches, barriers, waits and nops are not counted as SALU.

	SALU
	VALU // any vector arithmetic but MFMA and DOT
	MFMA // the sparse forms too
	DOT
	Buffer
	Global
	Scratch
	Flat
	Image
	LDS
	SMEM
	Export
	Tensor
	Interpolation // of a pixel shader's attributes

	// Kinds of arithmetic.

	WMMA // the sparse forms too; all are VALU as well
	Sparse
	DGEMM // an MFMA on doubles
	XDL   // it runs in the matrix unit's pipeline for narrow inputs
	Transcendental
	Packed
	Compare // a vector comparison
	AccRead
	AccWrite
	ReadLane // v_readfirstlane too
	WriteLane
	Permlane
	DPP
	SDWA

	// What it does to memory. Load, Store and Atomic exclude each other.

	Load
	Store
	Atomic
	Returns // an atomic that writes a register
	IntoLDS // a load whose data goes to the LDS, and not to registers
	FromLDS // a store whose data comes from the LDS
	Async   // counted by asynccnt
	CacheControl
	Shuffle // it uses the LDS's crossbar to move data between lanes, and touches no byte of it

	// Control.

	Branch
	Conditional
	Call
	Jump // to an address in registers: a return or a long branch
	GetPC
	EndProgram
	Barrier
	Message
	Wait // for a counter of memory operations
	Nop

	// How it treats its registers.

	Accumulates // its destination is also a source
	Merges      // it leaves part of its destination as it was
	Indexed     // m0 chooses a register that it reads or writes

	// NeedsTrue16 marks a form that LLVM 22 assembles only with -mattr=+real-true16.
	NeedsTrue16

	// Vector is arithmetic on all lanes.
	Vector = VALU | MFMA | DOT
	// VectorMemory is what goes through the texture path.
	VectorMemory = Buffer | Global | Scratch | Flat | Image
	// Control may leave the straight line.
	Control = Branch | Call | Jump | EndProgram
)

// TraitNames spell the traits in the table, in the order of their bits.
var TraitNames = []string{
	"unknown", "salu", "valu", "mfma", "dot", "buffer", "global", "scratch", "flat", "image", "lds", "smem", "export", "tensor", "interpolation",
	"wmma", "sparse", "dgemm", "xdl", "transcendental", "packed", "compare", "accread", "accwrite", "readlane", "writelane", "permlane", "dpp", "sdwa",
	"load", "store", "atomic", "returns", "intolds", "fromlds", "async", "cachecontrol", "shuffle",
	"branch", "conditional", "call", "jump", "getpc", "endprogram", "barrier", "message", "wait", "nop",
	"accumulates", "merges", "indexed", "needstrue16",
}

// Has reports whether any of the traits is in the set.
func (t Traits) Has(traits Traits) bool { return t&traits != 0 }
