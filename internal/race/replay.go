package race

import (
	"math"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/lanes"
	"ldsperf/internal/waitcount"
)

// step is an instruction that bears on the order of LDS accesses.
type step struct {
	index int
	role  role
	op    *waitcount.Op // if it issues
}

type role uint8

const (
	issues role = iota
	waits
	signals // arrives at the workgroup's barrier, and goes on
	awaits  // passes the barrier, once all have arrived
	arrivesAndAwaits
	mayOrder      // a named barrier, whose members are not followed
	mayDoAnything // code that cannot be seen
)

const workgroupBarrier = -1

func roleOf(in *asm.Instruction) (role, bool) {
	switch {
	case in.Has(isa.Wait):
		return waits, true
	case in.Has(isa.Unknown | isa.Call):
		if effects := in.WordEffects(); effects != nil && effects.OnlyComputes {
			return issues, false
		}
		return mayDoAnything, !in.Form.Guesses.Has(isa.MayBeArithmetic)
	case !in.Tagged(isa.ArrivesAtBarrier) && in.Op() != isa.BarrierWait:
		return issues, in.Has(isa.LDS | isa.VectorMemory | isa.Tensor | isa.CacheControl | isa.Async)
	case len(in.Operands) == 0:
		return arrivesAndAwaits, true
	}
	switch id := int16(in.Operands[0].Value); {
	case in.Operands[0].Kind != asm.Integer || id != workgroupBarrier:
		return mayOrder, true
	case in.Op() == isa.BarrierWait:
		return awaits, true
	}
	return signals, true
}

func (d *Detector) findSteps(sites []*lanes.Site) {
	d.steps = make([][]step, len(d.flow.Blocks))
	for block, b := range d.flow.Blocks {
		for i := b.First; i < b.End; i++ {
			in := d.flow.Code[i]
			r, matters := roleOf(in)
			if in.Has(isa.LDS) && sites[i] == nil && lanes.FormsAddress(in) && in.Has(isa.Atomic) {
				d.steps[block] = append(d.steps[block], step{index: i, role: mayOrder}) // such as a barrier that is kept in the LDS
			}
			if !matters {
				continue
			}
			s := step{index: i, role: r}
			if r == issues {
				s.op = new(d.rules.Prepare(in))
			}
			d.steps[block] = append(d.steps[block], s)
		}
	}
}

// point is a place on a wave's path at which a wait could be put.
type point struct {
	index    int // in the code
	position int // counts the wave's steps
	issued   waitcount.Progress
}

const never = math.MaxInt32

// access is one execution of an LDS access, with its place among the barriers.
type access struct {
	*lanes.Event
	point
	wave   *wave
	ticket waitcount.Ticket
	doubt  Doubt
	// bypasses says that the wave's own later accesses do not queue behind it.
	bypasses bool
	// unseen counts the steps before it that may order the waves in some way that is not followed.
	unseen int
	// The barriers that the wave had passed and arrived at when it issued, and had arrived at when it was proved finished.
	passed, arrived, arrivedAtEnd int
	endPosition                   int
	isUseKnown, isUnused          bool // of a read's result, which is looked for only if it is in a fault
	// needs are the first places at which it must have finished: for certain, and perhaps.
	needs [2]*need
}

func (a *access) party() Party { return Party{Index: a.index, Wave: a.wave.index, Kind: a.Site.Kind} }

// wave is one wave's path, as barriers and counters see it.
type wave struct {
	detector *Detector
	index    int
	accesses []access
	copies   map[int][]*access // by index: the executions of each instruction that bypasses the LDS queue
	arrivals []point
	visits   []lanes.Visit
	guesses  uint64
}

// doubtAfterGuess weakens the evidence of every access that follows a guessed branch.
func (w *wave) doubtAfterGuess() {
	for i := range w.accesses {
		if a := &w.accesses[i]; a.AfterGuess {
			a.doubt = max(a.doubt, AssumedAddress)
		}
	}
}

// replayer takes a wave along its path.
type replayer struct {
	*Detector
	*wave
	queues  *waitcount.Queues
	pending [][]*access // each list has one counter's accesses, which finish in its order

	position, passed, awaited, unseen int
}

func (d *Detector) replay(index int, path *lanes.WavePath, waves int) *wave {
	r := replayer{
		Detector: d, wave: &wave{detector: d, index: index, accesses: make([]access, 0, len(path.Events)), visits: path.Visits, guesses: path.Guesses},
		queues: d.rules.NewQueues(),
	}
	r.copies = map[int][]*access{}
	events := path.Events
	for visit, v := range path.Visits {
		for _, s := range d.steps[v.Block] {
			r.position++
			if s.role != issues {
				r.synchronise(s, waves > 1, v.IsDoubtful)
				continue
			}
			if len(events) > 0 && events[0].Visit == visit && events[0].Index == s.index {
				r.issue(s, &events[0])
				events = events[1:]
			} else {
				r.queues.Issue(s.op)
			}
			r.retire(s)
		}
		for len(events) > 0 && events[0].Visit == visit { // of an instruction that is not known
			events = events[1:]
		}
	}
	return r.wave
}

func (r *replayer) here(s step) point {
	return point{index: s.index, position: r.position, issued: r.queues.Issued}
}

func (r *replayer) synchronise(s step, hasCompany, isDoubtful bool) {
	switch s.role {
	case waits:
		r.queues.Wait(waitcount.Counts(r.flow.Code[s.index].Wait))
		r.retire(s)
	case mayDoAnything:
		r.queues.Drain()
		r.retire(s)
		r.unseen++
	case mayOrder:
		r.unseen++
	case signals, arrivesAndAwaits:
		r.arrivals = append(r.arrivals, r.here(s))
	}
	if s.role != awaits && s.role != arrivesAndAwaits {
		return
	}
	r.passed = len(r.arrivals)
	r.awaited++
	// In a workgroup of one wave, barriers do nothing.
	if r.awaited > len(r.arrivals) && hasCompany && r.unseen == 0 {
		hang := &Hang{Index: s.index, Wave: r.index}
		if isDoubtful {
			hang.Doubt = AssumedAddress
		}
		if known := r.Hangs[s.index]; known == nil || hang.Doubt < known.Doubt {
			r.Hangs[s.index] = hang
		}
		r.unseen++ // what would follow is never run
	}
}

var doubts = map[lanes.Status]Doubt{lanes.Assumed: AssumedAddress, lanes.Unknown: UnknownAddress}

func (r *replayer) issue(s step, e *lanes.Event) {
	r.accesses = append(r.accesses, access{
		Event: e, point: r.here(s), wave: r.wave, bypasses: s.op.BypassesLDSQueue(), unseen: r.unseen,
		passed: r.passed, arrived: len(r.arrivals), arrivedAtEnd: never, endPosition: never,
	})
	a := &r.accesses[len(r.accesses)-1]
	a.ticket = r.queues.Issue(s.op)
	if e.Status != lanes.Known {
		a.doubt = doubts[e.Status]
	} else if r.unseen > 0 {
		a.doubt = AssumedAddress
	}
	if a.bypasses {
		r.copies[s.index] = append(r.copies[s.index], a)
	}
	for i, list := range r.pending {
		if len(list) > 0 && list[0].ticket.Stream == a.ticket.Stream && list[0].ticket.Unordered == a.ticket.Unordered {
			r.pending[i] = append(list, a)
			return
		}
	}
	for i, list := range r.pending {
		if len(list) == 0 {
			r.pending[i] = append(list, a)
			return
		}
	}
	r.pending = append(r.pending, []*access{a})
}

// retire records the end of each access that has now been proved finished.
func (r *replayer) retire(s step) {
	for i, list := range r.pending {
		for ; len(list) > 0 && r.queues.HasFinished(list[0].ticket); list = list[1:] {
			a := list[0]
			a.arrivedAtEnd, a.endPosition = len(r.arrivals), r.position
			if a.bypasses && s.role == waits {
				if copies := r.copies[a.index]; !r.queues.HasFinished(copies[len(copies)-1].ticket) {
					r.Relied[s.index] = true
				}
			}
		}
		r.pending[i] = list
	}
}
