// Package hazard finds the instructions that come too soon after another where
// the hardware has no interlock, and says what to add so that they no longer do.
//
// Every hazard has a producer, a later consumer, and a [Name]. There are two kinds:
//
//   - On gfx9 a rule asks for a number of wait states between the two. Every instruction
//     is one, and nops make up the rest. These are found by looking back from the consumer.
//   - From gfx10 on, each hazard has a workaround of its own, and many stay open over any
//     distance. These are found by carrying the open ones forwards.
//
// [Rules.Pad] and [Rules.Audit] follow every path through some code. A [Window]
// follows straight-line code an instruction at a time, for a scheduler's search.
package hazard

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Rules are the hazards of one target under one model. They are safe for concurrent use.
type Rules struct {
	gpu         target.ID
	workarounds []*workaround

	list       []rule
	waitsCount bool       // a wait instruction is a wait state
	replayed   isa.Traits // the memory instructions whose clauses XNACK may replay

	producers, consumers index
	between              isa.Traits // of the instructions that some rule wants in between
}

// For returns a target's rules under a model.
func For(gpu target.Target, model target.Model) *Rules {
	r := &Rules{gpu: gpu.ID, workarounds: workaroundsFor(gpu), waitsCount: model == target.Hardware}
	switch {
	case gpu.XNACK && gfx9.Has(gpu.ID):
		r.replayed = isa.SMEM | isa.VectorMemory
	case gpu.XNACK && (gfx101x | gfx1250).Has(gpu.ID):
		r.replayed = isa.SMEM
	}
	r.adopt(target.Hardware, llvmRules, llvmMatrixRules, omissions)
	if model == target.RocRoller {
		r.adopt(target.RocRoller, rocRollerRules)
	}
	return r
}

func (r *Rules) adopt(passesOf target.Model, tables ...[]rule) {
	for _, table := range tables {
		for i := range table {
			if table[i].on.Has(r.gpu) {
				r.add(table[i], passesOf)
			}
		}
	}
}

func (r *Rules) add(row rule, passesOf target.Model) {
	number := len(r.list)
	row.name, row.passesOf = cmp.Or(row.name, RocRollerPadding), passesOf
	r.producers.add(number, row.producer, row.holds, row.within)
	r.consumers.add(number, row.consumer, row.touches, row.within)
	r.between |= row.between
	r.list = append(r.list, row)
}

// waitStates is how many wait states a wait for memory is worth.
func (r *Rules) waitStates(wait Wait) int {
	if r.waitsCount {
		return int(wait.lines)
	}
	return 0
}

// WaitsEndHazards reports whether a wait for memory can be a workaround, so that its counts matter to hazards.
func (r *Rules) WaitsEndHazards() bool { return r.gpu.Generation() == target.GFX10 }

// Code is a program whose lines have been prepared.
type Code struct {
	Flow *ir.Flow
	Ops  []*Op // one for each line of the flow's code
	// Function says that the code is called, so that anything may have run before it.
	Function bool
}

// Finding is an instruction that needs a fix.
type Finding struct {
	// Consumer and Producer are indexes in the flow's code. They are equal if the instruction needs its fix whatever precedes it.
	Consumer, Producer int
	Name               Name // of the hazard that asks for most of the fix
	Doubt              Doubt
	Fix                Fix
}

// Padding is what makes some code safe.
type Padding struct {
	Fixes []Fix // one for each line
	// Open are the hazards that code which follows might run into, in the order of their producers.
	Open []Open
}

// Pad returns the fix that each line needs on every path that reaches it.
// Line i is printed as waits[i], its fix, and then, unless it is a wait, itself.
func (r *Rules) Pad(ctx context.Context, code Code, waits []Wait) (Padding, error) {
	p := &pass{Code: code, rules: r, waits: waits, fixes: make([]Fix, len(code.Ops))}
	if err := p.run(ctx); err != nil {
		return Padding{}, err
	}
	return Padding{Fixes: p.fixes, Open: p.openAtExits()}, nil
}

// AuditOptions choose among the views of some code's hazards.
type AuditOptions struct {
	// Unfixed lists every instruction that needs a fix in the code as it stands.
	// Otherwise each is listed as if the hazards before it had been fixed.
	Unfixed bool
	// OnlyCertain leaves out the hazards that are in doubt.
	OnlyCertain bool
}

// Audit lists the hazards of finished code, in the order of their consumers.
func (r *Rules) Audit(ctx context.Context, code Code, options AuditOptions) ([]Finding, error) {
	p := &pass{Code: code, rules: r, waits: make([]Wait, len(code.Ops)), auditing: true, options: options, fixes: make([]Fix, len(code.Ops))}
	for i, in := range code.Flow.Code {
		if in.Has(isa.Wait) {
			p.waits[i] = WaitOf(in.Wait, 1)
		}
	}
	if err := p.run(ctx); err != nil {
		return nil, err
	}
	slices.SortStableFunc(p.findings, func(a, b Finding) int { return a.Consumer - b.Consumer })
	return p.findings, nil
}

// A pass is one run of Pad or Audit.
type pass struct {
	Code
	rules    *Rules
	waits    []Wait
	auditing bool
	options  AuditOptions

	fixes    []Fix // by line; they stay empty if the code is audited as it stands
	findings []Finding
	exits    []*tracker // by block, the threats at its end
	steps    int        // of work done so far
}

func (p *pass) run(ctx context.Context) error {
	if err := p.countWaitStates(ctx); err != nil {
		return err
	}
	return p.followThreats(ctx)
}

// report records a hazard and, unless the code is audited as it stands, its fix.
func (p *pass) report(f Finding) {
	if p.auditing {
		p.findings = append(p.findings, f)
	}
	if !p.options.Unfixed {
		p.fixes[f.Consumer] = p.fixes[f.Consumer].plus(f.Fix)
	}
}

// maxSteps bounds the work of one pass. The longest straight code takes a tenth of it on gfx9.
const maxSteps = 10 * mostStates * ir.MaxInstructions

// checkBudget fails once the pass has done too much work, or its caller has left.
func (p *pass) checkBudget(ctx context.Context, index int) error {
	if p.steps > maxSteps {
		return diag.OnLine(diag.TooLargef("too many branches meet here to check their hazards; send less code at once"), p.Flow.Code[index].Line)
	}
	return ctx.Err()
}
