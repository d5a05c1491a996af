package check

import (
	"context"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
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
}

func traceAddresses(ctx context.Context, p *Pass) (err error) {
	p.Sites, err = p.tracer.Trace(ctx, p.Kernel, p.Flow, p.Launch, nil)
	if err != nil {
		return err
	}
	for i, in := range p.Kernel.Code {
		if !(in.Has(isa.LDS) || in.Form.Guesses.Has(isa.MayAccessLDS)) {
			continue
		}
		access := Access{Place: p.Kernel.Place(i), Site: p.Sites[i]}
		access.Status, access.Reason = statusOf(in, access.Site)
		p.Accesses = append(p.Accesses, access)
		switch access.Status {
		case lanes.Unknown:
			p.Report(diag.Finding{Rule: diag.Incomplete, Kind: unknownAddress, Severity: diag.SeverityWarning, Place: access.Place, Message: access.Reason})
		case lanes.Assumed:
			p.Report(diag.Finding{Rule: diag.Incomplete, Kind: assumedAddress, Severity: diag.SeverityNote, Place: access.Place, Message: access.Reason})
		}
	}
	return nil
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
