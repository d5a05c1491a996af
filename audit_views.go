package ldsperf

import (
	"context"
	"strconv"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// This file builds the audit's reply. Its lists of warnings, waits and hazards are views of the findings, in the code's order.

func newAuditReply(ctx context.Context, report *check.Report, detail bool) AuditReply {
	reply := AuditReply{
		Arch: report.GPU.String(), Model: ModelHardware, UncalledFunctions: report.Uncalled,
		Kernels: convertAll(report.Kernels, func(r *check.Result) Kernel { return newKernel(ctx, r, detail) }),
	}
	reply.Calibration = newCalibration(report.Kernels...)
	for _, warning := range report.Warnings {
		reply.Warnings = append(reply.Warnings, Warning{Code: warning.Code, Message: word(ctx, warning.Message), Line: warning.Line})
	}
	for _, label := range report.UnmatchedTrips {
		reply.Warnings = append(reply.Warnings, Warning{Code: "unknown_loop", Message: "trips names " + diag.Quote(label) + ", which is the label of no loop here"})
	}
	return reply
}

func newKernel(ctx context.Context, r *check.Result, detail bool) Kernel {
	k := r.Kernel
	return Kernel{
		Name: k.Name, Function: k.Function, Arch: k.GPU.String(), Workgroup: r.Launch.Workgroup, WaveSize: k.GPU.WaveSize,
		DemangledName: demangledName(k), TargetID: featuredTargetID(k),
		Summary:     Summary(r.Summary()),
		Findings:    convertAll(diag.WorstFirst(r.Findings), func(f *diag.Finding) Finding { return newFinding(ctx, r, f) }),
		Warnings:    warningsView(ctx, r),
		LDS:         convertAll(r.Accesses, func(a check.Access) LDSAccess { return newLDSAccess(ctx, k, a, detail) }),
		Buffers:     newBuffers(ctx, r, detail),
		Waits:       waitsView(ctx, r),
		Hazards:     hazardsView(r),
		TotalCycles: r.OnePass.TotalCycles,
		Loops:       newKernelLoops(r),
		Resources:   newResources(r),
		Prediction:  newPrediction(r),
		Activity:    newActivity(r),
		Calibration: newCalibration(r),
		Assumptions: newKernelAssumptions(r),
		Rows:        newKernelRows(r),
	}
}

func newPlace(k *ir.Kernel, index int) Place {
	position := &k.Positions[index]
	place := Place{Line: k.Code[index].Line, Source: (*Source)(position.Source), Index: index}
	if position.HasAddress {
		place.CodeAddress = "0x" + strconv.FormatInt(position.Address, 16)
	}
	return place
}

func warningsView(ctx context.Context, r *check.Result) (warnings []Warning) {
	warnings = newWarnings(ctx, r.LaunchWarnings)
	for _, f := range r.FindingsOf(check.Coverage) {
		warnings = append(warnings, Warning{Code: f.Kind, Message: word(ctx, f.Message), Line: f.Line})
	}
	return warnings
}

func waitsView(ctx context.Context, r *check.Result) []WaitFault {
	waits := []WaitFault{}
	for _, f := range r.FindingsOf(check.Waits) {
		if f.Fix != nil && f.Rule != diag.Hazard { // an empty fix would read as advice to delete the line
			place := newPlace(r.Kernel, f.Index)
			waits = append(waits, WaitFault{Place: place, Kind: WaitKind(f.Kind), Message: word(ctx, f.Message), Fix: strings.Join(f.Fix.Lines, "\n")})
		}
	}
	return waits
}

func hazardsView(r *check.Result) []Hazard {
	return convertAll(r.FindingsOf(check.Hazards), func(f diag.Finding) Hazard {
		hazard := Hazard{
			Place: newPlace(r.Kernel, f.Index), ProducerLine: f.Line, Nops: f.WaitStates,
			Name: f.Kind, Severity: Severity(f.Severity.String()), Message: f.Message,
		}
		if len(f.Related) > 0 {
			hazard.ProducerLine = f.Related[0].Line
		}
		if f.Fix != nil {
			hazard.Fix, hazard.FixAfter = strings.Join(f.Fix.InTurn, "\n"), strings.Join(f.Fix.After, "\n")
		}
		return hazard
	})
}

func newLDSAccess(ctx context.Context, k *ir.Kernel, a check.Access, detail bool) LDSAccess {
	access := LDSAccess{
		Place: newPlace(k, a.Index), Text: k.Code[a.Index].Text, Status: AddressStatus(a.Status), Reason: word(ctx, a.Reason),
		Warnings: newWarnings(ctx, a.Warnings), Executions: a.Total.Executions, TotalConflictCycles: a.Total.ConflictCycles,
	}
	if a.Cost != nil {
		access.AccessCost = &AccessCost{Cycles: a.Cost.Cycles, ConflictCycles: a.Cost.ConflictCycles, Ways: a.Cost.Ways}
		access.Worst = &WorstExecution{Ways: a.Total.Worst.Ways, ConflictCycles: a.Total.Worst.ConflictCycles}
	}
	if detail && a.Site != nil {
		access.Opcode = a.Site.Opcode.Name
	}
	if detail && a.Cost != nil {
		access.Addresses = &AddressLists{site: a.Site}
		access.Worst.Addresses = &AddressLists{site: a.Site, execution: a.Total.Worst}
	}
	return access
}

func newKernelRows(r *check.Result) []KernelRow {
	code := r.Kernel.Code
	rows := make([]KernelRow, 0, len(code))
	for i, in := range code {
		if in.Kind != asm.Operation {
			continue
		}
		timing := &r.OnePass.Timings[i]
		row := KernelRow{
			Place: newPlace(r.Kernel, i), Text: in.Text,
			StartCycle: timing.StartCycle, StallCycles: timing.StallCycles(), Cause: Cause(timing.Cause().String()),
		}
		if timing.WaitsFor >= 0 {
			row.WaitsForLine = code[timing.WaitsFor].Line
		}
		row.addMeasurement(&r.Timing)
		rows = append(rows, row)
	}
	return rows
}
