package scheduler

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/hazard"
	"ldsperf/internal/waitcount"
)

// Padder follows the ops as they are issued, and says what wait and nops a candidate would need next.
// It only informs the choice of an order. It cannot see back edges, so Finish works the padding out afresh.
type Padder struct {
	machine *Machine
	pending waitcount.Pending
	window  hazard.Window
}

// Padding is what would be printed before an op.
type Padding struct {
	Wait      waitcount.Placed
	WaitLines int // how many instructions spell the wait
	Fix       hazard.Fix

	final      waitcount.Counts // of Wait
	forHazards hazard.Wait
}

// NewPadder returns a padder that has seen no code.
func (m *Machine) NewPadder() Padder { return Padder{machine: m} }

// Before returns the padding that an op would need if it were issued now.
func (p *Padder) Before(op *Op) (padding Padding) {
	p.findPadding(op, &padding)
	return padding
}

// findPadding is Before for the search, which cannot afford to copy the result.
func (p *Padder) findPadding(op *Op, padding *Padding) {
	padding.Wait = p.machine.waits.Before(&p.pending, &op.Op)
	padding.final = padding.Wait.Final()
	padding.WaitLines, padding.forHazards = 0, hazard.Wait{}
	if !padding.final.Empty() {
		padding.WaitLines = padding.final.LineCount(p.machine.GPU.ID)
		padding.forHazards = hazard.WaitOf(asm.WaitFields(padding.final), padding.WaitLines)
	}
	padding.Fix = p.window.Need(op.hazard, padding.forHazards)
}

// Issue moves past an op and its padding.
func (p *Padder) Issue(op *Op, padding *Padding) {
	p.machine.waits.Pass(&p.pending, &op.Op, padding.Wait)
	p.window.Issue(op.hazard, padding.forHazards, padding.Fix)
}

// Pending is how many operations may be unfinished on a counter.
func (p *Padder) Pending(counter asm.Counter) int { return p.machine.waits.Length(&p.pending, counter) }

func (p *Padder) copyFrom(other *Padder) {
	p.machine = other.machine
	p.pending.CopyFrom(&other.pending)
	p.window.CopyFrom(&other.window)
}
