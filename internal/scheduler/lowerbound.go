package scheduler

import (
	"slices"

	"ldsperf/internal/isa"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/timeline"
)

// lowerBound estimates when a partial schedule will finish. It combines four bounds that hold in any order:
// the critical path, and the work that is left for the wave to issue, for the matrix unit and for the LDS.
type lowerBound struct {
	total remainingWork  // before anything is issued
	paths []criticalPath // by op ID
}

// criticalPath is the least number of cycles from an op to the end of the code.
type criticalPath struct {
	fromIssue int
	fromBanks int // counted from when the LDS starts on the op, or 0 if nothing waits for the LDS to finish it
}

// remainingWork is what the bound needs to know of a partial schedule.
type remainingWork struct {
	issueCycles, matrixCycles, ldsCycles int // of the ops that are not yet issued
	earliestEnd                          int // that the critical paths of the issued ops allow
}

// newLowerBound finds the critical paths. The sample, which may be nil, is any schedule of the problem.
func newLowerBound(problem Problem, memoryLatency int, sample *Schedule) *lowerBound {
	ops, chains := problem.Ops(), 0
	for _, op := range ops {
		chains = max(chains, op.Chain+1)
	}
	var (
		b          = &lowerBound{paths: make([]criticalPath, len(ops))}
		consumers  = findConsumers(problem, chains, sample)
		successors []int
		// The paths from each chain's next matrix op and next LDS op, which must wait for the same unit.
		nextMatrix, nextLDS = make([]criticalPath, chains), make([]criticalPath, chains)
	)
	for _, op := range slices.Backward(ops) {
		b.total.add(op, 1)
		issue := issueCycles(op)

		var path criticalPath
		successors = problem.AppendSuccessors(successors[:0], op)
		path.fromIssue = issue
		for _, id := range successors {
			path.fromIssue = max(path.fromIssue, issue+b.paths[id].fromIssue)
		}

		consumed, afterData := len(consumers[op.ID]) > 0, 0
		for _, consumer := range consumers[op.ID] {
			afterData = max(afterData, b.paths[consumer.ID].fromIssue)
		}
		if busy := op.Step.LDS.BusyCycles; busy > 0 {
			if consumed {
				path.fromBanks = busy + ldsmodel.RoundTripCycles + afterData
			}
			if next := nextLDS[op.Chain].fromBanks; next > 0 {
				path.fromBanks = max(path.fromBanks, busy+next)
			}
			path.fromIssue = max(path.fromIssue, issue+path.fromBanks)
			nextLDS[op.Chain] = path
		} else if consumed {
			path.fromIssue = max(path.fromIssue, issue+memoryLatency+afterData)
		}

		if op.Step.MatrixCycles > 0 {
			if next := nextMatrix[op.Chain].fromIssue; next > 0 {
				path.fromIssue = max(path.fromIssue, op.Step.MatrixCycles+next)
			}
			nextMatrix[op.Chain] = path
		}
		b.paths[op.ID] = path
	}
	return b
}

// findConsumers maps the ID of each memory operation to ops that must wait for it to finish in any order.
// Registers and barriers show most of them. The sample adds what tagged barriers and explicit waits turned out to wait for.
func findConsumers(problem Problem, chains int, sample *Schedule) map[int][]*Op {
	var (
		consumers = map[int][]*Op{}
		loadedBy  [isa.RegisterCount]*Op
		lastLDS   = make([]*Op, chains)
	)
	add := func(producer, consumer *Op) {
		if producer == nil || !problem.Precedes(producer, consumer) {
			return
		}
		// Of the consumers in one chain, the first has the longest path, so it stands for those after it.
		if known := consumers[producer.ID]; known == nil || known[len(known)-1].Chain != consumer.Chain {
			consumers[producer.ID] = append(known, consumer)
		}
	}
	for _, op := range problem.Ops() {
		for _, r := range slices.Concat(op.Reads, op.Writes) {
			for _, load := range loadedBy[r.First:r.End()] {
				add(load, op)
			}
		}
		var load *Op
		if op.Step.Raises != 0 {
			load = op
		}
		for _, r := range op.Writes {
			for register := r.First; register < r.End(); register++ {
				loadedBy[register] = load
			}
		}
		if op.Has(isa.LDS) {
			lastLDS[op.Chain] = op
		} else if op.Has(isa.Barrier) && len(op.Buffers) == 0 {
			for _, access := range lastLDS {
				add(access, op)
			}
		}
	}
	if sample != nil {
		for i, op := range sample.Order {
			if producer := sample.Timings[i].WaitsFor; producer >= 0 && !sample.Waits[i].Final().Empty() {
				add(sample.Order[producer], op)
			}
		}
	}
	return consumers
}

func issueCycles(op *Op) int { return op.Step.IssueCycles + timeline.SlotCycles*op.Nops }

// add counts an op's work in, or with a sign of -1 counts it out.
func (w *remainingWork) add(op *Op, sign int) {
	w.issueCycles += sign * issueCycles(op)
	w.matrixCycles += sign * op.Step.MatrixCycles
	w.ldsCycles += sign * op.Step.LDS.BusyCycles
}

// account records that the clock has just issued an op, at the given cycle.
func (b *lowerBound) account(w *remainingWork, clock *timeline.Clock, op *Op, start int) {
	path := b.paths[op.ID]
	w.add(op, -1)
	w.earliestEnd = max(w.earliestEnd, start+path.fromIssue)
	if path.fromBanks > 0 {
		banksStart := clock.LDSFreeAt() - op.Step.LDS.BusyCycles
		w.earliestEnd = max(w.earliestEnd, banksStart+path.fromBanks)
	}
}

// score is lower for a better partial schedule. The tightest of the four bounds weighs
// most. Many schedules tie on that one, so the sum of all four tells them apart.
func (b *lowerBound) score(w *remainingWork, clock *timeline.Clock, frontier []int) int {
	now := clock.Now()
	path := max(w.earliestEnd, now)
	for _, id := range frontier {
		path = max(path, now+b.paths[id].fromIssue)
	}
	issue := now + w.issueCycles
	matrix := clock.MatrixFreeAt() + w.matrixCycles
	lds := clock.LDSFreeAt() + w.ldsCycles
	return 4*max(path, issue, matrix, lds) + path + issue + matrix + lds
}
