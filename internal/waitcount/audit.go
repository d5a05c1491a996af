package waitcount

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// Kind is what is wrong with a wait.
type Kind string

// The kinds of finding.
const (
	Missing   Kind = "missing"    // a value is used too early
	TooStrict Kind = "too_strict" // a looser wait would do
	Redundant Kind = "redundant"  // the wait retires nothing on any path
	Suspect   Kind = "suspect"    // LDS traffic is pending where it may matter
)

// Finding is a fault at one instruction.
type Finding struct {
	Index   int // in the code
	Kind    Kind
	Message string
	Fix     string // lines to put before the instruction or, if it is a wait, in its place
}

// Overlap says whether two instructions touch the same bytes of LDS.
type Overlap uint8

// The answers.
const (
	Maybe Overlap = iota
	Never
	Surely
)

// AuditOptions are what the audit cannot see in the code.
type AuditOptions struct {
	// Overlap compares a load into LDS with a later LDS access, by their indexes. Nil answers Maybe.
	Overlap func(fill, access int) Overlap
	// Function says that the code is no kernel, so that its first waits are for its caller's operations.
	Function bool
}

// Audit checks the waits of finished code along every path, and returns its findings in the code's order.
func Audit(ctx context.Context, gpu target.ID, flow *ir.Flow, options AuditOptions) ([]Finding, error) {
	a := &auditor{Rules: For(gpu, target.Hardware), options: options, code: flow.Code, ops: make([]Op, len(flow.Code)), waits: map[int32]*verdict{}}
	indexes := make([]int32, len(flow.Code))
	for i, in := range flow.Code {
		if a.ops[i] = a.Prepare(in); a.ops[i].traffic == ldsFill {
			indexes[i] = int32(i) // each is a buffer of its own, for Overlap to judge
			a.ops[i].Buffers = indexes[i : i+1]
		}
		if a.ops[i].shuffles || in.Name == "ds_nop" || in.Has(asm.Flat) {
			a.ops[i].traffic = nothing
		}
	}
	a.markFences()
	through := func(block int, start auditState) auditState { return a.through(flow.Blocks[block], start) }
	states, err := ir.Dataflow[auditState]{Through: through, Join: a.joinStates}.Forward(ctx, flow)
	if err != nil {
		return nil, err
	}
	a.reporting = true
	for rank, block := range flow.Order {
		a.reached = rank < flow.Reachable
		if a.through(flow.Blocks[block], states[block]); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	a.judgeWaits()
	slices.SortStableFunc(a.findings, func(x, y Finding) int { return x.Index - y.Index })
	return a.findings, nil
}

type auditor struct {
	*Rules
	options AuditOptions
	code    []*asm.Instruction
	ops     []Op
	waits   map[int32]*verdict

	reporting, reached bool // in the last pass, and in code that the entry reaches
	findings           []Finding
}

// auditState is what is pending, and what would be but for the waits so far.
type auditState struct {
	Pending
	retired []retiree
}

func (a *auditor) joinStates(into *auditState, from auditState) bool {
	grew := into.Join(&from.Pending)
	for _, r := range from.retired {
		grew = a.remember(into, r) || grew
	}
	return grew
}

func (a *auditor) through(block ir.Block, start auditState) (s auditState) {
	s.CopyFrom(&start.Pending)
	s.retired = slices.Clone(start.retired)
	for i := block.First; i < block.End; i++ {
		switch op := &a.ops[i]; {
		case op.Kind != asm.Operation:
		case op.Has(asm.Wait):
			a.passWait(&s, int32(i))
		case op.Has(asm.Unknown) && strings.HasPrefix(op.Name, "v_"):
		case op.Has(asm.Unknown | asm.Call):
			a.forget(&s)
		default:
			a.check(&s, i)
			a.useRetired(&s, i)
			a.issue(&s.Pending, op, i)
			a.afterIssue(&s, i)
		}
	}
	return s
}

// forget passes code that may issue or wait for anything, so that no finding rests on a guess about it.
func (a *auditor) forget(s *auditState) {
	for _, r := range s.retired {
		a.pin(r)
	}
	s.items, s.retired = nil, nil
	for queue, most := range a.maxima {
		s.lengths[queue] = int32(most)
	}
}

// dependence says whether the instruction at an index must wait for a claim.
func (a *auditor) dependence(c claim, index int) Overlap {
	op := &a.ops[index]
	switch {
	case c.conflicts(op):
		if c.counter == asm.DSCounter && op.Has(asm.LDS) && op.Has(asm.Merges) && !c.registers.OverlapsAny(op.Reads) {
			return Never // the other half of the register, and in order
		}
		return Surely
	case !c.ordersLDS(op):
		return Never
	case op.gathers || c.buffer == AnyBuffer || a.options.Overlap == nil:
		return Maybe
	}
	return a.options.Overlap(int(c.buffer), index)
}

// check reports what an instruction does too early, and goes on as if a missing wait were there.
func (a *auditor) check(s *auditState, index int) {
	if need, newest := a.unmet(s, index, Surely); !need.Empty() {
		what := fmt.Sprintf("%s is used while the %s may be pending", newest.registers, a.describe(newest))
		if newest.holds == ldsFill {
			what = fmt.Sprintf("the %s may still be moving these bytes of LDS", a.describe(newest))
		}
		a.report(index, Missing, what, need)
		a.wait(&s.Pending, need)
	}
	if !a.reporting {
		return
	}
	if need, newest := a.unmet(s, index, Maybe); !need.Empty() {
		what := fmt.Sprintf("the %s may be pending, and it is not known whether it touches the same bytes of LDS", a.describe(newest))
		if a.ops[index].gathers {
			what = fmt.Sprintf("the %s may be pending at this barrier, which is wrong if other waves go on to touch its bytes", a.describe(newest))
		}
		a.report(index, Suspect, what, need)
	}
}

// unmet returns the wait for the items that an instruction depends on so surely, and the youngest of them.
func (a *auditor) unmet(s *auditState, index int, surety Overlap) (need Counts, newest item) {
	for _, it := range s.items {
		if a.dependence(it.claim, index) == surety {
			if need.Empty() || it.age < newest.age {
				newest = it
			}
			need.Tighten(it.counter, a.covering(&s.Pending, it))
		}
	}
	return need, newest
}

func (a *auditor) describe(it item) string {
	return fmt.Sprintf("%s on line %d", a.code[it.producer].Name, a.code[it.producer].Line)
}

func (a *auditor) report(index int, kind Kind, message string, fix Counts) {
	if a.reporting {
		a.findings = append(a.findings, Finding{index, kind, message, strings.Join(fix.Lines(a.gpu), "\n")})
	}
}
