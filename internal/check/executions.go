package check

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/buffers"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
	"ldsperf/internal/race"
)

// Executions runs the workgroup along some paths. It keeps no path, but sums each up for the analyzers that follow.
var Executions = &Analyzer{
	Name:     "executions",
	Doc:      "counts how often each instruction runs, and reports the loops and paths that were cut short",
	Requires: []*Analyzer{Addresses},
	Run:      runPaths,
}

// The kinds of finding about what the paths leave out.
const (
	cutLoop      = "loop_cut"
	cutPath      = "path_cut"
	unknownLater = "unknown_later_address"
	notRun       = "not_run"
)

func runPaths(ctx context.Context, p *Pass) error {
	p.detector = race.NewDetector(p.Kernel.GPU, p.Flow, p.Sites)
	p.tally, p.extent = newTally(p.Kernel.GPU, p.Sites), p.newExtent()
	p.runs = make([]int, len(p.Kernel.Code))
	if p.Options.Layouts {
		p.recorder = buffers.NewRecorder(p.Kernel, p.Launch.WorkItems())
	}
	isFirst := true
	err := p.trace.EachPath(ctx, func(path *lanes.Path) error {
		if isFirst {
			p.reportCuts(path)
			p.routes = newRoutes(p.Flow, path)
		}
		isFirst = false
		p.wanders = p.wanders || path.Wanders
		p.countRuns(path)
		p.tally.add(path)
		p.extent.add(path)
		if p.recorder != nil {
			p.recorder.Add(path)
		}
		return p.detector.Check(ctx, path)
	})
	for _, a := range p.Accesses {
		isResolved := a.Status == lanes.Known || a.Status == lanes.Assumed
		switch total := p.tally.totals[a.Site]; {
		case isResolved && total != nil && total.hasUnknown:
			p.reportGap(unknownLater, diag.SeverityWarning, a.Place, "the addresses of some later executions are not known, so those are neither priced nor checked")
		case isResolved && p.runs[a.Index] == 0:
			p.reportGap(notRun, diag.SeverityNote, a.Place, "no path that was tried runs this line, so it is priced once, and not checked for races or overruns")
		}
	}
	return err
}

func (p *Pass) reportGap(kind string, severity diag.Severity, place diag.Place, message string) {
	p.Report(diag.Finding{Rule: diag.Incomplete, Kind: kind, Severity: severity, Place: place, Message: message})
}

func (p *Pass) reportCuts(path *lanes.Path) {
	for _, header := range slices.Sorted(maps.Keys(path.Loops)) {
		if trips := path.Loops[header]; trips.IsCut && len(p.Accesses) > 0 {
			message := fmt.Sprintf("this loop is too long to run in full; its first %s were checked, and stand for %d", counted(trips.Run, "trip"), trips.Counted)
			p.reportGap(cutLoop, diag.SeverityNote, p.Kernel.Place(p.firstOperation(header)), message)
		}
	}
	if path.IsCut {
		p.reportGap(cutPath, diag.SeverityWarning, diag.Place{}, "the kernel runs too long to follow to its end, so its later executions are neither counted nor checked")
	}
}

// firstOperation passes over a block's labels.
func (p *Pass) firstOperation(block int) int {
	index := p.Flow.Blocks[block].First
	for index+1 < len(p.Kernel.Code) && p.Kernel.Code[index].Kind != asm.Operation {
		index++
	}
	return index
}

// countRuns gives each instruction the most runs of any wave, on the first path that has it.
func (p *Pass) countRuns(path *lanes.Path) {
	most, runs := make([]float64, len(p.Flow.Blocks)), make([]float64, len(p.Flow.Blocks))
	for _, wave := range path.Waves {
		clear(runs)
		for _, visit := range wave.Visits {
			runs[visit.Block] += visit.Weight
			most[visit.Block] = max(most[visit.Block], runs[visit.Block])
		}
	}
	for block, b := range p.Flow.Blocks {
		for i := b.First; i < b.End && p.runs[i] == 0; i++ {
			p.runs[i] = whole(most[block])
		}
	}
}

// whole rounds a weighted count. Deep nests of long loops stop at the largest integer that every reader of JSON holds exactly.
func whole(count float64) int { return int(min(math.Round(count), 1<<53-1)) }

// dropLoopsFrom deletes the labels of the kernel's loops from a map.
func (p *Pass) dropLoopsFrom(labels map[string]int) {
	if len(labels) == 0 {
		return
	}
	for block, loop := range p.Flow.Nest().Innermost {
		if first := p.Kernel.Code[p.Flow.Blocks[block].First]; loop != ir.Nowhere && first.Kind == asm.Label {
			delete(labels, first.Label)
		}
	}
}
