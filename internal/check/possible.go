package check

import (
	"context"
	"maps"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/race"
	"ldsperf/internal/waitcount"
)

// The audits of waits and hazards follow every edge of a graph. Where they find an
// error they run again, on a graph that lacks the paths that cannot be taken.

// possiblePaths is a kernel unfolded, so that tests of one value agree on each of its paths.
type possiblePaths struct {
	flow    *ir.Flow // nil if every path is possible
	origins []int    // by instruction: its index in the kernel
	// isOutside marks the instructions that no edge leads to. They may be reached by a jump, so their findings stand.
	isOutside []bool
}

func (p *Pass) possiblePaths(ctx context.Context) (*possiblePaths, error) {
	if p.possible != nil {
		return p.possible, nil
	}
	p.possible = &possiblePaths{isOutside: make([]bool, len(p.Kernel.Code))}
	if len(p.Flow.Blocks) == 1 {
		return p.possible, nil
	}
	for _, block := range p.Flow.Order[p.Flow.Reachable:] {
		for i := p.Flow.Blocks[block].First; i < p.Flow.Blocks[block].End; i++ {
			p.possible.isOutside[i] = true
		}
	}
	isTaken, err := p.trace.TakenEdges(ctx)
	if err == nil {
		p.possible.flow, p.possible.origins, err = p.trace.Slice.Unfold(ctx, isTaken)
	}
	return p.possible, err
}

// remainderCaveat ends the message of a fault that restsOnRemainder.
const remainderCaveat = "; this rests on a branch after a loop, which may never go this way when the loop is left from there"

// restsOnRemainder reports whether the way between two instructions may be impossible, though no two tests on it are known to disagree.
func (p *Pass) restsOnRemainder(ctx context.Context, one, other int) (bool, error) {
	if p.remainders == nil {
		remainders, err := p.trace.Slice.Remainders(ctx)
		if err != nil {
			return false, err
		}
		p.remainders = &remainders
	}
	return p.remainders.Separate(one, other) || p.remainders.Separate(other, one), nil
}

// doubtRemainders weakens the detector's faults that rest on a remainder.
func (p *Pass) doubtRemainders(ctx context.Context) error {
	weaken := func(doubt *race.Doubt, one, other race.Party) error {
		if *doubt != race.Certain {
			return nil
		}
		rests, err := p.restsOnRemainder(ctx, one.Index, other.Index)
		if rests {
			*doubt = race.Remainder
		}
		return err
	}
	for _, r := range p.detector.Races {
		if err := weaken(&r.Doubt, r.Write, r.Other); err != nil {
			return err
		}
	}
	for _, w := range p.detector.Waits {
		if err := weaken(&w.Doubt, w.Pending, w.Dependent); err != nil {
			return err
		}
	}
	return nil
}

// isMissing picks the errors that the audit of waits has found by itself.
func isMissing(f waitcount.Finding) bool { return f.Kind == waitcount.Missing && !f.IsGiven }

// suspectRemainders makes warnings of the missing waits that rest on a remainder.
func (p *Pass) suspectRemainders(ctx context.Context, faults []waitcount.Finding) error {
	for i, f := range faults {
		if !isMissing(f) || f.Producer == waitcount.NoProducer {
			continue
		}
		rests, err := p.restsOnRemainder(ctx, f.Producer, f.Index)
		if err != nil {
			return err
		}
		if rests {
			faults[i].Kind, faults[i].Message = waitcount.Suspect, f.Message+remainderCaveat
		}
	}
	return nil
}

// auditPossibleWaits is waitcount.Audit, with the missing waits of possible paths only.
func (p *Pass) auditPossibleWaits(ctx context.Context) ([]waitcount.Finding, error) {
	options := p.waitOptions(ctx, func(index int) int { return index })
	options.Given = p.ldsWaits()
	faults, err := waitcount.Audit(ctx, p.Kernel.GPU.ID, p.Flow, options)
	if err != nil || !slices.ContainsFunc(faults, isMissing) {
		return faults, err
	}
	paths, err := p.possiblePaths(ctx)
	if err != nil || paths.flow == nil {
		return faults, err
	}
	possible, err := waitcount.Audit(ctx, p.Kernel.GPU.ID, paths.flow, p.waitOptions(ctx, func(index int) int { return paths.origins[index] }))
	faults = slices.DeleteFunc(faults, func(f waitcount.Finding) bool { return isMissing(f) && !paths.isOutside[f.Index] })
	for _, f := range possible {
		if isMissing(f) {
			f.Index = paths.origins[f.Index]
			if f.Producer != waitcount.NoProducer {
				f.Producer = paths.origins[f.Producer]
			}
			faults = append(faults, f)
		}
	}
	return faults, err
}

// dropImpossible runs an analyzer again if it has found an error, and keeps what it finds on possible paths. Its findings start at first.
func (p *Pass) dropImpossible(ctx context.Context, a *Analyzer, first int) error {
	found := p.Findings[first:]
	if !slices.ContainsFunc(found, func(f diag.Finding) bool { return f.Severity == diag.SeverityError }) {
		return nil
	}
	paths, err := p.possiblePaths(ctx)
	if err != nil || paths.flow == nil {
		return err
	}
	k := *p.Kernel
	k.Code, k.Positions = paths.flow.Code, make([]ir.Position, len(paths.origins))
	for i, origin := range paths.origins {
		k.Positions[i] = p.Kernel.Positions[origin]
	}
	unfolded := &Pass{Result: &Result{Kernel: &k, Launch: p.Launch}, Options: p.Options, Flow: paths.flow}
	if err := a.Run(ctx, unfolded); err != nil {
		return err
	}
	gravest := map[int]diag.Finding{}
	for _, f := range unfolded.Findings {
		f.Index = paths.origins[f.Index]
		for i := range f.Related {
			f.Related[i].Index = paths.origins[f.Related[i].Index]
		}
		if known, isKnown := gravest[f.Index]; !isKnown || f.Severity > known.Severity || f.Severity == known.Severity && f.WaitStates > known.WaitStates {
			gravest[f.Index] = f
		}
	}
	// A finding that stands keeps the fix that suits every path.
	var kept []diag.Finding
	for _, f := range found {
		possible, stands := gravest[f.Index]
		if stands {
			f.Severity = min(f.Severity, possible.Severity)
		}
		if stands || paths.isOutside[f.Index] {
			kept = append(kept, f)
		}
	}
	if len(kept) == len(found) {
		p.Findings = append(p.Findings[:first], kept...)
		return nil
	}
	// The fixes of those that are gone may have hidden other faults, or have been counted on.
	for _, f := range kept {
		delete(gravest, f.Index)
	}
	kept = slices.AppendSeq(kept, maps.Values(gravest))
	for _, f := range kept {
		if f.Fix != nil {
			f.Fix.InTurn = f.Fix.Lines
		}
	}
	slices.SortStableFunc(kept, func(a, b diag.Finding) int { return a.Index - b.Index })
	p.Findings = append(p.Findings[:first], kept...)
	return nil
}
