package check

import (
	"context"
	"fmt"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/isa"
	"ldsperf/internal/waitcount"
)

// Waits checks the waits for memory.
var Waits = &Analyzer{
	Name:     "waits",
	Doc:      "reports the waits that are missing, and advises on those that are too strict or redundant",
	Requires: []*Analyzer{Addresses, Hazards},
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
	overlap := func(fill, access int) waitcount.Overlap {
		if ctx.Err() != nil { // one long block can ask very often, and the audit is about to stop anyway
			return waitcount.Never
		}
		return p.overlap(fill, access)
	}
	faults, err := waitcount.Audit(ctx, p.Kernel.GPU.ID, p.Flow, waitcount.AuditOptions{Overlap: overlap, Function: p.Kernel.Function})
	if err != nil {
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
	return f
}

// mergeSuspects gives one finding for each run of suspect LDS accesses. A pipelined kernel would otherwise get one for every read.
func mergeSuspects(code []*asm.Instruction, faults []waitcount.Finding) (merged []waitcount.Finding) {
	isSuspectAccess := func(f waitcount.Finding) bool { return f.Kind == waitcount.Suspect && code[f.Index].Has(isa.LDS) }
	endsRun := func(in *asm.Instruction) bool { return in.Kind == asm.Label || in.Has(isa.Barrier) }
	continuesRun := func(last, next waitcount.Finding) bool {
		return isSuspectAccess(last) && isSuspectAccess(next) && !slices.ContainsFunc(code[last.Index:next.Index], endsRun)
	}
	for len(faults) > 0 {
		first, length := faults[0], 1
		for length < len(faults) && continuesRun(faults[length-1], faults[length]) {
			length++
		}
		if length > 1 {
			first.Message += fmt.Sprintf("; the same holds for %s before the next barrier or label", counted(length-1, "more LDS instruction"))
		}
		merged, faults = append(merged, first), faults[length:]
	}
	return merged
}

// overlap compares the first executions of a load into LDS and of an LDS access.
// Those stand for all executions only where neither address ever changes. Otherwise they
// are sure to meet only if the load comes first in the code, and can never be ruled out.
func (p *Pass) overlap(fill, access int) waitcount.Overlap {
	if p.Sites[fill] == nil || p.Sites[access] == nil {
		return waitcount.Maybe
	}
	fillKnown, fillSteady := p.Sites[fill].Exact()
	accessKnown, accessSteady := p.Sites[access].Exact()
	steady := fillSteady && accessSteady
	if !fillKnown || !accessKnown || !steady && access < fill {
		return waitcount.Maybe
	}
	switch atAll, surely := p.Sites[fill].Overlaps(p.Sites[access]); {
	case surely:
		return waitcount.Surely
	case steady && !atAll:
		return waitcount.Never
	}
	return waitcount.Maybe
}
