package waitcount

import (
	"cmp"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// Leftover is what may be unfinished where control leaves some code, other than by ending the program.
type Leftover struct {
	// Drain is the wait that finishes all of it, stores included.
	Drain Counts
	// Operations are those that later code could run into, in the code's order.
	Operations []Unfinished
}

// Unfinished is an instruction that still holds registers or bytes of the LDS.
type Unfinished struct {
	Index  int             // in the code
	Writes []isa.Registers // that it has yet to write
	Reads  []isa.Registers // that must not be overwritten yet
	Wait   Counts          // the loosest wait after which it holds nothing
}

func (r *Rules) leftover(p *Pending) (left Leftover) {
	for queue, length := range p.lengths {
		if counter := asm.Counter(queue); length > 0 && !registerCounters.Has(counter) {
			left.Drain.Tighten(counter, 0)
		}
	}
	operations := slices.Clone(p.operations)
	slices.SortFunc(operations, func(a, b operation) int {
		return cmp.Or(cmp.Compare(a.producer, b.producer), cmp.Compare(a.registers.First, b.registers.First))
	})
	for _, it := range operations {
		if len(left.Operations) == 0 || left.Operations[len(left.Operations)-1].Index != int(it.producer) {
			left.Operations = append(left.Operations, Unfinished{Index: int(it.producer)})
		}
		u := &left.Operations[len(left.Operations)-1]
		u.Wait.Tighten(it.counter, min(r.loosestCount(p, &it), int(r.counters[it.counter].largestCount)))
		switch it.holds {
		case result:
			u.Writes = slices.Compact(append(u.Writes, it.registers))
		case source:
			u.Reads = slices.Compact(append(u.Reads, it.registers))
		}
		if registerCounters.Has(it.counter) {
			left.Drain.Tighten(it.counter, 0)
		}
	}
	return left
}
