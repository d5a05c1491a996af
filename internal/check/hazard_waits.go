package check

import (
	"context"
	"maps"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
)

// waitsNeededByHazards returns those of some waits, by index, that cannot be deleted without making a hazard or worsening
// one. A wait instruction is a wait state, it ends a clause of memory instructions, and on gfx10 it may be a workaround.
//
// The others can all be deleted together. So can any choice of them, which only leaves instructions further apart.
func (p *Pass) waitsNeededByHazards(ctx context.Context, waits []int) (map[int]bool, error) {
	// Each round restores the waits nearest to what got worse. Some hazards
	// reach any distance, so after more rounds than any distance needs, all stay.
	const mostRounds = 32
	needed, code := map[int]bool{}, slices.Clone(p.Kernel.Code)
	blank := asm.NewLabel("") // like a deleted line, it takes no time
	for _, i := range waits {
		code[i] = blank
	}
	for round := 0; len(needed) < len(waits); round++ {
		without, err := p.hazardCode.shortfallsIn(ctx, p.Flow.WithCode(code))
		if err != nil {
			return nil, err
		}
		restore := nearestBefore(p.Flow, without.worseThan(p.shortfalls), func(i int) bool { return code[i] == blank })
		if len(restore) == 0 {
			break
		}
		if round == mostRounds {
			restore = waits
		}
		for _, i := range restore {
			code[i], needed[i] = p.Kernel.Code[i], true
		}
	}
	return needed, nil
}

// worseThan lists the instructions that need more of a fix than they do in other code of the same length.
func (s shortfalls) worseThan(other shortfalls) []int {
	if consumers := needingMore(s.alone, other.alone); len(consumers) > 0 {
		return consumers
	}
	// A hazard can hide behind a greater one of the same instruction, and show only when an earlier fix cures that.
	return needingMore(fixesByConsumer(s.inTurn), fixesByConsumer(other.inTurn))
}

func needingMore(now, before map[int]hazard.Fix) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(i int) bool { return before[i].Covers(now[i]) })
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

// avoidMovingPendingRegisters changes the fixes that move a register onto itself before an instruction that also lacks
// a wait. The two findings' edits may be made in either order, and a move before the wait could undo a pending load.
func (p *Pass) avoidMovingPendingRegisters() {
	var lacksWait map[int]bool
	for _, f := range p.FindingsOf(Hazards) {
		if f.Fix == nil || f.Fix.Replaces || len(f.Fix.Lines) == 0 || !p.shortfalls.alone[f.Index].VectorMove {
			continue
		}
		if lacksWait == nil {
			lacksWait = map[int]bool{}
			for _, other := range p.Findings {
				lacksWait[other.Index] = lacksWait[other.Index] || other.Rule == diag.MissingWait
			}
		}
		if !lacksWait[f.Index] {
			continue
		}
		move := hazard.Fix{VectorMove: true}.Before(p.Kernel.GPU.ID, p.Kernel.Code[f.Index])[0]
		for _, lines := range [][]string{f.Fix.Lines, f.Fix.InTurn} {
			if i := slices.Index(lines, move); i >= 0 {
				lines[i] = hazard.IdleCompare
			}
		}
	}
}
