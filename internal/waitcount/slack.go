package waitcount

import (
	"fmt"
	"maps"
	"slices"

	"ldsperf/internal/asm"
)

// A wait is too strict if some of what it retires is not used before the next wait that
// would retire it anyway. So the audit follows each retired item until it is used, which
// bounds the count of the last wait that covered it. An item passes from wait to wait, so
// the looser waits that are proposed are safe together as well as one at a time.

// retiree is an item that a wait has retired, and that nothing has used since.
type retiree struct {
	item
	wait  int32
	slack uint8 // the loosest count with which that wait would still retire it
}

// verdict is what is known of one wait instruction.
type verdict struct {
	fence    bool   // it may order memory for others, which registers do not show
	reached  bool   // from the entry
	retires  bool   // something, on some path
	needed   Counts // by queue: the loosest counts that its retirees' users allow
	deferred Counts // by queue: set where a later wait would retire a result in time
	relieves *asm.Instruction
	relieved int32 // the index of that earlier wait, whose work this one could take over
}

// markFences finds the waits next to something that orders memory, and those that the calling convention asks for.
func (a *auditor) markFences() {
	const fences = asm.Barrier | asm.CacheControl | asm.Atomic | asm.Call | asm.Jump | asm.Message
	fenced := false
	for i, in := range slices.Backward(a.code) {
		switch {
		case in.Has(asm.Wait):
			a.waits[int32(i)] = &verdict{fence: fenced}
		case in.Has(fences) || in.Has(asm.LDS) && !in.Has(asm.Load|asm.Store) && a.ops[i].traffic == ldsAccess:
			fenced = true
		case in.Kind == asm.Operation && !in.Has(asm.Nop|asm.SALU):
			fenced = false
		}
	}
	for i := 0; a.options.Function && i < len(a.code) && (a.code[i].Kind != asm.Operation || a.code[i].Has(asm.Wait)); i++ {
		if v := a.waits[int32(i)]; v != nil {
			v.fence = true
		}
	}
}

func (a *auditor) passWait(s *auditState, index int32) {
	v, wait := a.waits[index], Counts(a.code[index].Wait)
	limits := a.byQueue(wait)
	if a.reporting {
		v.reached = a.reached
		for queue := range asm.Counters {
			count, set := limits.Get(queue)
			v.retires = v.retires || set && (int(s.lengths[queue]) > count || queue == asm.XCounter)
		}
	}
	var taken []item
	s.retired = slices.DeleteFunc(s.retired, func(r retiree) bool {
		if !a.proves(&s.Pending, limits, r.item) {
			return false
		}
		if taken = append(taken, r.item); a.reporting && r.wait != index && r.holds == result {
			a.waits[r.wait].deferred.Tighten(a.queues[r.counter], 0)
			v.relieves, v.relieved = a.code[r.wait], r.wait
		}
		return true
	})
	for _, it := range s.items {
		if a.proves(&s.Pending, limits, it) {
			taken = append(taken, it)
		}
	}
	if !v.fence {
		for _, it := range taken {
			a.remember(s, retiree{it, index, uint8(a.covering(&s.Pending, it))})
		}
	}
	a.wait(&s.Pending, wait)
}

// remember adds a retiree, and reports whether it was news.
func (a *auditor) remember(s *auditState, r retiree) bool {
	const most = 256
	i := slices.IndexFunc(s.retired, func(other retiree) bool { return other.wait == r.wait && other.claim == r.claim })
	if i < 0 {
		if len(s.retired) == most {
			a.pin(r)
			return false
		}
		s.retired = append(s.retired, r)
		return true
	}
	known := &s.retired[i]
	news := r.age < known.age || r.slack < known.slack
	known.age, known.slack = min(known.age, r.age), min(known.slack, r.slack)
	return news
}

// pin keeps the retiree's wait strict enough to retire it.
func (a *auditor) pin(r retiree) { a.waits[r.wait].needed.Tighten(a.queues[r.counter], int(r.slack)) }

// useRetired pins the waits that an instruction relies on.
func (a *auditor) useRetired(s *auditState, index int) {
	op := &a.ops[index]
	publishes, leaves := op.Has(asm.Barrier|asm.CacheControl|asm.Atomic|asm.Message), op.Has(asm.Jump) && op.Label == ""
	s.retired = slices.DeleteFunc(s.retired, func(r retiree) bool {
		used := leaves || publishes && r.holds == memoryWrite || a.dependence(r.claim, index) != Never
		if used && a.reporting {
			a.pin(r)
		}
		return used
	})
}

// afterIssue ages the retirees, and records a write to memory, which only a fence depends on.
func (a *auditor) afterIssue(s *auditState, index int) {
	op := &a.ops[index]
	if op.raises == 0 {
		return
	}
	for i := range s.retired {
		if r := &s.retired[i]; !op.unordered && r.age < a.maxima[r.counter]-1 && a.raisesQueue(op, a.queues[r.counter]) {
			r.age++
		}
	}
	if op.Joins(asm.StoreCounter) {
		s.add(item{claim: claim{buffer: AnyBuffer, holds: memoryWrite, counter: asm.StoreCounter, unordered: op.unordered}, producer: int32(index)})
	}
}

func (r *Rules) raisesQueue(op *Op, queue asm.Counter) bool {
	for counter := asm.Counter(0); op.raises>>counter != 0; counter++ {
		if op.raises.Has(counter) && r.queues[counter] == queue {
			return true
		}
	}
	return false
}

// judgeWaits reports the waits that could be looser, or go.
func (a *auditor) judgeWaits() {
	missing, loosened := map[int]bool{}, map[int32]bool{}
	for _, f := range a.findings {
		missing[f.Index] = missing[f.Index] || f.Kind == Missing
	}
	beforeMissing := make([]bool, len(a.code)+1)
	for i, in := range slices.Backward(a.code) {
		beforeMissing[i] = missing[i] || (in.Kind != asm.Operation || in.Has(asm.Wait)) && beforeMissing[i+1]
	}
	indexes := slices.DeleteFunc(slices.Sorted(maps.Keys(a.waits)), func(i int32) bool {
		return a.waits[i].fence || !a.waits[i].reached || beforeMissing[i]
	})
	for _, i := range indexes {
		if looser, found := a.loosest(i); found && a.waits[i].retires {
			message := "a looser wait covers all that is used before the next one"
			if looser.Empty() {
				message = "a later wait covers all that this one retires before any of it is used; delete it"
			}
			a.report(int(i), TooStrict, message, looser)
			loosened[i] = true
		}
	}
	for _, i := range indexes {
		if v := a.waits[i]; !v.retires {
			message := "nothing that this waits for can be pending here; delete it"
			if v.relieves != nil && loosened[v.relieved] {
				message += fmt.Sprintf(", or else loosen the wait on line %d, but not both", v.relieves.Line)
			}
			a.report(int(i), Redundant, message, Counts{})
		}
	}
}

// loosest returns the wait that could replace one, if that is looser. A count that protects
// no register is kept, since it may order stores for a reason that the code does not show.
func (a *auditor) loosest(index int32) (looser Counts, found bool) {
	v, wait := a.waits[index], Counts(a.code[index].Wait)
	limits := a.byQueue(wait)
	for queue := range asm.Counters {
		count, set := limits.Get(queue)
		if !set {
			continue
		}
		if needed, isNeeded := v.needed.Get(queue); isNeeded {
			looser.Tighten(queue, max(count, needed))
			found = found || needed > count
		} else if _, deferred := v.deferred.Get(queue); deferred {
			found = true
		} else {
			looser.Tighten(queue, count)
		}
	}
	return looser, found
}
