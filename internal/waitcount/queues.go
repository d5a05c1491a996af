package waitcount

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// Queues follow the counters along one path. Pending, which stands for many paths, keeps only the youngest
// execution of an instruction; these tell every execution apart, as a loop whose buffers take turns requires.
type Queues struct {
	rules    *Rules
	Issued   Progress
	finished Progress
	drains   Progress // how many waits for 0 each queue has had
}

// Streams is the number of sequences in which operations finish: one for each queue, and two for the copies out of the LDS.
const Streams = int(asm.Counters) + 2

// Progress counts, by stream, the operations that finish in order.
type Progress [Streams]int32

// storeStreams is 0 for a counter that has no stream of stores.
var storeStreams = [asm.Counters]int{asm.AsyncCounter: Streams - 2, asm.TensorCounter: Streams - 1}

// Ticket is one execution's place in its stream.
type Ticket struct {
	Stream    int
	Unordered bool // only a wait for 0 proves that it has finished
	counter   asm.Counter
	number    int32 // in its stream; or if it is unordered, that of the next drain
}

// NewQueues returns empty queues.
func (r *Rules) NewQueues() *Queues { return &Queues{rules: r} }

// BypassesLDSQueue reports whether the wave's own later LDS accesses can overtake the instruction.
func (op *Op) BypassesLDSQueue() bool { return op.traffic == ldsFill || op.traffic == ldsSource }

// Issue records an execution. Its ticket is for the counter that covers its LDS traffic, if it has any.
func (q *Queues) Issue(op *Op) (ticket Ticket) {
	for counter := range op.raises.All() {
		rules := &q.rules.counters[counter]
		t := Ticket{Stream: int(rules.queue), counter: counter, Unordered: op.unordered || op.pipeline > storePipeline}
		if op.pipeline == storePipeline {
			t.Stream = storeStreams[counter]
		}
		t.number = q.drains[t.Stream] + 1
		if !t.Unordered {
			q.Issued[t.Stream]++
			t.number = q.Issued[t.Stream]
		}
		if rules.finishesWhenFull {
			q.finished[t.Stream] = max(q.finished[t.Stream], q.Issued[t.Stream]-int32(rules.maximum))
		}
		if counter == asm.DSCounter || !op.Has(isa.Flat) {
			ticket = t
		}
	}
	return ticket
}

// Wait passes a wait.
func (q *Queues) Wait(wait Counts) {
	limits := q.rules.byQueue(wait)
	for queue := range asm.Counters {
		if count, set := limits.Get(queue); set {
			q.limit(int(queue), count)
			if stream := storeStreams[queue]; stream != 0 {
				q.limit(stream, count)
			}
		}
	}
}

func (q *Queues) limit(stream, count int) {
	q.finished[stream] = max(q.finished[stream], q.Issued[stream]-int32(count))
	if count == 0 {
		q.drains[stream]++
	}
}

// Drain takes everything to have finished.
func (q *Queues) Drain() {
	for stream := range Streams {
		q.limit(stream, 0)
	}
}

// HasFinished reports whether the waits so far prove that an execution has finished.
func (q *Queues) HasFinished(t Ticket) bool {
	if t.Unordered {
		return q.drains[t.Stream] >= t.number
	}
	return q.finished[t.Stream] >= t.number
}

// WaitFor is the loosest wait that proves an execution finished, at a point where so much has been issued.
func (r *Rules) WaitFor(t Ticket, issued *Progress) (wait Counts) {
	age := min(max(issued[t.Stream]-t.number, 0), int32(r.counters[t.counter].maximum))
	wait.Tighten(t.counter, r.loosestCount(&Pending{}, &operation{claim: claim{counter: t.counter, unordered: t.Unordered}, age: uint8(age)}))
	return wait
}
