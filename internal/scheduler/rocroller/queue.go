package rocroller

import (
	"fmt"

	"ldsperf/internal/asm"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// queueShape is how many slots an operation stays in a queue, and how many operations the queue holds.
type queueShape struct{ latency, depth int }

// queueShapes are a GPU's queues for vector memory and for the LDS.
type queueShapes struct{ vmem, ds queueShape }

var (
	usualQueues = queueShapes{vmem: queueShape{latency: 75, depth: 4}, ds: queueShape{latency: 20, depth: 4}}
	tunedQueues = [target.Families]queueShapes{
		target.CDNA4: {vmem: queueShape{latency: 480, depth: 3}, ds: queueShape{latency: 95, depth: 3}},
	}
)

// queueObserver models one class of memory instruction as a queue of fixed depth and latency.
type queueObserver struct {
	queueShape
	name     string
	class    Class
	counters [2]asm.Counter // a wait on either of these drains the queue

	clock     int
	ends      []int // when each operation that has not been waited for ends, oldest first
	completed int   // how many of those have already left the queue
}

func (q *queueObserver) inFlight() int { return len(q.ends) - q.completed }

func (q *queueObserver) full() bool { return q.inFlight() >= q.depth }

// stall is how long an op of the given class would wait for room in the queue.
func (q *queueObserver) stall(class Class) int {
	if class&q.class == 0 || !q.full() {
		return 0
	}
	return max(q.ends[q.completed]-q.clock, 0)
}

// advance moves past a wait and an op, which are so many instructions in all and stall for so many slots.
func (q *queueObserver) advance(class Class, wait waitcount.Counts, instructions, stall int) {
	if outstanding, waits := wait.Least(q.counters[0], q.counters[1]); waits && len(q.ends) > outstanding {
		waitedFor := len(q.ends) - outstanding
		q.clock = max(q.clock, q.ends[waitedFor-1])
		q.ends = q.ends[waitedFor:]
		q.completed = max(q.completed-waitedFor, 0)
	}
	if class&q.class != 0 {
		for ; q.full(); q.completed++ {
			q.clock = max(q.clock, q.ends[q.completed])
		}
		q.clock += instructions
		q.ends = append(q.ends, q.clock+q.latency)
		return
	}
	q.clock += instructions + stall
	for q.completed < len(q.ends) && q.ends[q.completed] <= q.clock {
		q.completed++
	}
}

// describeStall uses rocRoller's abbreviations: CBNW is "complete but not waited for", and Inc is "incomplete".
func (q *queueObserver) describeStall() string {
	return fmt.Sprintf("%s queue full, stall %d, CBNW: %d, Inc: %d", q.name, q.stall(q.class), q.completed, q.inFlight())
}

func (q *queueObserver) describeNewest() string {
	return fmt.Sprintf("%s completes at %d, current %d", q.name, q.ends[len(q.ends)-1], q.clock)
}
