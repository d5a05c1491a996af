package streams

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
)

// s_clause and s_delay_alu speak of the instructions that follow them, so nothing may be printed in between.
// Hazards are padded as if neither were there. They can therefore be moved, split or dropped once the padding is known.

// prefixes says where those two are printed, by position in the schedule's order.
type prefixes struct {
	program  *Program
	schedule *scheduler.Schedule

	moved    map[int]bool   // the op is not printed in its own place
	before   map[int]string // lines to print after the op's padding
	warnings map[int]diag.Warning
}

func placePrefixes(p *Program, schedule *scheduler.Schedule) *prefixes {
	x := &prefixes{program: p, schedule: schedule, moved: map[int]bool{}, before: map[int]string{}, warnings: map[int]diag.Warning{}}
	if !slices.ContainsFunc(schedule.Order, (*scheduler.Op).IsPrefix) {
		return x
	}
	// The positions of each stream's instructions and labels, and how many of all streams' come before each position.
	byStream, ranks, rank := make([][]int, len(p.streams)), make([]int, len(schedule.Order)), 0
	for i, op := range schedule.Order {
		if schedule.IsPadded(i) {
			rank++
		}
		if op.Kind == asm.Operation || op.Kind == asm.Label {
			ranks[i], rank = rank, rank+1
			if !op.Inserted {
				byStream[op.Chain] = append(byStream[op.Chain], i)
			}
		}
	}
	adjacent := func(a, b int) bool { return ranks[b] == ranks[a]+1 }
	for _, positions := range byStream {
		for n, i := range positions {
			switch op, rest := schedule.Order[i], positions[n+1:]; {
			case op.ClauseLength() > 0:
				x.placeClause(i, rest[:min(len(rest), op.ClauseLength())], adjacent)
			case op.IsPrefix() && len(rest) > 0 && !adjacent(i, rest[0]) && x.takesPrefix(rest[0]):
				x.move(i, rest[0])
			}
		}
	}
	return x
}

// takesPrefix reports whether the op at a position does work, and so may open a clause or be what a hint is about.
func (x *prefixes) takesPrefix(i int) bool {
	op := x.schedule.Order[i]
	return op.HasOpcode() && !op.Tagged(isa.Steers) && !op.Has(isa.Control)
}

func (x *prefixes) move(from, to int) {
	x.moved[from] = true
	x.before[to] += x.program.entryOf(x.schedule.Order[from]).text + "\n"
}

// placeClause keeps a clause whose members are still together. Otherwise each run of them that is gets a clause of its own.
func (x *prefixes) placeClause(at int, members []int, adjacent func(a, b int) bool) {
	order := x.schedule.Order
	if end := slices.IndexFunc(members, func(i int) bool {
		return order[i].Kind == asm.Label || order[i].Has(isa.Control) || order[i].ClauseLength() > 0
	}); end >= 0 {
		members = members[:end]
	}
	whole := len(members) == order[at].ClauseLength() && x.takesPrefix(members[0])
	for n, i := range members {
		isOneLine := !order[i].Has(isa.Wait) && order[i].Nops <= longestNop && !order[i].IsPrefix()
		whole = whole && isOneLine && (n == 0 || adjacent(members[n-1], i))
	}
	if whole {
		if !adjacent(at, members[0]) {
			x.move(at, members[0])
		}
		return
	}
	x.moved[at] = true
	x.warnings[at] = diag.Warningf("clause_split", "the instructions of this clause cannot stay together, so each run of two or more has a clause of its own")
	for len(members) > 0 {
		length := 1
		for x.takesPrefix(members[0]) && length < len(members) && x.takesPrefix(members[length]) && adjacent(members[length-1], members[length]) {
			length++
		}
		if length > 1 {
			x.before[members[0]] += asm.SpellClause(length) + "\n"
		}
		members = members[length:]
	}
}

// longestNop is the most wait states that one s_nop passes.
const longestNop = 16
