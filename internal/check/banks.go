package check

import (
	"context"
	"fmt"

	"ldsperf/internal/diag"
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Banks prices each LDS access.
var Banks = &Analyzer{
	Name:     "banks",
	Doc:      "reports the bank conflicts and the misalignment of each LDS instruction, over all its executions",
	Requires: []*Analyzer{Executions},
	Run:      priceAccesses,
}

func priceAccesses(_ context.Context, p *Pass) error {
	buffer := make([]int64, 0, p.Launch.WorkItems())
	for i := range p.Accesses {
		access := &p.Accesses[i]
		total := p.tally.totals[access.Site]
		switch {
		case total != nil:
			access.Total = *total
		case access.Site == nil:
			access.Total.Executions = p.runs[access.Index]
		case access.Status != lanes.Unreached:
			access.Total.Executions = 1
		}
		if access.Status != lanes.Known && access.Status != lanes.Assumed {
			continue
		}
		priced, err := ldsmodel.Analyze(p.Kernel.GPU, target.Hardware, access.Site.Access(buffer), false)
		if err != nil {
			return err
		}
		access.Cost, access.Warnings = new(priced.Cost), priced.Warnings
		first := Execution{Ways: priced.Ways, ConflictCycles: priced.ConflictCycles}
		if !access.Total.Worst.isWorseThan(first) {
			access.Total.Worst = first
		}
		access.Total.ConflictCycles = max(access.Total.ConflictCycles, first.ConflictCycles)
		p.reportCost(access)
	}
	return nil
}

func (p *Pass) reportCost(access *Access) {
	if total := &access.Total; total.ConflictCycles > 0 {
		message := fmt.Sprintf("%d-way conflict, %s", total.Worst.Ways, counted(total.Worst.ConflictCycles, "conflict cycle"))
		if total.ConflictCycles != total.Worst.ConflictCycles*total.Executions {
			message += " at worst"
		}
		if total.Executions > 1 {
			message += fmt.Sprintf("; %d in %d executions", total.ConflictCycles, total.Executions)
		}
		if access.Status == lanes.Assumed {
			message += " (assumed)"
		}
		p.Report(diag.Finding{Rule: diag.BankConflict, Severity: diag.SeverityWarning, Place: access.Place, Message: message, CostCycles: total.ConflictCycles})
	}
	for _, warning := range access.Warnings {
		// Misalignment only costs time. The other warnings are of accesses whose effect the model does not know.
		rule := diag.Incomplete
		if warning.Code == "misaligned" {
			rule = diag.BankConflict
		}
		p.Report(diag.Finding{Rule: rule, Kind: warning.Code, Severity: diag.SeverityWarning, Place: access.Place, Message: warning.Message})
	}
}

// counted puts a number before a noun, which it makes plural unless the number is 1.
func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
