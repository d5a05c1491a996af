package reorder

import (
	"context"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/waitcount"
	"ldsperf/internal/work"
)

// region is Code[first:end]. Its padding is dropped, and the rest are its nodes.
type region struct {
	first, end int
	loop       int // the header of the innermost loop around it
	nodes      []node
	exit       requirement
	// exitOp stands after the last node, to carry the wait that the exit requires.
	exitOp   scheduler.Op
	incoming pendingKinds // what may be unfinished at its start
	renaming *renaming    // nil if nothing can be renamed
}

// node is an instruction of a region.
type node struct {
	index  int // in the kernel's code
	op     *scheduler.Op
	access access
	queue  asm.Counter // that it joins, if it has a ticket
	ticket ticket      // in the original order
	needs  requirement
	after  []int32 // the nodes that memory makes it follow
	clause int     // the index of the s_clause that it was under, or -1
}

// plan is one way to write a region.
type plan struct {
	order []int32         // of nodes
	ops   []*scheduler.Op // by node
	// shifts says, by web, how far its registers have moved. It is nil if none has.
	shifts []int
}

func (g *region) asWritten() *plan {
	p := &plan{order: make([]int32, len(g.nodes)), ops: make([]*scheduler.Op, len(g.nodes))}
	for i := range g.nodes {
		p.order[i], p.ops[i] = int32(i), g.nodes[i].op
	}
	return p
}

// obstacleToAll says why none of the kernel may be reordered, if that is so.
func (r *reorderer) obstacleToAll() string {
	for _, in := range r.Code {
		switch {
		case in.Kind != asm.Operation:
		case in.Has(isa.Unknown) || in.Verify() != nil:
			return "the kernel has an instruction that is not understood, so its effects are not all known"
		case r.IsStrayJump(in):
			return "the kernel jumps to an address that is not known, which might be inside a loop"
		case in.Tagged(isa.Untrackable) && in.Op() != isa.SetVGPRMSB, in.Has(isa.Vector) && in.Dests == 0 && len(in.Writes) == 0 && len(in.Operands) > 0:
			return in.Name + " changes the meaning of other instructions or of their registers"
		}
	}
	return ""
}

// prepareOps makes an op of each element of the code, with the audit's own step, which knows the bank conflicts.
func (r *reorderer) prepareOps() {
	r.ops = make([]scheduler.Op, len(r.Code))
	for i, in := range r.Code {
		r.ops[i] = r.newOp(i, in)
	}
}

// newOp prepares the instruction at an index, or another that stands for it.
func (r *reorderer) newOp(index int, in *asm.Instruction) scheduler.Op {
	op := r.machine.Prepare(in)
	op.Step, op.Explicit.Counts = r.Simulation.Steps[index], waitcount.Counts(in.Wait)
	// The tracker would have every barrier and LDS access wait for all LDS traffic, which a pipelined loop must not.
	// With a buffer for each kind it waits only for registers, and the requirements say the rest.
	switch {
	case in.Has(isa.IntoLDS):
		op.Buffers = []int32{inwardCopies}
	case in.Has(isa.FromLDS):
		op.Buffers = []int32{outwardCopies}
	case in.Has(isa.Barrier):
		op.Buffers = []int32{barriers}
	default:
		op.Buffers = []int32{accesses}
	}
	return op
}

// These are buffers only to the tracker of waits.
const (
	accesses int32 = iota
	inwardCopies
	outwardCopies
	barriers
)

// isPadding reports whether an instruction only delays others, or says how to issue them.
func isPadding(in *asm.Instruction) bool {
	return in.IsIdle() || in.Has(isa.Wait|isa.Nop) || in.Tagged(isa.Steers) && in.Op() != isa.SetVGPRMSB
}

// canMove lists what may move, so that any instruction which is not thought of here stays. Among those that do are
// s_setprio, whose place is the author's choice, writes of MODE and of the VGPR banks, reads of the clock and cache controls.
func canMove(in *asm.Instruction) bool {
	const unusual = isa.Control | isa.GetPC | isa.Message | isa.Flat | isa.Image | isa.FromLDS | isa.Interpolation | isa.CacheControl
	_, isGDS := in.Modifier("gds")
	switch {
	case in.Kind != asm.Operation, in.Has(unusual), isGDS, in.Tagged(isa.ReadsClock | isa.AllocatesVGPRs), in.Op() == isa.GetHardwareReg,
		slices.ContainsFunc(in.Operands, func(o asm.Operand) bool { return o.Kind == asm.Symbol }),
		slices.ContainsFunc(in.Writes, func(r isa.Registers) bool { return r.First >= isa.FirstHardware }):
		return false
	case in.Has(isa.Barrier):
		return len(in.Writes) == 0 && (in.Tagged(isa.ArrivesAtBarrier) || in.Op() == isa.BarrierWait)
	case in.Has(isa.LDS):
		return in.Form.LDS.Bytes > 0 || in.Has(isa.Shuffle)
	case in.Has(isa.SMEM | isa.Tensor):
		return in.Has(isa.Load)
	case in.Has(isa.VectorMemory):
		return in.Has(isa.Load | isa.Store | isa.Atomic)
	}
	return in.Has(isa.Vector|isa.SALU) && len(in.Writes) > 0
}

// hasOwnLine reports whether an element's line can be moved, or have another put before it.
func (r *reorderer) hasOwnLine(index int) bool {
	p := &r.Positions[index]
	return p.Origin == ir.Written && !p.AfterLabel && !p.CrossedByComment && !r.KeepsSize[index]
}

// maxRegion bounds the length of a region, since its accesses are compared in pairs.
const maxRegion = 4096

// findRegions divides the blocks of loops at whatever must stay in place.
func (r *reorderer) findRegions(ctx context.Context) error {
	r.prepareOps()
	incoming, err := r.findPendingKinds(ctx)
	if err != nil {
		return err
	}
	for block, b := range r.flow.Blocks {
		loop, pending := r.nest.Innermost[block], incoming[block]
		for first := b.First; first < b.End && loop != ir.Nowhere; {
			end := r.regionEnd(first, b.End, loop)
			if g := r.newRegion(first, end, loop, pending); len(g.nodes) > 1 && r.budget.pairs < maxPairs {
				const unitsPerPair = 4
				pairs := r.orderAccesses(g)
				if err := work.Spend(ctx, unitsPerPair*pairs); err != nil {
					return err
				}
				if r.budget.pairs, r.regions = r.budget.pairs+pairs, append(r.regions, g); r.budget.pairs >= maxPairs {
					r.obstacles[loop] = "the file has too many accesses in loops to compare them all"
				}
			}
			end = max(end, min(first+1+r.Code[first].ClauseLength(), b.End)) // A clause that cannot move is passed whole.
			for _, in := range r.Code[first:end] {
				r.pass(&pending, in)
			}
			first = end
		}
	}
	return nil
}

// regionEnd returns the end of the longest region that starts at an index. It takes a clause whole or not at all.
func (r *reorderer) regionEnd(first, blockEnd, loop int) int {
	end := first
	for end < blockEnd && end-first < maxRegion {
		next := end + 1 + r.Code[end].ClauseLength()
		for i := end; i < next; i++ {
			if i == blockEnd || !canMove(r.Code[i]) && !isPadding(r.Code[i]) {
				return end
			}
			if !r.hasOwnLine(i) {
				r.obstacles[loop] = r.whyLineStays(i)
				return end
			}
			if i > first && !r.areAdjacent(i-1, i) {
				return end
			}
		}
		end = next
	}
	return end
}

func (r *reorderer) whyLineStays(index int) string {
	switch {
	case r.KeepsSize[index]:
		return "a branch or an address is given as a distance across its code, so that cannot change"
	case r.Positions[index].Origin != ir.Written:
		return "what comes from a macro, a repetition or data words cannot move"
	}
	return "an instruction that shares its line with a label or a long comment cannot move"
}

// areAdjacent reports whether nothing lies between two instructions that the one could not be moved across.
// Any directive but .loc might change what a line means, or whether it is assembled.
func (r *reorderer) areAdjacent(earlier, later int) bool {
	for number := r.Code[earlier].Line + 1; number < r.Code[later].Line; number++ {
		if kindOfLine(r.File.Line(number)) == otherLine {
			return false
		}
	}
	return true
}

// lineKind is what a line between two instructions holds.
type lineKind uint8

const (
	commentLine lineKind = iota // or nothing
	locationLine
	labelLine // of LLVM's debug information. Code that is out of sight might go to any other.
	otherLine
)

func kindOfLine(line string) lineKind {
	code, staysOpen := asm.StripComments(line, false)
	_, rest, isLabel := asm.CutLabel(code)
	switch directive := strings.ToLower(code[:min(len(code), len(".loc "))]); {
	case staysOpen:
	case code == "":
		return commentLine
	case directive == ".loc " || directive == ".loc\t":
		return locationLine
	case isLabel && rest == "" && strings.HasPrefix(code, ".Ltmp"):
		return labelLine
	}
	return otherLine
}

func (r *reorderer) newRegion(first, end, loop int, incoming pendingKinds) *region {
	g := &region{first: first, end: end, loop: loop, incoming: incoming}
	clause, clauseEnd := -1, first
	for i := first; i < end; i++ {
		in := r.Code[i]
		if i >= clauseEnd {
			clause = -1
		}
		if length := in.ClauseLength(); length > 0 {
			clause, clauseEnd = i, i+1+length
		}
		if !isPadding(in) {
			g.nodes = append(g.nodes, node{index: i, op: &r.ops[i], access: r.accessOf(in), clause: clause})
		}
	}
	if len(g.nodes) > 1 {
		g.exitOp = r.machine.Prepare(asm.NewBlank())
	}
	return g
}
