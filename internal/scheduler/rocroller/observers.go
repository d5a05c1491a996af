// Package rocroller prices ops as rocRoller's scheduler does.
//
// rocRoller has an observer for each unit of the GPU. It watches the instructions go by,
// keeps a rough clock of its own in issue slots, and estimates how long a candidate would stall.
// A cost function weighs that estimate with the waits and nops that the candidate needs.
// The observers steer the choice of an order; they have no say in the timeline, which judges it.
package rocroller

import (
	"cmp"
	"fmt"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/timeline"
)

// DSObserver is how LDS stalls are estimated.
type DSObserver uint8

// The observers of the LDS. The zero value is none, so that a caller can tell that none was chosen.
const (
	Queue    DSObserver = iota + 1 // a queue with a fixed latency
	LDSModel                       // the LDS's own queues, with bank conflicts
)

// Profile is what the observers need to know of an op, beyond what the scheduler does.
type Profile struct {
	LDS    ldsmodel.Request // what it asks of the LDSModel observer, or zero if that ignores it
	Passes int32            // for how many slots it keeps the matrix unit busy
	Class  Class
}

// Config says how to observe and price the ops of one problem.
type Config struct {
	Cost       Cost
	DSObserver DSObserver
	ProfileOf  func(*scheduler.Op) *Profile
}

// Observers follow one schedule from its start. They are a scheduler.CostModel.
type Observers struct {
	machine *scheduler.Machine
	config  Config
	weights *weights

	padder             scheduler.Padder
	vmem, ds           queueObserver
	lds                ldsmodel.Queues
	mfmaBusy, wmmaBusy int // slots until the matrix unit is free
}

// NewObservers returns observers that have seen no code.
func NewObservers(machine *scheduler.Machine, config Config) *Observers {
	family := machine.GPU.Family()
	shapes := cmp.Or(tunedQueues[family], usualQueues)
	return &Observers{
		machine: machine,
		config:  config,
		weights: cmp.Or(tunedWeights[family], &gfx90aWeights),
		padder:  machine.NewPadder(),
		vmem:    queueObserver{queueShape: shapes.vmem, name: "VMEM", class: vmem, counters: [2]asm.Counter{asm.LoadCounter, asm.StoreCounter}},
		ds:      queueObserver{queueShape: shapes.ds, name: "DS", class: lds, counters: [2]asm.Counter{asm.DSCounter, asm.DSCounter}},
	}
}

// Issue records that an op has been issued.
func (o *Observers) Issue(op *scheduler.Op) { o.Observe(op) }

// Observe issues an op, and returns for how many slots the observers expected it to stall.
func (o *Observers) Observe(op *scheduler.Op) (stallSlots int) {
	profile := o.config.ProfileOf(op)
	s := o.peek(op, profile)
	o.advance(op, profile, s)
	return s.stall
}

// Explain is Observe, and also gives the observers' reasons as comments for the code.
func (o *Observers) Explain(op *scheduler.Op) (stallSlots int, notes []string) {
	profile := o.config.ProfileOf(op)
	s := o.peek(op, profile)
	var queue *queueObserver
	if profile.Class&vmem != 0 {
		queue = &o.vmem
	} else if profile.Class&lds != 0 && o.config.DSObserver == Queue {
		queue = &o.ds
	}

	if queue != nil && queue.stall(profile.Class) > 0 {
		notes = append(notes, queue.describeStall())
	} else if s.stall > 0 {
		notes = append(notes, fmt.Sprintf("stall %d", s.stall))
	}
	o.advance(op, profile, s)
	if queue != nil {
		notes = append(notes, queue.describeNewest())
	}
	return s.stall, notes
}

// status is what the observers expect of an op, were it issued now.
type status struct {
	scheduler.Padding
	stall      int // slots before it can issue
	extraSlots int // that it takes to issue, beyond the first
}

func (o *Observers) peek(op *scheduler.Op, profile *Profile) status {
	s := status{Padding: o.padder.Before(op), stall: o.vmem.stall(profile.Class)}
	if op.Has(isa.MFMA) {
		s.stall = o.mfmaBusy
	} else if op.Has(isa.WMMA) {
		s.stall = o.wmmaBusy
	}
	if o.config.DSObserver == Queue {
		s.stall = max(s.stall, o.ds.stall(profile.Class))
		return s
	}
	if profile.LDS != (ldsmodel.Request{}) {
		command, data := o.lds.Stalls(profile.LDS)
		s.stall = max(command, data) / timeline.SlotCycles
		s.extraSlots = profile.LDS.IssueCycles/timeline.SlotCycles - 1
	}
	if outstanding, waits := s.Wait.Asked.Get(asm.DSCounter); waits {
		s.stall = max(s.stall, o.lds.WaitStall(outstanding)/timeline.SlotCycles)
	}
	return s
}

// advance moves every observer's clock past an op. As in rocRoller, they do not agree on which slots count.
func (o *Observers) advance(op *scheduler.Op, profile *Profile, s status) {
	instructions := op.Nops + s.Fix.WaitStates() + min(s.WaitLines, 1)
	if op.HasOpcode() {
		instructions++
	}
	slots := instructions + s.stall + s.extraSlots

	o.vmem.advance(profile.Class, s.Wait.Final(), instructions, s.stall)
	if o.config.DSObserver == Queue {
		o.ds.advance(profile.Class, s.Wait.Final(), instructions, s.stall)
	} else {
		o.lds.Advance(timeline.SlotCycles * slots)
		if profile.LDS != (ldsmodel.Request{}) {
			o.lds.Push(profile.LDS)
		}
	}

	o.mfmaBusy = max(o.mfmaBusy-slots, 0)
	o.wmmaBusy = max(o.wmmaBusy-instructions, 0)
	if op.Has(isa.MFMA) {
		o.mfmaBusy = int(profile.Passes)
	} else if op.Has(isa.WMMA) {
		o.wmmaBusy = int(profile.Passes)
	}
	o.padder.Issue(op, &s.Padding)
}
