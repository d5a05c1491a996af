package lanes

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"ldsperf/internal/ldsmodel"
)

// Event is one wave's execution of a site, on a path. Executions in which no lane is active give none.
type Event struct {
	Site  *Site
	Index int // of the instruction in the kernel's code
	Visit int // in the wave's Visits, which give the iteration and the weight
	Epoch int // how many barriers the wave has arrived at
	// Status is how far the addresses can be trusted, and the path that leads to them. An unknown event has no addresses.
	Status Status
	// AfterGuess says that the wave has passed a branch whose way was not known.
	AfterGuess bool
	// MayBeMerged says that it is the first copy of an access in an unrolled loop, to which the compiler may have joined later ones.
	MayBeMerged bool

	pattern *pattern
	base    uint32 // the first active lane's address
}

// pattern is the addresses of an execution's lanes, from that of the first active one.
// Most executions differ from an earlier one only by a constant, and share its pattern.
type pattern struct {
	patternKey
	number   int
	low      int32 // the least of the distances
	high     int32
	distinct []int32 // in order
}

type patternKey struct {
	distances [width]int32 // 0 in the lanes that are not active
	active    uint64
}

// patterns keeps one copy of each pattern of a kernel.
type patterns struct {
	all map[patternKey]*pattern
	// recent saves most look-ups, since a register is used by many instructions before it changes.
	recent [16]recentPattern
	next   int
}

type recentPattern struct {
	each    *[width]uint32
	pattern *pattern
}

func (p *patterns) of(address value, active uint64) (_ *pattern, base uint32) {
	base = address.at(bits.TrailingZeros64(active))
	for _, r := range p.recent {
		if r.each == address.each && r.pattern != nil && r.pattern.active == active {
			return r.pattern, base
		}
	}
	key := patternKey{active: active}
	for lanes := active; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		key.distances[lane] = int32(address.at(lane) - base)
	}
	found := p.all[key]
	if found == nil {
		found = &pattern{patternKey: key, number: len(p.all)}
		found.distinct = slices.Compact(slices.Sorted(slices.Values(key.distances[:])))
		found.low, found.high = found.distinct[0], found.distinct[len(found.distinct)-1]
		p.all[key] = found
	}
	p.recent[p.next%len(p.recent)] = recentPattern{address.each, found}
	p.next++
	return found, base
}

func (e *Event) doubt() {
	if e.Status == Known {
		e.Status = Assumed
	}
}

// Key is the same for those events of a site that have the same addresses and status.
func (e *Event) Key() int {
	switch e.Status {
	case Unknown:
		return -1
	case Assumed:
		return 1<<62 | e.pattern.number<<32 | int(e.base)
	}
	return e.pattern.number<<32 | int(e.base)
}

// CostKey is the same for those events of one opcode and offsets that cost the same, in an LDS of the given size.
// Adding a multiple of the widest access to every address only turns the banks round.
func (e *Event) CostKey(ldsBytes int) int {
	const widest = 16
	if _, end := e.Extent(); end > ldsBytes {
		return 1<<62 | e.Key()
	}
	return e.pattern.number<<32 | int(e.base%widest)
}

// Extent is a range that holds every byte of the event.
func (e *Event) Extent() (first, end int) {
	first, last := int(e.base)+int(e.pattern.low), int(e.base)+int(e.pattern.high)
	if first < 0 || last > math.MaxUint32 { // some addresses wrap round
		first, last = 0, math.MaxUint32
	}
	return first, last + int(max(e.Site.offsets[0], e.Site.offsets[1])) + e.Site.bytes
}

// SureEnd is the end of what the event is known to touch, or 0.
func (e *Event) SureEnd() int {
	if e.Status != Known {
		return 0
	}
	_, end := e.Extent()
	if e.MayBeMerged { // Only each lane's first byte must be the first iteration's.
		return end - int(max(e.Site.offsets[0], e.Site.offsets[1])) - e.Site.bytes + 1
	}
	return end
}

// MayBeLaterCopy reports whether one of the event's bytes may belong to a later iteration of the source's loop, which need not run.
func (e *Event) MayBeLaterCopy(byteAddress int) bool {
	if !e.MayBeMerged {
		return false
	}
	const firstElement = 4 // bytes, or part of them
	distance := int32(uint32(byteAddress) - e.base)
	after, _ := slices.BinarySearch(e.pattern.distinct, distance+1)
	return after == 0 || distance-e.pattern.distinct[after-1] >= firstElement
}

// Spans gives the first byte and the end of each of the event's accesses. Lanes with one address count once.
func (e *Event) Spans() iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		other := int(max(e.Site.offsets[0], e.Site.offsets[1]))
		for _, distance := range e.pattern.distinct {
			first := int(e.base + uint32(distance))
			if !yield(first, first+e.Site.bytes) || other != 0 && !yield(first+other, first+other+e.Site.bytes) {
				return
			}
		}
	}
}

// Access returns what the wave accesses, with an address for each lane. The addresses are appended to the buffer.
func (e *Event) Access(buffer []int64) ldsmodel.Access {
	for lane := range e.Site.waveSize {
		address := ldsmodel.Inactive
		if e.pattern.active>>lane&1 != 0 {
			address = int64(e.base + uint32(e.pattern.distances[lane]))
		}
		buffer = append(buffer, address)
	}
	return ldsmodel.Access{Opcode: e.Site.Opcode, Addresses: buffer, Offsets: e.Site.offsets}
}
