// Package reorder reschedules the loops of a compiled kernel.
//
// A region is a run of a block's instructions that may all move. Each is rewritten as a part that could be
// swapped for the original with no change elsewhere: it leaves the same values in the live registers, has finished
// the memory operations that the original has, and leaves the others pending in the same order.
//
// For each region the package builds a dependence graph, which says what is legal, and has package scheduler's
// beam choose an order. It then puts waits and nops back, and keeps the orders that the simulated
// compute unit finds faster. Its result is lines of text, which package equiv is to check.
package reorder

import (
	"context"

	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/rewrite"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/timeline/cu"
	"ldsperf/internal/waitcount"
)

// DefaultEffort is for callers who state none.
const DefaultEffort = 2

// Kernel is a kernel, and what its audit found.
type Kernel struct {
	*ir.Kernel

	File       rewrite.File // that it was read from
	Simulation cu.Kernel
	Memory     cu.Memory
	KeepsSize  []bool // by index: nothing may be added there
	// AreApart reports whether two LDS accesses, by their indexes, surely share no byte. It may be nil.
	AreApart   func(a, b int) bool
	WholeWaves bool // as for ir.Kernel.FullExec
	// HasRaces says that waves share bytes of LDS with no barrier between them, so any access there may be to a flag.
	HasRaces bool
}

// Options say how far to go.
type Options struct {
	Effort int
	Rename bool
	// MostVGPRs is how many registers the kernel may take, counted as its descriptor does.
	MostVGPRs int
}

// Budget bounds the work of one request, over all its kernels. It is a count and not a time, so that the result is repeatable.
type Budget struct {
	// InLoops is how many instructions the request has in loops. The more there are, the narrower the beam must be.
	InLoops int

	simulation cu.Budget
	pairs      int  // of accesses that were compared
	laidOut    int  // instructions
	isSpent    bool // no more orders are tried
}

const (
	maxPairs       = 20_000_000
	maxLaidOut     = 4_000_000
	maxBeamEntries = 200_000 // instructions times the beam's width
)

func (b *Budget) fit(effort int) int {
	for effort > 1 && b.InLoops*scheduler.BeamWidth(effort) > maxBeamEntries {
		effort--
	}
	return effort
}

// Result is the changes to a kernel's file, and the loops that stay as they are.
type Result struct {
	Splices  []rewrite.Splice
	Declined []Declined
}

// Declined says why the loop that starts on a line, or with a line of 0 the whole kernel, is not reordered.
type Declined struct {
	Line   int
	Reason string
}

// reorderer holds one kernel while its loops are tried in other orders.
type reorderer struct {
	Kernel

	options Options
	flow    *ir.Flow
	nest    *ir.Nest
	loops   []ir.Loop
	machine *scheduler.Machine
	budget  *Budget
	tactics []tactic
	ops     []scheduler.Op // one for each element of the code
	regions []*region
	// obstacles has, by a loop's header, why some of its code cannot move.
	obstacles map[int]string
	vgprLimit int // renaming uses the VGPRs below this

	asWritten *layout // the kernel with no region changed
	best      *layout
	// The padding that the kernel as it is written lacks, by index.
	lackedWaits []waitcount.Placed
	lackedFixes []hazard.Fix

	located struct { // the .loc that is in force at a line
		line      int
		directive string
	}
}

// Loops returns the changes that make a kernel's loops faster.
func Loops(ctx context.Context, k Kernel, options Options, budget *Budget) (Result, error) {
	r := newReorderer(k, options, budget)
	if len(r.loops) == 0 {
		return Result{}, nil
	}
	if reason := r.obstacleToAll(); reason != "" {
		return Result{Declined: []Declined{{Reason: reason}}}, nil
	}
	if err := r.findRegions(ctx); err != nil {
		return Result{}, err
	}
	if len(r.regions) > 0 && !budget.isSpent {
		if err := r.improve(ctx); err != nil {
			return Result{}, err
		}
	}
	return Result{Splices: r.splices(), Declined: r.declinedLoops()}, nil
}

func newReorderer(k Kernel, options Options, budget *Budget) *reorderer {
	options.Effort = budget.fit(options.Effort)
	flow, terms := k.Simulation.Flow, timeline.Terms{GPU: k.StrictestGPU(), WorkItems: k.Simulation.WorkItems, MemoryLatency: k.Memory.LatencyCycles}
	return &reorderer{
		Kernel: k, options: options, budget: budget, flow: flow, nest: flow.Nest(), loops: flow.Loops(),
		machine: scheduler.NewMachine(terms, target.Hardware), obstacles: map[int]string{},
	}
}

func (r *reorderer) declinedLoops() (declined []Declined) {
	isSettled := map[int]bool{}
	for i, region := range r.regions {
		isSettled[region.loop] = isSettled[region.loop] || r.best != nil && r.best.plans[i] != nil
	}
	for header, depth := range r.nest.Depth {
		if depth > 0 && !isSettled[header] {
			reason := "no order was found that is predicted to be faster"
			if r.budget.isSpent {
				reason = "the file has too much code in loops to try other orders of it all; pick fewer kernels"
			} else if obstacle := r.obstacles[header]; obstacle != "" {
				reason += "; " + obstacle
			}
			declined = append(declined, Declined{Line: r.Code[r.flow.Blocks[header].First].Line, Reason: reason})
		}
	}
	return declined
}
