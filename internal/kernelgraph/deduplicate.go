package kernelgraph

import (
	"context"
	"math"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/work"
)

// Result is a graph without its duplicates, and what went.
type Result struct {
	Graph              *Graph
	RemovedOperations  []Removal // by ascending tag
	RemovedCoordinates []int     // likewise
	Warnings           []diag.Warning

	colours *colouring
}

// Removal is a load or store that repeated another.
type Removal struct {
	Tag         int
	DuplicateOf int
	Pass        Level
}

// Level says whether an operation moves a workgroup's tile or a wave's. Duplicates are found for each level separately.
type Level string

// The levels, in the order of their passes.
const (
	Workgroup Level = "workgroup" // from memory into LDS
	Wave      Level = "wave"      // from LDS or memory into registers
)

// pass is the state of one run of Deduplicate.
type pass struct {
	*Graph
	budget *work.Budget
	links  *links
	result *Result
}

// Deduplicate removes a graph's duplicate loads and stores, their tiles, and the NOPs and
// Sequence edges that order nothing. It changes g, which is of no further use after an error.
func Deduplicate(ctx context.Context, g *Graph) (*Result, error) {
	// This pays for the sweeps that visit each element once, which the budget does not count.
	if err := work.Spend(ctx, g.Elements()); err != nil {
		return nil, err
	}
	p := newPass(ctx, g)
	if err := p.run(); err != nil {
		return nil, err
	}
	slices.SortFunc(p.result.RemovedOperations, func(a, b Removal) int { return a.Tag - b.Tag })
	slices.Sort(p.result.RemovedCoordinates)
	return p.result, nil
}

func newPass(ctx context.Context, g *Graph) *pass {
	return &pass{Graph: g, budget: newBudget(ctx, len(g.control.elements)), links: newLinks(g.coordinates), result: &Result{Graph: g}}
}

func (p *pass) run() (err error) {
	// Deleting redundant edges could change colours and containing loops, so those are found first.
	if p.result.colours, err = p.colour(); err != nil {
		return err
	}
	candidates, err := p.findCandidates()
	if err != nil {
		return err
	}
	jammed, err := p.jammedUnrolls()
	if err != nil {
		return err
	}
	if err := p.reduceSequences(); err != nil {
		return err
	}
	position := p.positions(p.programOrder())
	workgroup := findDuplicates(candidates[Workgroup], position, p.result.colours, jammed)
	wave := findDuplicates(candidates[Wave], position, p.result.colours, nil)

	if err := p.removeDuplicates(workgroup, Workgroup); err != nil {
		return err
	}
	if err := p.removeDuplicates(wave, Wave); err != nil {
		return err
	}
	if err := p.checkRemovals(slices.Concat(workgroup, wave)); err != nil {
		return err
	}
	if err := p.removeRedundantNOPs(); err != nil {
		return err
	}
	if p.control.nextTag > math.MaxInt32 {
		return diag.At(diag.Invalidf("out_of_range", "the pass needs ids beyond %d; number the elements lower", math.MaxInt32), "control")
	}
	return nil
}

// warnAbout adds one warning for all the elements that it concerns, whose tags end the message.
func (p *pass) warnAbout(elements []*element, code, message string) {
	if len(elements) > 0 {
		p.result.Warnings = append(p.result.Warnings, diag.Warningf(code, "%s: %s", message, listTags(elements, ", ")))
	}
}
