package cu

import (
	"cmp"
	"math"
	"slices"

	"ldsperf/internal/asm"
)

// Cause is why a wave cannot issue.
type Cause uint8

// The causes.
const (
	running Cause = iota
	CommandQueue
	DataQueue
	WaitLDS
	WaitVMEM
	WaitSMEM
	Matrix
	Nop
	Barrier
	VALU
	MemoryQueue
	Issue
	Causes
)

var causeNames = [Causes]string{
	"", "command_queue", "data_queue", "wait_lds", "wait_vmem", "wait_smem", "matrix", "nop", "barrier", "valu", "memory_queue", "issue",
}

func (c Cause) String() string { return causeNames[c] }

const never = math.MaxInt / 2

// visit is one execution of an op.
type visit struct {
	op    int32
	taken bool // it is a branch, and does not fall through
}

// wave is one resident wave.
type wave struct {
	visits     []visit
	next       int
	repeatFrom int // where it goes on after its last visit; len(visits) to end there
	isMeasured bool

	simd      *simd
	workgroup []wave
	age       int // lower is older
	priority  uint8

	ready    int // when it next tries to issue
	finished int // when its last op stopped holding it
	stalled  int // since when, if cause is not running
	cause    Cause
	// onlyLacksPort says that nothing but the vector port is in its op's way, so it need not try again while that is taken.
	onlyLacksPort bool

	scalarReady, memoryReady int // when the last vector op lets each kind issue
	issueCycles              [history]int
	issued                   int

	counters      [asm.Counters]*completions
	scalarArrival int // of its last scalar load

	arrivals   int // at barriers
	hasArrived bool
	releasedAt int // when all waves had last arrived at as many barriers as this one
}

func (w *wave) hasEnded() bool { return w.next == len(w.visits) }

// completions are the cycles at which the last operations of a queue finish. They finish in order.
type completions struct {
	cycles [64]int
	count  uint
}

func (c *completions) add(cycle int) {
	c.cycles[c.count%64] = max(cycle, c.atMost(0))
	c.count++
}

// atMost is when no more than so many operations are pending.
func (c *completions) atMost(pending int) int {
	if c == nil || uint(pending) >= min(c.count, 64) {
		return 0
	}
	return c.cycles[(c.count-1-uint(pending))%64]
}

// simd is one SIMD. Each field that ends in Free is the cycle from which a unit can take an op.
type simd struct {
	waves   []*wave // in the order in which they win a unit
	reorder bool    // a priority has changed
	next    int     // no wave is ready before this
	port    *ldsPort
	// From this place on, the waves lack only the vector port. At high occupancy those are most, and a turn need not look at them.
	queueFrom int

	scalarFree, branchFree, vectorFree, matrixFree, ldsFree int
	// simpleAt is the turn in which a simple vector op left room for a second.
	simpleAt     int
	vectorHolder Cause // what a wave that finds the vector port taken is waiting for
}

// ldsPort joins a pair of SIMDs to the LDS.
type ldsPort struct {
	sendFree, receiveFree int
	commands              completions
}

// transfer is a vector memory access that is in flight.
type transfer struct{ arrival, bytes int }

// simulator runs the waves of one compute unit, turn by turn.
type simulator struct {
	*Model
	ops    []op
	memory Memory

	now   int
	waves []wave
	simds []simd
	ports [2]ldsPort

	banksFree, memoryFree float64
	credit                float64 // cycles of its share of bandwidth that the unit has not used
	addressFree           int
	inFlight              []transfer
	inFlightBytes         int

	recorder *recorder // nil unless the waves' activity is wanted

	// The rest counts only the measured waves.
	issued  int
	stalls  [Causes]int
	profile []Spent // by instruction; nil if it is not wanted
}

// Spent is the time that waves spent on an instruction, from the end of the one before to its own.
type Spent struct{ Cycles, Executions int }

// run goes on until the measured waves have issued so many ops in all, or until every wave has ended.
func (s *simulator) run(ops int) {
	defer func() {
		for i := range s.waves {
			s.chargeStall(&s.waves[i])
		}
	}()
	for s.issued < ops {
		next := never
		for i := range s.simds {
			next = min(next, s.simds[i].next)
		}
		if next == never {
			return
		}
		s.now = (next + s.turn - 1) &^ (s.turn - 1)
		for i := range s.simds {
			if unit := &s.simds[i]; unit.next <= s.now {
				s.takeTurn(unit)
			}
		}
	}
}

// takeTurn lets each of a SIMD's waves try one op. The highest priority goes first, and then the oldest.
func (s *simulator) takeTurn(unit *simd) {
	unit.next = never
	queueFrom := 0
	for i, w := range unit.waves {
		if w.onlyLacksPort && unit.vectorFree > s.now && unit.vectorHolder == VALU && unit.simpleAt != s.now {
			unit.next = min(unit.next, unit.vectorFree)
			if i >= unit.queueFrom {
				break
			}
			continue
		}
		if w.ready <= s.now {
			s.try(w)
		}
		unit.next = min(unit.next, w.ready)
		if !w.onlyLacksPort {
			queueFrom = i + 1
		}
	}
	unit.queueFrom = queueFrom
	if unit.reorder {
		unit.reorder, unit.queueFrom = false, len(unit.waves)
		slices.SortFunc(unit.waves, func(a, b *wave) int { return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.age, b.age)) })
	}
}

// try issues a wave's next op, or stalls the wave until that is worth trying again.
func (s *simulator) try(w *wave) {
	s.chargeStall(w)
	v := w.visits[w.next]
	o := &s.ops[v.op]
	if until, cause := s.obstacle(w, o); until > s.now {
		w.ready, w.cause = until, cause
		w.onlyLacksPort = cause == VALU && o.kind == vectorOp && !o.avoidsMatrix
		return
	}
	w.cause, w.ready, w.onlyLacksPort = running, s.now+int(o.hold), false
	if v.taken {
		w.ready = s.now + s.takenBranch
	}
	s.issue(w, o)
	if s.recorder != nil {
		s.recorder.addIssue(w, o, s.now)
	}
	w.issueCycles[uint(w.issued)%history] = s.now
	w.issued++
	if w.isMeasured {
		s.issued++
		if s.profile != nil {
			s.record(w, o)
		}
	}
	w.finished = w.ready

	w.next++
	if w.hasEnded() {
		w.next = w.repeatFrom
	}
	if w.hasEnded() {
		w.ready = never
		s.release(w.workgroup)
	}
}

// chargeStall counts the time for which a wave has been stalled so far.
func (s *simulator) chargeStall(w *wave) {
	if w.cause != running {
		s.charge(w, w.cause, s.now-w.stalled)
		if s.recorder != nil {
			s.recorder.add(w, Span{Start: w.stalled, Cycles: s.now - w.stalled, Index: int(s.ops[w.visits[w.next].op].index), Cause: w.cause})
		}
	}
	w.stalled = s.now
}

// record charges a taken branch's delay to its target, as rocprofv3 does.
func (s *simulator) record(w *wave, o *op) {
	spent := &s.profile[o.index]
	spent.Executions++
	spent.Cycles += w.ready - w.finished
	if o.kind == branchOp {
		delay := w.ready - s.now - int(o.hold)
		spent.Cycles -= delay
		next := w.next + 1
		if next == len(w.visits) {
			next = w.repeatFrom
		}
		if next < len(w.visits) {
			s.profile[s.ops[w.visits[next].op].index].Cycles += delay
		}
	}
}

// Mean is the time of one execution, or 0 if there was none.
func (s Spent) Mean() float64 { return float64(s.Cycles) / float64(max(s.Executions, 1)) }
