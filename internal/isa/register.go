package isa

import "fmt"

// Registers are consecutive ones, in one numbering of all files. The zero value is none.
type Registers struct{ First, Count uint16 }

// Where each file starts, and the registers that have names. Scalar registers follow the hardware's operand codes.
const (
	FirstVGPR   = 0
	FirstAGPR   = 1024
	FirstSGPR   = FirstAGPR + 256
	FlatScratch = FirstSGPR + 102 // on gfx9; later GPUs have ordinary SGPRs here, and at XNACKMask
	XNACKMask   = FirstSGPR + 104
	VCC         = FirstSGPR + 106
	FirstTTMP   = FirstSGPR + 108
	M0          = FirstSGPR + 124
	EXEC        = FirstSGPR + 126
	SCC         = FirstSGPR + 128
	// The registers that s_getreg and s_setreg reach, by their ids.
	FirstHardware = SCC + 1
	MODE          = FirstHardware + 1 // rounding, denormals and the like
	RegisterCount = FirstHardware + 64
)

// Register returns the range that is one register.
func Register(number uint16) Registers { return Registers{number, 1} }

// End is the register after the last.
func (r Registers) End() uint16 { return r.First + r.Count }

// Overlaps reports whether the two share a register.
func (r Registers) Overlaps(other Registers) bool {
	return max(r.First, other.First) < min(r.End(), other.End())
}

// OverlapsAny reports whether r shares a register with any of the list.
func (r Registers) OverlapsAny(list []Registers) bool {
	for _, other := range list {
		if r.Overlaps(other) {
			return true
		}
	}
	return false
}

// Buckets hashes the registers to the low 63 bits. Ranges that have no bit in common do not overlap.
func (r Registers) Buckets() (set uint64) {
	for quad := r.First / 4; quad*4 < r.End(); quad++ {
		set |= 1 << (quad % 63)
	}
	return set
}

// IsVector reports whether these are VGPRs or AGPRs.
func (r Registers) IsVector() bool { return r.Count > 0 && r.First < FirstSGPR }

// IsSpecial reports whether these are vcc, m0, exec, scc or a hardware register, which instructions use without naming.
func (r Registers) IsSpecial() bool { return r.First >= M0 || r.First == VCC || r.First == VCC+1 }

func (r Registers) String() string {
	file, first := "v", r.First
	switch {
	case first == MODE:
		return "mode"
	case first >= FirstHardware:
		return fmt.Sprintf("hwreg(%d)", first-FirstHardware)
	case r.IsSpecial():
		return map[uint16]string{VCC: "vcc", M0: "m0", EXEC: "exec", SCC: "scc"}[r.First&^1]
	case first >= FirstTTMP:
		file, first = "ttmp", first-FirstTTMP
	case first >= FirstSGPR:
		file, first = "s", first-FirstSGPR
	case first >= FirstAGPR:
		file, first = "a", first-FirstAGPR
	}
	if r.Count == 1 {
		return fmt.Sprint(file, first)
	}
	return fmt.Sprintf("%s[%d:%d]", file, first, first+r.Count-1)
}
