package equiv

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/hazard"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// checkHazards audits both kernels as they stand, and refuses an instruction that lacks more than it did.
func (p *proof) checkHazards(ctx context.Context) error {
	if before, after := p.before.malformedClauses(), p.after.malformedClauses(); after > before {
		return differ(Hazard, "an s_clause covers instructions that cannot form a clause")
	}
	rules := hazard.For(p.before.StrictestGPU(), target.Hardware)
	if len(rules.RiskyShifts(p.after.Code)) > len(rules.RiskyShifts(p.before.Code)) {
		return differ(Hazard, "a 64-bit shift has its amount in the last allocated VGPR")
	}
	found, err := p.after.hazards(ctx, rules)
	if err != nil || len(found) == 0 {
		return err
	}
	original, err := p.before.hazards(ctx, rules)
	if err != nil {
		return err
	}
	lacked := map[int]hazard.Fix{}
	for _, h := range original {
		consumer := p.before.pastPadding(h.Consumer)
		lacked[consumer] = lacked[consumer].Union(h.Fix)
	}
	for _, h := range found {
		if !lacked[p.origin[p.after.pastPadding(h.Consumer)]].Covers(h.Fix) {
			return differ(Hazard, "%q comes too soon after %q (%s)", p.after.Code[h.Consumer].Text, p.after.Code[h.Producer].Text, h.Name)
		}
	}
	return nil
}

func (p *program) hazards(ctx context.Context, rules *hazard.Rules) ([]hazard.Finding, error) {
	return rules.Audit(ctx, hazard.Code{Flow: p.flow, Ops: rules.PrepareAll(p.Code), Function: p.Function}, hazard.AuditOptions{Unfixed: true})
}

// pastPadding returns the first index from the given one that has a counterpart, or else the last of the code.
func (p *program) pastPadding(index int) int {
	for p.roles[index] == padding && index+1 < len(p.code) {
		index++
	}
	return index
}

// malformedClauses counts the s_clauses whose members are not all accesses to one kind of memory.
func (p *program) malformedClauses() (count int) {
	kindOf := func(in *asm.Instruction) [2]bool { return [2]bool{in.Has(isa.SMEM), in.Has(isa.LDS)} }
	for i, in := range p.Code {
		members := p.Code[i+1 : min(i+1+in.ClauseLength(), len(p.Code))]
		if slices.ContainsFunc(members, func(member *asm.Instruction) bool {
			return !member.Has(isa.SMEM|isa.LDS|isa.VectorMemory) || kindOf(member) != kindOf(members[0])
		}) {
			count++
		}
	}
	return count
}
