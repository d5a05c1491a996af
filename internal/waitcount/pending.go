package waitcount

import (
	"cmp"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// resource is something that a pending operation holds, and that later instructions may have to wait for.
type resource uint8

const (
	nothing     resource = iota
	result               // registers that it will write
	source               // registers that it has yet to read
	ldsAccess            // LDS that other waves must not touch yet
	ldsFill              // LDS that this wave must not touch either, since the traffic bypasses the LDS queue
	ldsSource            // LDS that a copy to memory has yet to read, which this wave may only read
	wholeWave            // no other instruction may issue
	memoryWrite          // memory that a fence publishes; only the audit follows these
	queuePlace           // only its place on the counter, for what drains that; only the audit follows these
)

// claim is one resource that is held until a counter drops. Of the operations with the same claim, only the youngest matters.
type claim struct {
	registers isa.Registers
	buffer    int32 // of the LDS; for a barrier's answer, which barrier it is
	holds     resource
	counter   asm.Counter
	finishes  asm.Counter // for a source, the counter that drops when its instruction has finished
	pipeline  pipeline
	paths     returnPaths
	unordered bool
	// excused says that LLVM takes the claim to have ended. The audit then raises no alarm for it, but its advice does not rely on that.
	excused bool
}

// operation is the youngest pending instruction that has some claim.
type operation struct {
	claim
	age          uint8  // how many younger operations must finish after it
	producer     int32  // its index in the code
	registerHash uint64 // of its registers, or ldsHash; it lets an instruction skip most operations with one test
}

const ldsHash = 1 << 63

// Pending is what may be unfinished at a point in the code. The zero value is nothing.
// It has ages and not queues, so that the states of two paths can be joined.
type Pending struct {
	operations      []operation
	lengths         [asm.Counters]int32 // by queue
	unordered       CounterSet          // the queues that an unordered operation has spoiled
	timesLengthened uint8               // by joins
	expert          bool                // expert scheduling mode may be on
}

// CopyFrom makes p an independent copy, reusing its memory.
func (p *Pending) CopyFrom(other *Pending) {
	spare := p.operations[:0]
	*p = *other
	p.operations = append(spare, other.operations...) //nolint:gocritic // the point is to reuse the spare memory
}

// Length is how many operations may be pending in a counter's queue.
func (r *Rules) Length(p *Pending, counter asm.Counter) int {
	return int(p.lengths[r.queueOf(counter)])
}

// byQueue moves each count to its counter's queue, and drops those that mean no wait.
func (r *Rules) byQueue(wait Counts) (limits Counts) {
	for counter := range asm.Counters {
		if count, set := wait.Get(counter); set && (r.counters[counter].waitsAtMaximum || count < int(r.counters[counter].maximum)) {
			limits.Tighten(r.queueOf(counter), count)
		}
	}
	return limits
}

// proves reports whether a wait, by queue, shows that the operation has finished.
func (r *Rules) proves(p *Pending, limits *Counts, it *operation) bool {
	if queue := r.queueOf(it.counter); limits.names(queue) && limits.count(queue) <= r.loosestCount(p, it) {
		return true
	}
	return it.holds == source && r.releases(p, *limits, *it)
}

// wait drops what a wait proves finished.
func (r *Rules) wait(p *Pending, wait Counts) {
	if wait.Empty() {
		return
	}
	limits := r.byQueue(wait)
	if r.lenient && p.hasMixedTranslations() {
		p.excuseIfEitherKindIsSettled(limits)
	}
	kept := 0
	for i := range p.operations {
		if it := &p.operations[i]; !r.proves(p, &limits, it) {
			p.operations[kept] = *it
			kept++
		}
	}
	p.operations = p.operations[:kept]
	for queue := range asm.Counters {
		if count, set := limits.Get(queue); set && (count == 0 || !p.unordered.Has(queue)) {
			p.lengths[queue] = min(p.lengths[queue], int32(count))
			p.unordered &^= 1 << queue
		}
	}
}

// issue records an instruction, by its index in the code, which only the audit reports.
func (r *Rules) issue(p *Pending, op *Op, index int) {
	if op.Has(isa.EndProgram) {
		*p = Pending{operations: p.operations[:0]}
	}
	if r.gpu.Generation() >= target.GFX12 && op.Kind == asm.Operation {
		p.awaitBarrier(op)
		r.translate(p, op, int32(index))
		r.followExpertMode(p, op, int32(index))
	}
	for counter := range op.raises.All() {
		r.enqueue(p, op, counter, int32(index))
	}
	if op.isGDS {
		r.count(p, asm.ExpCounter, gdsPipeline)
		p.holdSources(op, claim{counter: asm.ExpCounter, pipeline: gdsPipeline}, int32(index), isVectorOrEXEC)
	}
}

// enqueue puts an instruction on one of its counters, with a claim on all that it holds until it finishes.
func (r *Rules) enqueue(p *Pending, op *Op, counter asm.Counter, index int32) {
	rules := &r.counters[counter]
	if op.unordered && rules.spoiledByUnordered {
		p.unordered |= 1 << rules.queue
	}
	isCounted := !op.unordered || rules.spoiledByUnordered
	if isCounted {
		r.count(p, counter, op.pipeline)
	} else {
		r.lengthen(p, counter)
	}
	base := claim{buffer: AnyBuffer, counter: counter, pipeline: op.pipeline, unordered: !isCounted}
	for _, registers := range op.Writes {
		c := base
		c.holds, c.registers = result, registers
		if counter == asm.LoadCounter {
			c.paths = op.paths
		}
		if op.answersInSCC() {
			c.buffer = barrierOf(op)
		}
		p.hold(c, index)
	}
	if op.Has(isa.Export) {
		p.holdSources(op, base, index, isVectorOrEXEC)
	}
	if op.traffic != nothing && (counter == asm.DSCounter || !op.Has(isa.Flat)) {
		c := base
		c.holds = op.traffic
		// An operation that is not counted never grows old, so claims on separate buffers could pile up without end.
		if len(op.Buffers) == 1 && isCounted {
			c.buffer = op.Buffers[0]
		}
		p.hold(c, index)
	}
	if op.Tagged(isa.AlwaysGDS) {
		base.holds, base.unordered = wholeWave, true
		p.hold(base, index)
	}
}

// hold adds a claim of the instruction that is being issued.
func (p *Pending) hold(c claim, index int32) {
	hash := cmp.Or(c.registers.Buckets(), ldsHash)
	if c.holds == wholeWave {
		hash = ^uint64(0)
	}
	p.add(operation{claim: c, producer: index, registerHash: hash})
}

// holdSources makes a claim on each of an instruction's sources that passes a test.
func (p *Pending) holdSources(op *Op, c claim, index int32, isHeld func(isa.Registers) bool) {
	c.holds, c.buffer = source, AnyBuffer
	for _, registers := range op.Reads {
		if isHeld(registers) {
			c.registers = registers
			p.hold(c, index)
		}
	}
}

func isVectorOrEXEC(r isa.Registers) bool { return r.IsVector() || r.First == isa.EXEC }

// barrierOf is the barrier that an instruction names, or AnyBuffer if m0 chooses it.
func barrierOf(op *Op) int32 {
	if len(op.Operands) == 0 || op.Operands[0].Kind != asm.Integer {
		return AnyBuffer
	}
	return int32(uint16(op.Operands[0].Value))
}

// awaitBarrier drops the answer to a signal once the wave has waited at that same barrier.
func (p *Pending) awaitBarrier(op *Op) {
	if op.Op() == isa.BarrierWait && barrierOf(op) != AnyBuffer {
		p.drop(func(it operation) bool { return it.holds == result && it.buffer == barrierOf(op) })
	}
}

func (p *Pending) drop(finished func(operation) bool) {
	p.operations = slices.DeleteFunc(p.operations, finished)
}

// count adds an operation to a counter, behind the others of its pipeline.
func (r *Rules) count(p *Pending, counter asm.Counter, pipeline pipeline) {
	r.lengthen(p, counter)
	r.age(p, r.queueOf(counter), pipeline)
}

func (r *Rules) lengthen(p *Pending, counter asm.Counter) {
	rules := &r.counters[counter]
	p.lengths[rules.queue]++
	if rules.saturates {
		p.lengths[rules.queue] = min(p.lengths[rules.queue], int32(rules.maximum))
	}
}

// age makes a pipeline's operations one older. One that reaches the counter's maximum has finished, if a full
// counter blocks issue. Otherwise it comes to stand for any buffer, which bounds how many claims there are.
func (r *Rules) age(p *Pending, queue asm.Counter, pipeline pipeline) {
	rules, kept := &r.counters[queue], 0
	var merged []operation
	for i := range p.operations {
		it := &p.operations[i]
		if it.pipeline == pipeline && r.queueOf(it.counter) == queue && !it.unordered && it.age < rules.maximum {
			it.age++
			if it.age == rules.maximum && rules.finishesWhenFull {
				continue
			}
			if it.age == rules.maximum && it.buffer != AnyBuffer && it.holds != result {
				it.buffer = AnyBuffer
				merged = append(merged, *it)
				continue
			}
		}
		if kept != i {
			p.operations[kept] = *it
		}
		kept++
	}
	p.operations = p.operations[:kept]
	for _, it := range merged {
		p.add(it)
	}
}

func (p *Pending) find(c claim) int {
	for i := range p.operations {
		if p.operations[i].claim == c {
			return i
		}
	}
	return -1
}

// add keeps the younger of two operations with one claim, and reports whether that is the new one.
func (p *Pending) add(it operation) bool {
	i := p.find(it.claim)
	switch {
	case i < 0:
		p.operations = append(p.operations, it)
	case it.age < p.operations[i].age:
		p.operations[i] = it
	default:
		return false
	}
	return true
}

// Join adds what may be pending on another path, and reports whether that was anything new.
func (p *Pending) Join(other *Pending) (grew bool) {
	for _, it := range other.operations {
		grew = p.add(it) || grew
	}
	// A loop that never waits would lengthen a queue by a little on every pass, so after a few it goes straight to the limit.
	const widenAfter, endless = 8, 64
	lengthened := false
	for queue, length := range other.lengths {
		if min(length, endless) > p.lengths[queue] {
			p.lengths[queue], lengthened = min(length, endless), true
			if p.timesLengthened == widenAfter {
				p.lengths[queue] = endless
			}
		}
	}
	if lengthened {
		p.timesLengthened = min(p.timesLengthened+1, widenAfter)
	}
	grew = grew || lengthened || other.unordered&^p.unordered != 0
	grew = grew || other.expert && !p.expert
	p.unordered |= other.unordered
	p.expert = p.expert || other.expert
	return grew
}

// Equal reports whether the two states have the same future.
func (p *Pending) Equal(other *Pending) bool {
	differs := func(it operation) bool {
		i := other.find(it.claim)
		return i < 0 || other.operations[i].age != it.age
	}
	return p.lengths == other.lengths && p.unordered == other.unordered &&
		len(p.operations) == len(other.operations) && !slices.ContainsFunc(p.operations, differs)
}
