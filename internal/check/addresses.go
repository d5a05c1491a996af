package check

import (
	"context"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Addresses works out what each LDS instruction accesses.
var Addresses = &Analyzer{
	Name:     "addresses",
	Doc:      "runs the waves, and reports the LDS addresses that are unknown or rest on a guess",
	Requires: []*Analyzer{Launch},
	Run:      traceAddresses,
}

// The kinds of finding about an address.
const (
	unknownAddress = "unknown_address"
	assumedAddress = "assumed_address"
)

// Access is an LDS instruction.
type Access struct {
	diag.Place
	Site   *lanes.Site // nil if the bank model does not cover the instruction
	Status lanes.Status
	Reason string // why the addresses are not known

	// Banks sets these, where the addresses are known or assumed.
	Cost     *ldsmodel.Cost
	Warnings []diag.Warning
	// Banks sets this for every access. It has only its executions where there is no cost.
	Total Total
}

func traceAddresses(ctx context.Context, p *Pass) (err error) {
	k, launch := p.Kernel, &p.Launch
	launch.Trips = p.Options.Trips
	// A bound that the author chose is nearly always the size. The compiler's own bound seldom is.
	launch.MayBeSmaller = launch.SizeGuessed && launch.WorkItems() == target.MaxWorkgroupSize || launch.ShapeGuessed
	launch.MayBeLarger = launch.SizeGuessed && launch.WorkItems() != k.MaxWorkItems()
	p.trace, err = p.tracer.Trace(ctx, k, p.Flow, *launch)
	if err != nil {
		return err
	}
	p.Sites = p.trace.Sites
	for i, in := range p.Kernel.Code {
		if !isListed(in, p.Sites[i]) {
			continue
		}
		access := Access{Place: p.Kernel.Place(i), Site: p.Sites[i]}
		access.Status, access.Reason = statusOf(in, access.Site)
		if in.Has(isa.Flat) && access.Status == lanes.Unknown { // it need not be an LDS access at all, so it is only reported
			access.Reason = "this flat access may go to the LDS, and " + access.Reason
		} else {
			p.Accesses = append(p.Accesses, access)
		}
		switch access.Status {
		case lanes.Unknown:
			p.Report(diag.Finding{Rule: diag.Incomplete, Kind: unknownAddress, Severity: diag.SeverityWarning, Place: access.Place, Message: access.Reason})
		case lanes.Assumed:
			p.Report(diag.Finding{Rule: diag.Incomplete, Kind: assumedAddress, Severity: diag.SeverityNote, Place: access.Place, Message: access.Reason})
		}
	}
	return nil
}

// isListed picks the LDS instructions, and the flat accesses that may go there.
func isListed(in *asm.Instruction, site *lanes.Site) bool {
	if in.Has(isa.Flat) && site != nil {
		status, _ := site.Status()
		return status != lanes.NoAddress
	}
	return in.Has(isa.LDS) || in.Form.Guesses.Has(isa.MayAccessLDS)
}

func statusOf(in *asm.Instruction, site *lanes.Site) (lanes.Status, string) {
	switch {
	case site != nil:
		return site.Status()
	case lanes.FormsAddress(in):
		return lanes.Unknown, "the instruction, with these operands and modifiers, is not one that the bank model covers"
	}
	return lanes.NoAddress, ""
}
