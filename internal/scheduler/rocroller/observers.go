package scheduler

import (
	"cmp"
	"fmt"

	"ldsperf/internal/asm"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// observers are rocRoller's estimate of stalls, in issue slots. Each has a clock of its own.
// They steer the choice of an order, and have no say in the timeline.
type observers struct {
	*Program
	guards
	vmem, ds           queueObserver
	lds                ldsmodel.Queues
	mfmaBusy, wmmaBusy int
}

// queueShapes are the latency and depth of the vector memory queue, and of the LDS queue.
type queueShapes struct{ vmem, ds queueShape }

type queueShape struct{ latency, depth int }

var (
	usualQueues = queueShapes{queueShape{75, 4}, queueShape{20, 4}}
	tunedQueues = [target.Families]queueShapes{target.CDNA4: {queueShape{480, 3}, queueShape{95, 3}}}
)

func (p *Program) newObservers() *observers {
	shapes := cmp.Or(tunedQueues[p.GPU.Family()], usualQueues)
	return &observers{
		Program: p,
		vmem:    queueObserver{queueShape: shapes.vmem, name: "VMEM", own: vmem, counters: [2]asm.Counter{asm.LoadCounter, asm.StoreCounter}},
		ds:      queueObserver{queueShape: shapes.ds, name: "DS", own: lds, counters: [2]asm.Counter{asm.DSCounter, asm.DSCounter}},
	}
}

// status is what the observers expect of an entry, were it issued now.
type status struct {
	padding
	stall, additional int
}

func (o *observers) peek(e *entry) status {
	s := status{padding: o.paddingFor(o.Program, e), stall: o.vmem.stall(e)}
	if e.Has(asm.MFMA) {
		s.stall = o.mfmaBusy
	} else if e.Has(asm.WMMA) {
		s.stall = o.wmmaBusy
	}
	if o.DSObserver == Queue {
		s.stall = max(s.stall, o.ds.stall(e))
		return s
	}
	if e.estimate != (ldsmodel.Request{}) {
		command, data := o.lds.Stalls(e.estimate)
		s.stall, s.additional = max(command, data)/timeline.SlotCycles, e.estimate.IssueCycles/timeline.SlotCycles-1
	}
	if outstanding, waits := s.Asked.Get(asm.DSCounter); waits {
		s.stall = max(s.stall, o.lds.WaitStall(outstanding)/timeline.SlotCycles)
	}
	return s
}

func (o *observers) observe(e *entry, s status) {
	count := e.Nops + s.nops + min(s.waitLines, 1)
	if e.hasOpcode() {
		count++
	}
	total := count + s.stall + s.additional

	o.vmem.observe(e, s.Final(), count, s.stall)
	if o.DSObserver == Queue {
		o.ds.observe(e, s.Final(), count, s.stall)
	} else if o.lds.Advance(timeline.SlotCycles * total); e.estimate != (ldsmodel.Request{}) {
		o.lds.Push(e.estimate)
	}
	o.mfmaBusy, o.wmmaBusy = max(o.mfmaBusy-total, 0), max(o.wmmaBusy-count, 0)
	if e.Has(asm.MFMA) {
		o.mfmaBusy = e.passes
	} else if e.Has(asm.WMMA) {
		o.wmmaBusy = e.passes
	}
	o.pass(o.Program, e, s.padding)
}

// explain observes an entry, and says what the observers made of it.
func (o *observers) explain(e *entry, s status) (notes []string) {
	var own *queueObserver
	if e.class&vmem != 0 {
		own = &o.vmem
	} else if e.class&lds != 0 && o.DSObserver == Queue {
		own = &o.ds
	}
	if own != nil && own.stall(e) > 0 {
		notes = append(notes, fmt.Sprintf("%s queue full, stall %d, CBNW: %d, Inc: %d", own.name, own.stall(e), own.complete, len(own.ends)-own.complete))
	} else if s.stall > 0 {
		notes = append(notes, fmt.Sprintf("stall %d", s.stall))
	}
	o.observe(e, s)
	if own != nil {
		notes = append(notes, fmt.Sprintf("%s completes at %d, current %d", own.name, own.ends[len(own.ends)-1], own.clock))
	}
	return notes
}

// queueObserver takes one class of memory instruction to have a fixed latency, and room for so many in flight.
type queueObserver struct {
	queueShape
	name     string
	own      class
	counters [2]asm.Counter // that it watches

	clock    int
	ends     []int // of those not yet waited for, oldest first
	complete int   // how many of them have left the queue
}

func (q *queueObserver) full() bool { return len(q.ends)-q.complete >= q.depth }

func (q *queueObserver) stall(e *entry) int {
	if e.class&q.own == 0 || !q.full() {
		return 0
	}
	return max(q.ends[q.complete]-q.clock, 0)
}

func (q *queueObserver) observe(e *entry, wait waitcount.Counts, count, stall int) {
	if outstanding, waits := wait.Least(q.counters[0], q.counters[1]); waits && len(q.ends) > outstanding {
		retired := len(q.ends) - outstanding
		q.clock = max(q.clock, q.ends[retired-1])
		q.ends, q.complete = q.ends[retired:], max(q.complete-retired, 0)
	}
	if e.class&q.own != 0 {
		for ; q.full(); q.complete++ {
			q.clock = max(q.clock, q.ends[q.complete])
		}
		q.clock += count
		q.ends = append(q.ends, q.clock+q.latency)
		return
	}
	q.clock += count + stall
	for q.complete < len(q.ends) && q.ends[q.complete] <= q.clock {
		q.complete++
	}
}
