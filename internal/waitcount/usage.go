package waitcount

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// This file finds out what each wait is needed for.
//
// The audit follows every operation that a wait completes until some instruction uses it. If it comes first
// to another wait that would have completed it too, that wait takes it over. So each use sets a requirement on
// exactly one wait of its path, the last that covers it, and code whose waits all meet their requirements is safe.

// completed is an operation that a wait has completed, and that nothing has used since.
type completed struct {
	operation
	wait  int32 // the index of the last wait that covers it
	count uint8 // the loosest count with which that wait would still cover it
}

// waitUsage is what is known of one wait instruction.
type waitUsage struct {
	reachable bool
	effective bool   // on some path, more is pending than it allows
	required  Counts // by queue: the loosest counts that the later uses allow
	// takenOver has the queues in which a later wait covers one of this one's results before that is used.
	takenOver CounterSet
	// takesOver says that this wait covers a result that an earlier one completed.
	takesOver bool
}

// isUseless reports whether a wait does nothing, whichever other waits are loosened.
func (u *waitUsage) isUseless() bool { return !u.effective && !u.takesOver && u.required.Empty() }

func (a *auditPass) usageOf(wait int32) *waitUsage {
	if a.usage[wait] == nil {
		a.usage[wait] = &waitUsage{}
	}
	return a.usage[wait]
}

// markFences finds the waits just before something that orders memory, and those that the calling convention asks for.
func (a *auditor) markFences() {
	const ordersMemory = isa.Barrier | isa.CacheControl | isa.Atomic | isa.Call | isa.Jump | isa.Message
	code := a.flow.Code
	a.fences = make([]bool, len(code))
	beforeFence := false
	for i, in := range slices.Backward(code) {
		switch {
		case in.Has(isa.Wait):
			// LLVM also drains xcnt before a volatile access, which must not be replayed and looks like any other.
			onlyXcnt := Counts(in.Wait) == Counts(in.Wait).only(1<<asm.XCounter) && in.Wait[asm.XCounter] != 0
			a.fences[i] = beforeFence || a.options.IsRelied != nil && a.options.IsRelied(i) || onlyXcnt || a.usesExpert
		case in.Has(ordersMemory) || in.Has(isa.LDS) && !in.Has(isa.Load|isa.Store) && a.ops[i].traffic == ldsAccess:
			beforeFence = true
		case in.Kind == asm.Operation && !in.Has(isa.Nop|isa.SALU):
			beforeFence = false
		}
	}
	if !a.options.Function {
		return
	}
	for i, in := range code {
		if in.Kind == asm.Operation && !in.Has(isa.Wait) {
			break
		}
		a.fences[i] = true
	}
}

func (a *auditPass) passWait(s *auditState, index int32) {
	wait, isReplaced := a.replaced[index]
	if !isReplaced {
		wait = Counts(a.flow.Code[index].Wait)
	}
	if a.flow.Code[index].Op() == isa.WaitIdle {
		wait.Tighten(asm.VALUResultCounter, 0)
	}
	limits := a.byQueue(wait)
	if a.recording {
		usage := a.usageOf(index)
		usage.reachable = a.reachable
		for queue := range asm.Counters {
			count, set := limits.Get(queue)
			usage.effective = usage.effective || set && (int(s.lengths[queue]) > count || queue == asm.XCounter)
		}
		usage.effective = usage.effective || slices.ContainsFunc(s.operations, func(it operation) bool { return a.proves(&s.Pending, &limits, &it) })
	}
	if a.replaced == nil { // a pass over replaced waits asks only which of them are effective
		a.takeOver(s, index, limits)
	}
	a.wait(&s.Pending, wait)
}

// takeOver makes a wait the last that covers the operations that it completes, or would complete if they were still pending.
func (a *auditPass) takeOver(s *auditState, index int32, limits Counts) {
	isFence := a.fences[index] // a fence is never changed, so what it covers needs no following
	// Those that come from one wait differ from each other already, so only the rest need to be compared with them.
	var others []completed
	kept, firstWait := s.completed[:0], int32(-1)
	for _, c := range s.completed {
		if !a.proves(&s.Pending, &limits, &c.operation) {
			kept = append(kept, c)
			continue
		}
		if a.recording && c.wait != index && c.holds == result {
			a.usageOf(c.wait).takenOver |= 1 << a.queueOf(c.counter)
			a.usageOf(index).takesOver = true
		}
		if firstWait < 0 {
			firstWait = c.wait
		}
		isDistinct := c.wait == firstWait
		// As when it is pending, a copy that has grown old comes to stand for any buffer, which bounds how many are followed.
		if c.holds != result && c.buffer != AnyBuffer && c.age >= a.counters[c.counter].maximum-1 {
			c.buffer, isDistinct = AnyBuffer, false
		}
		c.wait, c.count = index, uint8(a.loosestCount(&s.Pending, &c.operation))
		switch {
		case isFence:
		case isDistinct:
			kept = append(kept, c)
		default:
			others = append(others, c)
		}
	}
	s.completed = kept
	for _, c := range others {
		a.follow(s, c)
	}
	for _, it := range s.operations {
		if !isFence && a.proves(&s.Pending, &limits, &it) {
			a.follow(s, completed{operation: it, wait: index, count: uint8(a.loosestCount(&s.Pending, &it))})
		}
	}
}

// follow adds a completed operation to a state, and reports whether that changed the state.
func (a *auditPass) follow(s *auditState, c completed) bool {
	const mostFollowed = 256
	i := slices.IndexFunc(s.completed, func(other completed) bool { return other.wait == c.wait && other.claim == c.claim })
	switch {
	case i >= 0:
		known := &s.completed[i]
		changed := c.age < known.age || c.count < known.count
		known.age, known.count = min(known.age, c.age), min(known.count, c.count)
		return changed
	case len(s.completed) == mostFollowed:
		a.require(c) // what cannot be followed is taken to be used
		return false
	}
	s.completed = append(s.completed, c)
	return true
}

// require records that an operation's wait must stay strict enough to cover it.
func (a *auditPass) require(c completed) {
	a.usageOf(c.wait).required.Tighten(a.queueOf(c.counter), int(c.count))
}

// useCompleted records the requirements of the instruction at an index. One that leaves for unseen code may use anything.
func (a *auditPass) useCompleted(s *auditState, index int, leaves bool) {
	op := &a.ops[index]
	publishes := op.Has(isa.Barrier|isa.CacheControl|isa.Message) || op.Has(isa.Atomic) && !op.Has(isa.LDS)
	s.completed = slices.DeleteFunc(s.completed, func(c completed) bool {
		used := leaves || publishes && (c.holds == memoryWrite || c.holds == ldsSource) || c.registerHash&op.waitsForHash != 0 && a.dependence(c.claim, index) != Never
		if used && a.recording {
			a.require(c)
		}
		return used || c.endedBy(op)
	})
}

// afterIssue ages the completed operations, and records a write to memory, which only a fence depends on.
func (a *auditPass) afterIssue(s *auditState, index int) {
	op := &a.ops[index]
	if op.raises == 0 {
		return
	}
	queues := a.queuesOf(op)
	for i := range s.completed {
		c := &s.completed[i]
		if !op.unordered && c.pipeline == op.pipeline && c.age < a.counters[c.counter].maximum-1 && queues.Has(a.queueOf(c.counter)) {
			c.age++
		}
	}
	for counter := range (op.raises & a.drained).All() {
		s.hold(claim{buffer: AnyBuffer, holds: queuePlace, counter: counter, unordered: true}, int32(index))
	}
	if op.Joins(asm.StoreCounter) {
		write := claim{buffer: AnyBuffer, holds: memoryWrite, counter: asm.StoreCounter, unordered: op.unordered}
		s.add(operation{claim: write, producer: int32(index)})
	}
}

// queuesOf lists the queues that an instruction joins.
func (r *Rules) queuesOf(op *Op) (queues CounterSet) {
	for counter := range op.raises.All() {
		queues |= 1 << r.queueOf(counter)
	}
	if op.translatesAddress() {
		queues |= 1 << asm.XCounter
	}
	return queues
}
