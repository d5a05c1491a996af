package asm

import "fmt"

// Registers are consecutive ones, in one numbering of all files. The zero value is none.
type Registers struct{ First, Count uint16 }

// Where each file starts. Scalar registers follow the hardware's operand codes.
const (
	FirstVGPR     = 0
	FirstAGPR     = 1024
	FirstSGPR     = FirstAGPR + 256
	VCC           = FirstSGPR + 106
	FirstTTMP     = FirstSGPR + 108
	M0            = FirstSGPR + 124
	EXEC          = FirstSGPR + 126
	SCC           = FirstSGPR + 128
	RegisterCount = SCC + 1
)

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

// IsSpecial reports whether these are vcc, m0, exec or scc, which instructions use without naming.
func (r Registers) IsSpecial() bool { return r.First >= M0 || r.First == VCC || r.First == VCC+1 }

var namedRegisters = map[string]Registers{
	"vcc": {VCC, 2}, "vcc_lo": {VCC, 1}, "vcc_hi": {VCC + 1, 1},
	"exec": {EXEC, 2}, "exec_lo": {EXEC, 1}, "exec_hi": {EXEC + 1, 1},
	"m0": {M0, 1}, "scc": {SCC, 1}, "src_scc": {SCC, 1},
	"flat_scratch": {FirstSGPR + 102, 2}, "flat_scratch_lo": {FirstSGPR + 102, 1}, "flat_scratch_hi": {FirstSGPR + 103, 1},
	"xnack_mask": {FirstSGPR + 104, 2}, "xnack_mask_lo": {FirstSGPR + 104, 1}, "xnack_mask_hi": {FirstSGPR + 105, 1},
}

func (r Registers) String() string {
	file, first := "v", r.First
	switch {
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

// RegisterSet has a bit for each register.
type RegisterSet [(RegisterCount + 63) / 64]uint64

// Add puts registers in the set.
func (s *RegisterSet) Add(list ...Registers) {
	for _, r := range list {
		for i := r.First; i < r.End(); i++ {
			s[i/64] |= 1 << (i % 64)
		}
	}
}

// Remove takes registers out of the set.
func (s *RegisterSet) Remove(list ...Registers) {
	for _, r := range list {
		for i := r.First; i < r.End(); i++ {
			s[i/64] &^= 1 << (i % 64)
		}
	}
}

// HasAny reports whether any of the registers is in the set.
func (s *RegisterSet) HasAny(list ...Registers) bool {
	for _, r := range list {
		for i := r.First; i < r.End(); i++ {
			if s[i/64]&(1<<(i%64)) != 0 {
				return true
			}
		}
	}
	return false
}

// Join adds another set, and reports whether that added anything.
func (s *RegisterSet) Join(other *RegisterSet) (grew bool) {
	for i, word := range other {
		grew = grew || word&^s[i] != 0
		s[i] |= word
	}
	return grew
}
