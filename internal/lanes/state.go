package lanes

import (
	"slices"

	"ldsperf/internal/isa"
)

// Spill slots are numbered after the registers.
const (
	pageSize   = 16
	firstSlot  = (isa.RegisterCount + pageSize - 1) / pageSize * pageSize
	spillSlots = 4096
)

// page is some registers. States share it until one of them writes.
type page struct {
	values [pageSize]value
	owner  *owner
}

type owner struct{ _ byte } // of non-zero size, so that each has its own address

var unsetPage = func() *page {
	p := &page{}
	for i := range p.values {
		p.values[i] = unset
	}
	return p
}()

// state is what one wave holds at a point in the code, on any of the paths that lead there.
type state struct {
	pages  []*page
	owner  *owner
	parked []parking // never changed in place
	passed blockSet  // the blocks that have run on every path
	work   *int
}

type blockSet []uint64

func newBlockSet(blocks int) blockSet { return make(blockSet, (blocks+63)/64) }

func (s blockSet) has(block int) bool { return s[block/64]>>(block%64)&1 != 0 }
func (s blockSet) add(block int)      { s[block/64] |= 1 << (block % 64) }

func newState(blocks int, work *int) *state {
	return &state{pages: slices.Repeat([]*page{unsetPage}, firstSlot/pageSize), owner: &owner{}, passed: newBlockSet(blocks), work: work}
}

func (s *state) page(index int) *page {
	if index < len(s.pages) {
		return s.pages[index]
	}
	return unsetPage
}

func (s *state) get(register int) value { return *s.held(register) }

// held is get without the copy, for reading until the next write.
func (s *state) held(register int) *value {
	return &s.page(int(uint(register) / pageSize)).values[uint(register)%pageSize]
}

func (s *state) put(register int, v value) {
	index := register / pageSize
	for len(s.pages) <= index {
		s.pages = append(s.pages, unsetPage)
	}
	if s.pages[index].owner != s.owner {
		s.pages[index] = &page{s.pages[index].values, s.owner}
		*s.work += pageSize
	}
	s.pages[index].values[register%pageSize] = v
}

// set is put for an instruction's result.
func (s *state) set(register int, v value) {
	s.put(register, v)
	if s.parked != nil {
		s.dropParked(register)
	}
}

// forget makes every register from first to end unknown.
func (s *state) forget(first, end int, why cause) {
	for register := first; register < end; register++ {
		s.set(register, unknown(why))
	}
	*s.work += (end - first) / 4
}

func (s *state) forgetSpills(why cause) { s.forget(firstSlot, len(s.pages)*pageSize, why) }

// fork returns an independent copy. Both give up the pages that they share, so that the first to write copies one.
func (s *state) fork() *state {
	s.owner = &owner{}
	*s.work += (len(s.pages) + len(s.passed)) / 8
	return &state{pages: slices.Clone(s.pages), owner: &owner{}, parked: s.parked, passed: slices.Clone(s.passed), work: s.work}
}

// join makes the state stand for another's paths too, and reports whether that changed it.
// If it widens, a register that changes becomes wholly uncertain.
func (s *state) join(other *state, why cause, widens bool) (changed bool) {
	changed = s.joinParked(other)
	for index := range max(len(s.pages), len(other.pages)) {
		theirs := other.page(index)
		if s.page(index) == theirs {
			continue
		}
		*s.work += pageSize
		for i := range theirs.values {
			if ours := &s.page(index).values[i]; *ours != theirs.values[i] {
				if joined := joinValues(*ours, theirs.values[i], why); joined != *ours {
					if widens && joined.lanes != 0 {
						joined.bits, joined.lanes, joined.lost = allBits, allLanes, everyLaneIf(joined.lost != 0)
					}
					s.put(index*pageSize+i, joined)
					changed = true
				}
			}
		}
	}
	for i, word := range other.passed {
		changed = changed || s.passed[i]&^word != 0
		s.passed[i] &= word
	}
	return changed
}
