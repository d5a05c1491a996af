package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/timeline/cu"
)

// Spills reports registers that did not fit.
var Spills = &Analyzer{
	Name:     "spills",
	Doc:      "reports the registers that the compiler spilled, with the time that their loads and stores take",
	Requires: []*Analyzer{Time},
	Run:      findSpills,
}

func (p *Pass) maySpill() bool {
	vgprs, _ := p.Uses(ir.SpilledVGPRs)
	sgprs, _ := p.Uses(ir.SpilledSGPRs)
	return vgprs+sgprs > 0 || slices.ContainsFunc(p.Kernel.Code, func(in *asm.Instruction) bool { return in.Has(isa.Scratch) })
}

func findSpills(ctx context.Context, p *Pass) error {
	vgprs, stated := p.Uses(ir.SpilledVGPRs)
	sgprs, _ := p.Uses(ir.SpilledSGPRs)
	f := diag.Finding{Rule: diag.Spill, Severity: diag.SeverityWarning}
	var (
		changes []cu.Change
		inLoops int
	)
	// A function saves registers on its stack as a matter of course, and scratch may also hold private arrays.
	if vgprs > 0 || !stated && !p.Kernel.Function {
		for i, in := range p.Kernel.Code {
			if !isScratchAccess(in, vgprs > 0) {
				continue
			}
			changes = append(changes, cu.Change{Index: i})
			if !p.Timing.IsInLoop(i) {
				continue
			}
			const mostListed = 8
			if inLoops < mostListed {
				f.Related = append(f.Related, diag.Related{Place: p.Kernel.Place(i), Message: "this scratch access is inside a loop"})
			}
			inLoops++
		}
	}
	if vgprs+sgprs+len(changes) == 0 {
		return nil
	}
	savings, err := p.Timing.WhatIfAll(ctx, changes)
	if err != nil {
		return err
	}
	f.CostCycles, f.Message = whole(savings), describeSpills(vgprs, sgprs)
	switch {
	case inLoops > 0:
		f.Message += fmt.Sprintf("; %d of its %d scratch accesses are inside a loop, and without any a workgroup would save %s", inLoops, len(changes), counted(f.CostCycles, "cycle"))
	case len(changes) > 0:
		f.Message += fmt.Sprintf("; no scratch access is inside a loop, and without any a workgroup would save %s", counted(f.CostCycles, "cycle"))
	case vgprs == 0: // SGPRs go to the lanes of a VGPR, which is cheap.
		f.Severity = diag.SeverityNote
	}
	p.Report(f)
	return nil
}

// isScratchAccess reports whether an instruction goes to private memory. Older code spills through a buffer, with no address for each lane.
func isScratchAccess(in *asm.Instruction, kernelSpills bool) bool {
	if in.Has(isa.Buffer) && in.Has(isa.Load|isa.Store) && !in.Has(isa.IntoLDS) {
		return kernelSpills && len(in.Operands) > 1 && in.Operands[1].Kind == asm.Off
	}
	return in.Has(isa.Scratch)
}

func describeSpills(vgprs, sgprs int) string {
	var files []string
	if vgprs > 0 {
		files = append(files, counted(vgprs, "VGPR"))
	}
	if sgprs > 0 {
		files = append(files, counted(sgprs, "SGPR"))
	}
	if files == nil {
		return "the kernel keeps spilled registers or private arrays in scratch memory"
	}
	return "the kernel spills " + strings.Join(files, " and ")
}
