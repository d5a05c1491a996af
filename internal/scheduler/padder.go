package scheduler

import (
	"ldsperf/internal/hazard"
	"ldsperf/internal/waitcount"
)

// guards follows waits and nops along the code as it is issued, to inform the choice of what comes next.
// It cannot see back edges, so what is printed is worked out afresh once the order is known.
type guards struct {
	pending waitcount.Pending
	window  hazard.Window
}

// padding is what would be printed before an entry.
type padding struct {
	waitcount.Placed
	waitLines, nops int
}

func (g *guards) copyFrom(other *guards) {
	g.pending.CopyFrom(&other.pending)
	g.window = other.window
}

func (g *guards) paddingFor(p *Program, e *entry) padding {
	pad := padding{Placed: p.waits.Before(&g.pending, &e.Op)}
	pad.waitLines = pad.Final().LineCount(p.GPU.ID)
	pad.nops = g.window.Need(e.hazard, pad.waitLines)
	return pad
}

func (g *guards) pass(p *Program, e *entry, pad padding) {
	p.waits.Pass(&g.pending, &e.Op, pad.Placed)
	g.window.Issue(e.hazard, pad.waitLines, pad.nops)
}
