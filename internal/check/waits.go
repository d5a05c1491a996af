package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/isa"
	"ldsperf/internal/lanes"
	"ldsperf/internal/waitcount"
)

// Waits checks the waits for memory.
var Waits = &Analyzer{
	Name:     "waits",
	Doc:      "reports the waits that are missing, and advises on those that are too strict or redundant",
	Requires: []*Analyzer{Executions, Hazards},
	Run:      auditWaits,
}

var waitRules = map[waitcount.Kind]struct {
	rule     diag.Rule
	severity diag.Severity
}{
	waitcount.Missing:   {diag.MissingWait, diag.SeverityError},
	waitcount.Suspect:   {diag.MissingWait, diag.SeverityWarning},
	waitcount.TooStrict: {diag.TooStrictWait, diag.SeverityNote},
	waitcount.Redundant: {diag.RedundantWait, diag.SeverityNote},
}

func auditWaits(ctx context.Context, p *Pass) error {
	if err := p.doubtRemainders(ctx); err != nil {
		return err
	}
	faults, err := p.auditPossibleWaits(ctx)
	if err != nil {
		return err
	}
	faults = mergeAtOneInstruction(faults)
	if err := p.suspectRemainders(ctx, faults); err != nil {
		return err
	}
	// A wait that counts only as a wait state may be loosened. One that ends a hazard must stay as it is.
	endsHazards := p.hazardCode.rules.WaitsEndHazards()
	var changed []int
	for _, fault := range faults {
		if fault.Fix.Empty() || endsHazards && waitRules[fault.Kind].rule != diag.MissingWait {
			changed = append(changed, fault.Index)
		}
	}
	neededAsGap, err := p.waitsNeededByHazards(ctx, changed)
	if err != nil {
		return err
	}
	for _, fault := range mergeSuspects(p.Kernel.Code, faults) {
		f := p.waitFinding(fault)
		if neededAsGap[fault.Index] {
			if fault.Kind == waitcount.Redundant || endsHazards {
				continue // a nop in its place would gain nothing, or not do
			}
			f.Message = "a later wait covers all that this one retires before any of it is used, but a hazard needs its wait state"
			f.Fix.Lines = hazard.ScalarNops(1)
		}
		p.Report(f)
	}
	p.avoidMovingPendingRegisters()
	return nil
}

func (p *Pass) waitFinding(fault waitcount.Finding) diag.Finding {
	f := diag.Finding{
		Rule: waitRules[fault.Kind].rule, Kind: string(fault.Kind), Severity: waitRules[fault.Kind].severity,
		Place: p.Kernel.Place(fault.Index), Message: fault.Message,
	}
	f.Fix = &diag.Fix{Replaces: f.Rule != diag.MissingWait, Lines: fault.Fix.Lines(p.Kernel.GPU.ID)}
	if f.Rule == diag.MissingWait && fault.Producer != waitcount.NoProducer {
		f.Related = []diag.Related{{Place: p.Kernel.Place(fault.Producer), Message: "this may still be pending"}}
	}
	if fault.OverwritesOperand && fault.Kind == waitcount.Missing {
		f.Rule, f.Kind = diag.Hazard, "expert_wmma_source"
	}
	return f
}

func endsRun(in *asm.Instruction) bool { return in.Kind == asm.Label || in.Has(isa.Barrier) }

func sameForMore(count int) string {
	return fmt.Sprintf("; the same holds for %s before the next barrier or label", counted(count, "more LDS instruction"))
}

// mergeSuspects gives one finding for each run of suspect LDS accesses. A pipelined kernel would otherwise get one for every read.
func mergeSuspects(code []*asm.Instruction, faults []waitcount.Finding) (merged []waitcount.Finding) {
	isSuspectAccess := func(f waitcount.Finding) bool { return f.Kind == waitcount.Suspect && code[f.Index].Has(isa.LDS) }
	continuesRun := func(last, next waitcount.Finding) bool {
		return isSuspectAccess(last) && isSuspectAccess(next) && !slices.ContainsFunc(code[last.Index:next.Index], endsRun)
	}
	for len(faults) > 0 {
		first, length := faults[0], 1
		for length < len(faults) && continuesRun(faults[length-1], faults[length]) {
			length++
		}
		if length > 1 {
			first.Message += sameForMore(length - 1)
		}
		merged, faults = append(merged, first), faults[length:]
	}
	return merged
}

// mergeAtOneInstruction puts faults in the code's order, and makes one of those of one kind at one instruction.
func mergeAtOneInstruction(faults []waitcount.Finding) (merged []waitcount.Finding) {
	slices.SortStableFunc(faults, func(a, b waitcount.Finding) int { return cmp.Or(a.Index-b.Index, cmp.Compare(a.Kind, b.Kind)) })
	for _, f := range faults {
		if last := len(merged) - 1; last >= 0 && merged[last].Index == f.Index && merged[last].Kind == f.Kind {
			merged[last].Fix = merged[last].Fix.Combine(f.Fix)
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

// waitOptions tell the audit of waits what the addresses show. Origin turns its indexes into the kernel's.
func (p *Pass) waitOptions(ctx context.Context, origin func(index int) int) waitcount.AuditOptions {
	return waitcount.AuditOptions{
		Function:      p.Kernel.Function,
		IsWholeKernel: p.Kernel.Descriptor != nil,
		AreApart: func(copied, access int) bool {
			if ctx.Err() != nil { // one long block can ask very often, and the audit is about to stop anyway
				return true
			}
			first, second := p.Sites[origin(copied)], p.Sites[origin(access)]
			return first != nil && second != nil && first.NeverMeets(second)
		},
		IsJudged: func(index int) bool { return p.isJudged(origin(index)) },
		IsRelied: func(wait int) bool { return p.detector.Relied[origin(wait)] },
	}
}

// isJudged reports whether the paths have shown all that depends on the LDS traffic that is pending at an instruction.
func (p *Pass) isJudged(index int) bool {
	if p.wanders {
		return false
	}
	if site := p.Sites[index]; site != nil {
		status, _ := site.Status()
		return p.runs[index] > 0 || status == lanes.Unreached
	}
	// A barrier concerns waves and code that may not have been run.
	return p.Kernel.Code[index].Has(isa.Barrier) && p.runs[index] > 0 && !p.Launch.MayBeLarger && !p.Kernel.Function
}
