// Package race finds the LDS accesses that nothing puts in order, on one path of a workgroup through a kernel.
//
// A wave's access is before another wave's if the first wave then arrives at a barrier that the second has passed.
// Two accesses that share a byte, of which one writes, race if neither is before the other. If one is, it
// must also have finished when its wave arrives, since a barrier drains no counter: otherwise a wait is missing.
// A wave that has ended counts as having arrived at every later barrier.
package race

import (
	"context"
	"slices"
	"sync"

	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/lanes"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// Doubt is why a fault may be none. Greater ones are weaker evidence.
type Doubt uint8

// The doubts.
const (
	Certain        Doubt = iota
	OwnWrite             // the reader has just written the bytes itself
	UnusedRead           // on this path, nothing uses what is read
	BothWrite            // compilers write one value from several waves
	Remainder            // the path pairs a loop's exit with a branch that may depend on it. Only callers set this.
	AssumedAddress       // an address, or the path, rests on a guess
	UnknownAddress       // it is not known whether the accesses share a byte
)

// Party is one side of a fault.
type Party struct {
	Index int // of the instruction in the kernel's code
	Wave  int
	Kind  lanes.Kind
}

// Race is two waves' accesses to one byte, with no barrier between them.
type Race struct {
	Write, Other Party
	Byte         int
	Doubt        Doubt
}

// MissingWait is LDS traffic that is still pending where something depends on it.
type MissingWait struct {
	Index              int // of the barrier; or of the dependent access, if that is the same wave's
	Pending, Dependent Party
	Byte               int
	Doubt              Doubt
	Fix                waitcount.Counts
}

// Hang is a wait at a barrier that the wave has not signalled, which therefore never completes.
type Hang struct {
	Index, Wave int
	Doubt       Doubt
}

// Detector gathers the faults of a kernel's paths. It keeps the most certain race of each instruction that writes.
type Detector struct {
	Races map[int]*Race // by Write.Index
	Waits map[WaitKey]*MissingWait
	Hangs map[int]*Hang // by Index
	// Relied has the waits, by index, that complete a load into LDS while a later execution of it is pending.
	Relied map[int]bool

	gpu      target.Target
	flow     *ir.Flow
	rules    *waitcount.Rules
	liveness func() (ir.Liveness, error) // found only if a fault needs it

	steps          [][]step // by block
	hasCertainRace []bool   // by instruction
	writes         writeTable
	fixes          map[WaitKey]waitcount.Counts
	compared       map[uint64]bool // by the signature of an epoch
}

// WaitKey tells missing waits apart. One instruction may lack a wait for certain, and perhaps a stricter one too.
type WaitKey struct {
	Index     int
	IsCertain bool
}

// NewDetector prepares a kernel, whose sites are by instruction.
func NewDetector(gpu target.Target, flow *ir.Flow, sites []*lanes.Site) *Detector {
	d := &Detector{
		Races: map[int]*Race{}, Waits: map[WaitKey]*MissingWait{}, Hangs: map[int]*Hang{}, Relied: map[int]bool{},
		gpu: gpu, flow: flow, rules: waitcount.For(gpu.ID, target.Hardware), compared: map[uint64]bool{}, fixes: map[WaitKey]waitcount.Counts{},
	}
	d.hasCertainRace = make([]bool, len(flow.Code))
	d.findSteps(sites)
	return d
}

// Check adds the faults of a path.
func (d *Detector) Check(ctx context.Context, path *lanes.Path) error {
	if d.liveness == nil {
		d.liveness = sync.OnceValues(func() (ir.Liveness, error) { return d.flow.Liveness(ctx, isa.RegisterSet{}) })
	}
	waves := make([]*wave, len(path.Waves))
	for i := range waves {
		waves[i] = d.replay(i, &path.Waves[i], len(waves))
	}
	// Waves that were led through different guesses, and end on different counts, may be out of step only for that reason.
	isOutOfStep := func(w *wave) bool { return w.guesses != waves[0].guesses && len(w.arrivals) != len(waves[0].arrivals) }
	if slices.ContainsFunc(waves, isOutOfStep) {
		for _, w := range waves {
			w.doubtAfterGuess()
		}
	}
	if err := d.compareEpochs(ctx, waves); err != nil {
		return err
	}
	for _, w := range waves {
		d.placeWaits(w)
	}
	return nil
}
