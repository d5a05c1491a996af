package hazard

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

type clauseKind uint8

const (
	noClause clauseKind = iota
	scalarClause
	vectorClause
)

func clauseOf(in *asm.Instruction) clauseKind {
	switch {
	case in.Has(isa.SMEM):
		return scalarClause
	case in.Has(isa.VectorMemory):
		return vectorClause
	}
	return noClause
}

// A clause is a run of memory instructions of one kind. With XNACK, a fault replays all of
// them, so none may overwrite what one reads. It never changes, and nil is the empty one.
type clause struct {
	kind          clauseKind
	writes, reads isa.RegisterSet
}

// refuses reports whether a nop must end the clause before op.
func (c *clause) refuses(op *Op) bool {
	if c == nil || c.kind != op.clause || c.writes == (isa.RegisterSet{}) {
		return false
	}
	longer := c.with(op)
	for i, word := range longer.writes {
		if word&longer.reads[i] != 0 {
			return true
		}
	}
	// A store might overwrite the memory that a replayed load reads.
	return op.stores
}

// then returns the clause that is open after op. Gap counts the waits and nops before op, any of which ends the old one.
func (c *clause) then(op *Op, gap int) *clause {
	if gap > 0 || op.states > 0 && c != nil && c.kind != op.clause {
		c = nil
	}
	if op.clause == noClause {
		return c
	}
	return new(c.with(op))
}

func (c *clause) with(op *Op) (longer clause) {
	if c != nil {
		longer = *c
	}
	longer.kind = op.clause
	for _, o := range op.operands {
		if o.roles&written != 0 {
			longer.writes.Add(o.Registers)
		}
		if o.roles&(read|implied) != 0 {
			longer.reads.Add(o.Registers)
		}
	}
	return longer
}
