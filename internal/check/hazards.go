package check

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// Hazards checks the wait states between instructions.
var Hazards = &Analyzer{
	Name: "hazards",
	Doc:  "reports each instruction that comes too soon after another, where the hardware has no interlock",
	Run:  auditHazards,
}

// shortfalls are the wait states that some code lacks.
type shortfalls struct {
	// inTurn has the hazards in order, each as if those before it were fixed.
	inTurn []hazard.Finding
	// alone has, by index, what each instruction lacks if nothing else is fixed.
	alone map[int]int
}

// hazardCode is a kernel's code as the hazard rules see it. Preparing it is most of their work, so it is done once.
type hazardCode struct {
	rules *hazard.Rules
	ops   []*hazard.Op
}

// shortfallsIn audits a flow whose code is the prepared code, or that with some waits blanked out.
func (c hazardCode) shortfallsIn(ctx context.Context, flow *ir.Flow) (s shortfalls, err error) {
	s.inTurn, err = c.rules.AuditPrepared(ctx, flow, c.ops, true)
	if err != nil || len(s.inTurn) == 0 {
		return s, err
	}
	unfixed, err := c.rules.AuditPrepared(ctx, flow, c.ops, false)
	s.alone = map[int]int{}
	for _, h := range unfixed {
		s.alone[h.Consumer] = h.Nops
	}
	return s, err
}

// nops returns the lines that pass so many wait states.
func (p *Pass) nops(waitStates int) []string { return hazard.Spell(p.Kernel.GPU.ID, waitStates) }

func auditHazards(ctx context.Context, p *Pass) (err error) {
	rules := hazard.For(p.Kernel.GPU, target.Hardware)
	p.hazardCode = hazardCode{rules: rules, ops: rules.PrepareAll(p.Kernel.Code)}
	p.shortfalls, err = p.hazardCode.shortfallsIn(ctx, p.Flow)
	for _, h := range p.shortfalls.inTurn {
		producer, alone := p.Kernel.Place(h.Producer), max(h.Nops, p.shortfalls.alone[h.Consumer])
		message := fmt.Sprintf("%s too few after line %d", counted(h.Nops, "wait state"), producer.Line)
		if alone > h.Nops {
			message += fmt.Sprintf(" once the hazards before it are fixed, and %d until then", alone)
		}
		p.Report(diag.Finding{
			Rule: diag.Hazard, Severity: diag.SeverityError, Place: p.Kernel.Place(h.Consumer), Message: message, WaitStates: h.Nops,
			Related: []diag.Related{{Place: producer, Message: "the hazard starts here"}},
			Fix:     &diag.Fix{Lines: p.nops(alone), InTurn: p.nops(h.Nops)},
		})
	}
	return err
}

// waitsNeededAsGaps returns those of some waits, by index, that cannot be deleted without making a hazard or
// worsening one. A wait instruction is a wait state on some targets, and ends a clause of memory instructions.
//
// The others can all be deleted together. So can any choice of them, which only leaves instructions further apart.
func (p *Pass) waitsNeededAsGaps(ctx context.Context, waits []int) (map[int]bool, error) {
	needed, code := map[int]bool{}, slices.Clone(p.Kernel.Code)
	blank := asm.NewLabel("") // like a deleted line, it takes no time
	for _, i := range waits {
		code[i] = blank
	}
	for len(needed) < len(waits) {
		without, err := p.hazardCode.shortfallsIn(ctx, p.Flow.WithCode(code))
		if err != nil {
			return nil, err
		}
		restore := nearestBefore(p.Flow, without.worseThan(p.shortfalls), func(i int) bool { return code[i] == blank })
		if len(restore) == 0 {
			break
		}
		for _, i := range restore {
			code[i], needed[i] = p.Kernel.Code[i], true
		}
	}
	return needed, nil
}

// worseThan lists the instructions that lack more wait states than they do in other code of the same length.
func (s shortfalls) worseThan(other shortfalls) (consumers []int) {
	for _, i := range slices.Sorted(maps.Keys(s.alone)) {
		if s.alone[i] > other.alone[i] {
			consumers = append(consumers, i)
		}
	}
	if len(consumers) > 0 {
		return consumers
	}
	// A hazard can hide behind a greater one of the same instruction, and show only when an earlier fix cures that.
	before := map[int]int{}
	for _, h := range other.inTurn {
		before[h.Consumer] = h.Nops
	}
	for _, h := range s.inTurn {
		if h.Nops > before[h.Consumer] {
			consumers = append(consumers, h.Consumer)
		}
	}
	return consumers
}

// nearestBefore goes back from each of some instructions, along every path, and returns the first index that matches on each.
func nearestBefore(flow *ir.Flow, starts []int, matches func(index int) bool) (found []int) {
	visited := make([]bool, len(flow.Code))
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		for _, i := range flow.Before(queue[0]) {
			switch {
			case visited[i]:
			case matches(i):
				found = append(found, i)
			default:
				queue = append(queue, i)
			}
			visited[i] = true
		}
	}
	return found
}
