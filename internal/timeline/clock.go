// Package timeline says when each step of finished code issues, and why it stalls.
//
// One clock follows one wave, which issues in order. The workgroup's other waves
// run in step with it: they load the LDS, and never keep it at a barrier. The clock is
// small enough for a search to copy. Package cu simulates all the waves of a compute unit.
package timeline

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// SlotCycles is how long an instruction takes to issue.
const SlotCycles = ldsmodel.SlotCycles

// ScalarLoadCycles is the latency of a hit in the scalar cache, as mt4g measured it on an MI300X.
const ScalarLoadCycles = 48

// Cause is why a step stalls.
type Cause uint8

// The causes. The zero value is none.
const (
	CommandQueue Cause = iota + 1
	DataQueue
	WaitLDS
	WaitVMEM
	WaitSMEM
	Matrix
	Nop
	causes
)

var causeNames = [causes]string{"", "command_queue", "data_queue", "wait_lds", "wait_vmem", "wait_smem", "matrix", "nop"}

func (c Cause) String() string { return causeNames[c] }

// Step is an instruction with the wait and nops before it. Any of the three may be absent.
type Step struct {
	Wait      waitcount.Counts
	WaitLines int // instructions that spell the wait
	Nops      int

	IssueCycles  int
	MatrixCycles int                  // that it keeps the matrix unit busy
	Raises       waitcount.CounterSet // until its data arrives
	UsesVALU     bool                 // it is vector arithmetic
	ExcludesVALU bool                 // no vector arithmetic issues during its MatrixCycles
	LDS          ldsmodel.Request     // if it goes through the LDS queues
	BankCycles   int                  // that the LDS's banks spend on it, for all the workgroup's waves
}

// Timing is when a step ran.
type Timing struct {
	StartCycle int // when its instruction issues, after any stall
	EndCycle   int
	Stalls     [causes]int
	WaitsFor   int // the step whose data ends its wait, or -1
}

// StallCycles is the time lost, to all causes.
func (t *Timing) StallCycles() (total int) {
	for _, cycles := range t.Stalls {
		total += cycles
	}
	return total
}

// Cause is that of the longest stall.
func (t *Timing) Cause() (worst Cause) {
	for cause := range causes {
		if t.Stalls[cause] > t.Stalls[worst] {
			worst = cause
		}
	}
	return worst
}

// arrival is when an operation's counter drops. Lists of them run from the
// latest back, and are never changed, so that copies of a clock can share them.
type arrival struct {
	cycle, step int
	cause       Cause
	earlier     *arrival
}

// Clock is the state of the wave and its units. The zero value is idle at cycle 0, and a copy is independent.
type Clock struct {
	queues     ldsmodel.Queues
	matrixFree int
	valuFree   int
	// By hardware counter. Scalar loads have their own list even where they share the LDS's register.
	arrivals [asm.Counters]*arrival
}

// Now is the cycle at which the next step can begin.
func (c *Clock) Now() int { return c.queues.Now() }

// MatrixFreeAt is when the matrix unit can take another instruction.
func (c *Clock) MatrixFreeAt() int { return max(c.matrixFree, c.Now()) }

// LDSFreeAt is when the banks finish all that is queued.
func (c *Clock) LDSFreeAt() int { return c.queues.IdleAt() }

// Take runs the step that has the given index.
func (c *Clock) Take(terms *Terms, step *Step, index int) Timing {
	t := Timing{WaitsFor: -1}
	if !step.Wait.Empty() {
		for counter := range asm.Counters {
			if count, set := step.Wait.Get(counter); set {
				c.await(&t, terms.GPU.ID, counter, count)
			}
		}
	}
	if step.WaitLines > 0 {
		c.queues.Advance(SlotCycles * step.WaitLines)
	}
	c.stall(&t, Nop, SlotCycles*step.Nops)

	for counter := asm.Counter(0); step.Raises>>counter != 0; counter++ {
		if step.Raises.Has(counter) { // a full counter holds the instruction back
			c.await(&t, terms.GPU.ID, counter, counter.Maximum(terms.GPU.ID)-1)
		}
	}
	if step.MatrixCycles > 0 {
		c.stall(&t, Matrix, c.matrixFree-c.Now())
		c.matrixFree = c.Now() + step.MatrixCycles
		if step.ExcludesVALU {
			c.valuFree = c.matrixFree
		}
	} else if step.UsesVALU {
		c.stall(&t, Matrix, c.valuFree-c.Now())
	}
	queued := step.LDS != ldsmodel.Request{}
	if queued {
		command, data := c.queues.Stalls(step.LDS)
		if data > command {
			c.stall(&t, DataQueue, data)
		} else {
			c.stall(&t, CommandQueue, command)
		}
	}
	t.StartCycle = c.Now()
	c.queues.Advance(step.IssueCycles)
	t.EndCycle = c.Now()

	if queued {
		c.expect(asm.DSCounter, arrival{cycle: c.queues.Push(step.LDS), step: index, cause: WaitLDS})
		return t
	}
	for counter := asm.Counter(0); step.Raises>>counter != 0; counter++ {
		next := arrival{cycle: t.EndCycle + terms.MemoryLatency, step: index, cause: WaitVMEM}
		switch {
		case !step.Raises.Has(counter):
		case counter == asm.KMCounter:
			next.cycle, next.cause = t.EndCycle+ScalarLoadCycles, WaitSMEM
			c.expect(counter, next)
		case counter == asm.DSCounter: // a flat access, taken to be global, leaves this counter early
			c.expect(counter, arrival{cycle: t.EndCycle + ldsmodel.RoundTripCycles, step: index, cause: WaitLDS})
		default:
			c.expect(waitcount.Shared(terms.GPU.ID, counter), next)
		}
	}
	return t
}

func (c *Clock) stall(t *Timing, cause Cause, cycles int) {
	if cycles > 0 {
		t.Stalls[cause] += cycles
		c.queues.Advance(cycles)
	}
}

// expect records when an operation finishes. Those of one list finish in order, so none comes before an earlier one.
func (c *Clock) expect(list asm.Counter, next arrival) {
	if latest := c.arrivals[list]; latest != nil && latest.cycle > c.Now() {
		next.cycle, next.earlier = max(next.cycle, latest.cycle), latest
	}
	c.arrivals[list] = &next
}

// await stalls until at most so many operations are pending on a counter's register.
func (c *Clock) await(t *Timing, gpu target.ID, counter asm.Counter, count int) {
	register := waitcount.Shared(gpu, counter)
	latest, other := c.arrivals[register], (*arrival)(nil)
	if register == asm.DSCounter && waitcount.Shared(gpu, asm.KMCounter) == register {
		other = c.arrivals[asm.KMCounter]
	}
	for ; ; count-- {
		if latest == nil || other != nil && other.cycle > latest.cycle {
			latest, other = other, latest
		}
		if latest == nil || latest.cycle <= c.Now() {
			return
		}
		if count == 0 {
			t.WaitsFor = latest.step
			c.stall(t, latest.cause, latest.cycle-c.Now())
			return
		}
		latest = latest.earlier
	}
}
