package isa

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
