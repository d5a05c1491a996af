package fix

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// mostRounds bounds how often edits are made and the file is audited again. One finding may stand for
// several faults, so that the others show only once it is cured. Compiled code is done in two or three.
const mostRounds = 16

// addWhatIsMissing cures the missing waits and the hazards, warnings included.
// Waits come first, since each is also a wait state and may save a nop.
func (f *fixer) addWhatIsMissing(ctx context.Context) error {
	return f.editUntilDone(ctx, Safety, []diag.Rule{diag.MissingWait}, []diag.Rule{diag.Hazard})
}

func (f *fixer) loosenWaits(ctx context.Context) error {
	return f.editUntilDone(ctx, Waits, []diag.Rule{diag.TooStrictWait, diag.RedundantWait})
}

// editUntilDone makes the edits of some rules' findings. In each round a kernel gets those of the first group that has any.
func (f *fixer) editUntilDone(ctx context.Context, kind Kind, groups ...[]diag.Rule) error {
	isRefused := make([]bool, len(f.kernels))
	for round, changed := 0, true; changed && round < mostRounds; round++ {
		changes := make([]change, len(f.kernels))
		for i, k := range f.report.Kernels {
			for _, rules := range groups {
				if changes[i].isEmpty() && !isRefused[i] {
					changes[i] = change{edits: editsOf(k, rules), areApart: areApart(k.Sites)}
				}
			}
		}
		proposed := slices.Clone(changes)
		var err error
		if changed, err = f.step(ctx, kind, changes); err != nil {
			return err
		}
		for i := range changes {
			isRefused[i] = isRefused[i] || changes[i].isEmpty() && !proposed[i].isEmpty()
		}
	}
	for i, k := range f.report.Kernels {
		f.declineWhatIsLeft(kind, i, k, slices.Concat(groups...))
	}
	return nil
}

func editsOf(k *check.Result, rules []diag.Rule) (edits []diag.Edit) {
	for i := range k.Findings {
		if finding := &k.Findings[i]; slices.Contains(rules, finding.Rule) {
			edits = append(edits, finding.Edits...)
		}
	}
	return edits
}

func (f *fixer) declineWhatIsLeft(kind Kind, kernel int, k *check.Result, rules []diag.Rule) {
	for i := range k.Findings {
		finding := &k.Findings[i]
		if !slices.Contains(rules, finding.Rule) {
			continue
		}
		reason := cmp.Or(finding.NoEdits, "no added instruction cures it; the audit's finding says what would")
		if len(finding.Edits) > 0 {
			reason = "its edit was not proved, or did not cure it"
		}
		f.decline(kernel, Declined{Kind: kind, Rule: finding.Rule, Line: finding.Line, Reason: reason})
	}
}

// padInTurn makes the edits of hazards count on each other, which takes fewer nops. That is right where all are made.
var padInTurn = &check.Analyzer{
	Name:     "pad in turn",
	Doc:      "gives each hazard the least fix that is enough once those before it are fixed",
	Requires: []*check.Analyzer{check.Waits},
	Run: func(_ context.Context, p *check.Pass) error {
		hazards := p.FindingsOf(check.Hazards)
		if slices.ContainsFunc(hazards, func(f diag.Finding) bool { return p.Kernel.Positions[f.Index].Origin != ir.Written }) {
			return nil
		}
		for _, f := range hazards {
			if f.Fix != nil && len(f.Fix.InTurn) > 0 {
				f.Fix.Lines = f.Fix.InTurn
			}
		}
		return nil
	},
}
