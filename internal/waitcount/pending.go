package waitcount

import (
	"cmp"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
)

// holding is what a pending operation keeps others from.
type holding uint8

const (
	nothing     holding = iota
	result              // registers that it will write
	source              // registers that it has yet to read
	ldsAccess           // LDS that other waves must not touch yet
	ldsFill             // LDS that this wave must not touch either, since the traffic bypasses the LDS queue
	memoryWrite         // memory that a fence publishes; only the audit follows these
)

// claim is one thing that pending operations hold, on one counter.
type claim struct {
	registers asm.Registers
	buffer    int32
	holds     holding
	counter   asm.Counter
	unordered bool
}

// item is the newest operation that has a claim.
type item struct {
	claim
	age      uint8  // how many younger operations must finish after it
	producer int32  // its index in the code
	buckets  uint64 // of its registers, or ldsBucket: a quick way past most items
}

const ldsBucket = 1 << 63

// Pending is what may be unfinished at a point in the code. The zero value is nothing.
// It has ages and not queues, so that the states of two paths can be joined.
type Pending struct {
	items     []item
	lengths   [asm.Counters]int32 // by queue
	unordered CounterSet          // rocRoller's flags: one unordered operation spoils its whole queue
	growths   uint8               // of lengths, by joins
}

// CopyFrom makes p an independent copy, reusing its memory.
func (p *Pending) CopyFrom(other *Pending) {
	p.items = append(p.items[:0], other.items...)
	p.lengths, p.unordered, p.growths = other.lengths, other.unordered, other.growths
}

// Length is how many operations may be pending in a counter's queue.
func (r *Rules) Length(p *Pending, counter asm.Counter) int { return int(p.lengths[r.queues[counter]]) }

// byQueue moves each count to its counter's queue, and drops those that mean no wait.
func (r *Rules) byQueue(wait Counts) (limits Counts) {
	for counter := range asm.Counters {
		if count, set := wait.Get(counter); set && (r.blocked || count < int(r.maxima[counter])) {
			limits.Tighten(r.queues[counter], count)
		}
	}
	return limits
}

// proves reports whether a wait, by queue, shows that the item has finished.
func (r *Rules) proves(p *Pending, limits Counts, it item) bool {
	count, set := limits.Get(r.queues[it.counter])
	return set && count <= r.covering(p, it)
}

// wait drops what a wait proves finished.
func (r *Rules) wait(p *Pending, wait Counts) {
	if wait.Empty() {
		return
	}
	limits := r.byQueue(wait)
	p.items = slices.DeleteFunc(p.items, func(it item) bool { return r.proves(p, limits, it) })
	for queue := range asm.Counters {
		if count, set := limits.Get(queue); set && (count == 0 || !p.unordered.Has(queue)) {
			p.lengths[queue] = min(p.lengths[queue], int32(count))
			p.unordered &^= 1 << queue
		}
	}
}

// issue records an instruction, by its index in the code, which only the audit reports.
func (r *Rules) issue(p *Pending, op *Op, index int) {
	if op.Has(asm.EndProgram) {
		*p = Pending{items: p.items[:0]}
	}
	for counter := asm.Counter(0); op.raises>>counter != 0; counter++ {
		if op.raises.Has(counter) {
			r.join(p, op, counter, int32(index))
		}
	}
}

func (r *Rules) join(p *Pending, op *Op, counter asm.Counter, index int32) {
	queue := r.queues[counter]
	if p.lengths[queue]++; r.model == target.Hardware {
		p.lengths[queue] = min(p.lengths[queue], int32(r.maxima[counter]))
	} else if op.unordered {
		p.unordered |= 1 << queue
	}
	if r.ages(op) {
		r.age(p, queue)
	}
	hold := func(holds holding, registers asm.Registers, buffer int32) {
		p.add(item{claim: claim{registers, buffer, holds, counter, op.unordered && r.model == target.Hardware}, producer: index, buckets: cmp.Or(registers.Buckets(), ldsBucket)})
	}
	for _, registers := range op.Writes {
		hold(result, registers, AnyBuffer)
	}
	if op.Has(asm.Export) {
		for _, registers := range op.Reads {
			if registers.IsVector() {
				hold(source, registers, AnyBuffer)
			}
		}
	}
	if op.traffic != nothing && (counter == asm.DSCounter || !op.Has(asm.Flat)) {
		buffer := int32(AnyBuffer)
		if len(op.Buffers) == 1 && r.ages(op) { // what never ages could pile up without end
			buffer = op.Buffers[0]
		}
		hold(op.traffic, asm.Registers{}, buffer)
	}
}

// ages reports whether an operation counts as one more after the older ones of its queue.
func (r *Rules) ages(op *Op) bool { return !op.unordered || r.model == target.RocRoller }

// age makes a queue's items one older. Those as old as the counter is long have finished
// where issue blocks; elsewhere they give up their buffers, which bounds how many there are.
func (r *Rules) age(p *Pending, queue asm.Counter) {
	most, kept := r.maxima[queue], p.items[:0]
	var merged []item
	for _, it := range p.items {
		if r.queues[it.counter] == queue && !it.unordered && it.age < most {
			if it.age++; it.age == most && r.blocked && r.model == target.Hardware {
				continue
			}
			if it.age == most && it.buffer != AnyBuffer {
				it.buffer = AnyBuffer
				merged = append(merged, it)
				continue
			}
		}
		kept = append(kept, it)
	}
	p.items = kept
	for _, it := range merged {
		p.add(it)
	}
}

func (p *Pending) find(c claim) int {
	for i := range p.items {
		if p.items[i].claim == c {
			return i
		}
	}
	return -1
}

// add keeps the younger of two items with one claim, and reports whether that is the new one.
func (p *Pending) add(it item) bool {
	i := p.find(it.claim)
	switch {
	case i < 0:
		p.items = append(p.items, it)
	case it.age < p.items[i].age:
		p.items[i] = it
	default:
		return false
	}
	return true
}

// Join adds what may be pending on another path, and reports whether that was anything new.
func (p *Pending) Join(other *Pending) (grew bool) {
	for _, it := range other.items {
		grew = p.add(it) || grew
	}
	// A loop that never waits would lengthen a queue by a little on every pass.
	const patience, endless = 8, 64
	lengthened := false
	for queue, length := range other.lengths {
		if min(length, endless) > p.lengths[queue] {
			if p.lengths[queue], lengthened = min(length, endless), true; p.growths == patience {
				p.lengths[queue] = endless
			}
		}
	}
	if lengthened {
		p.growths = min(p.growths+1, patience)
	}
	grew = grew || lengthened || other.unordered&^p.unordered != 0
	p.unordered |= other.unordered
	return grew
}

// Equal reports whether the two states have the same future.
func (p *Pending) Equal(other *Pending) bool {
	differs := func(it item) bool {
		i := other.find(it.claim)
		return i < 0 || other.items[i].age != it.age
	}
	return p.lengths == other.lengths && p.unordered == other.unordered &&
		len(p.items) == len(other.items) && !slices.ContainsFunc(p.items, differs)
}
