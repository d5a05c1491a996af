package ldsperf

import (
	"context"

	"ldsperf/internal/scheduler/streams"
)

// ScheduleReply is scheduled code with its stall table.
type ScheduleReply struct {
	Arch        string        `json:"arch"`
	Model       Model         `json:"model"`
	Procedure   Procedure     `json:"procedure"`
	TotalCycles int           `json:"total_cycles"`
	Loops       []Loop        `json:"loops"`
	Assumptions Assumptions   `json:"assumptions"`
	Assembly    string        `json:"assembly"`
	Rows        []ScheduleRow `json:"rows"` // one for each entry, in the order of issue
}

// ScheduleRow is one entry, as it was issued.
type ScheduleRow struct {
	Stream     int    `json:"stream"`
	Index      int    `json:"index"` // in its stream
	Text       string `json:"text"`
	StallSlots int    `json:"stall_slots"` // as rocRoller's observers saw it
	Nops       int    `json:"nops"`        // wait states before it
	// HazardFix and HazardFixAfter are the instructions other than nops that hazards add before it and after it.
	HazardFix      []string  `json:"hazard_fix,omitempty"`
	HazardFixAfter []string  `json:"hazard_fix_after,omitempty"`
	Wait           Counts    `json:"wait"` // before it
	StartCycle     int       `json:"start_cycle"`
	StallCycles    int       `json:"stall_cycles"`
	Cause          Cause     `json:"cause,omitzero"`
	Warnings       []Warning `json:"warnings,omitempty"`
}

func newScheduleReply(ctx context.Context, request *ScheduleRequest, result *streams.Result) ScheduleReply {
	return ScheduleReply{
		Arch: result.Arch, Model: Model(result.Model.String()), Procedure: procedures.canonical(request.Procedure, ProcedurePriority),
		TotalCycles: result.TotalCycles, Loops: convertAll(result.Loops, newLoop), Assumptions: Assumptions(result.Assumptions),
		Assembly: result.Assembly,
		Rows: convertAll(result.Rows, func(row streams.Row) ScheduleRow {
			return ScheduleRow{
				Stream: row.Stream, Index: row.Index, Text: row.Text, StallSlots: row.StallSlots, Nops: row.Nops, Wait: Counts{row.Wait},
				HazardFix: row.Before, HazardFixAfter: row.After,
				StartCycle: row.StartCycle, StallCycles: row.StallCycles, Cause: Cause(row.Cause.String()), Warnings: newWarnings(ctx, row.Warnings),
			}
		}),
	}
}
