package ldsperf

import (
	"context"
	"strings"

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
	End         ScheduleEnd   `json:"end"`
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

// ScheduleEnd is what the code leaves unfinished, for whoever pastes it into a kernel. It covers every way out but s_endpgm.
type ScheduleEnd struct {
	Pending []PendingOperation `json:"pending"`
	Wait    Counts             `json:"wait"` // finishes every memory operation, plain stores too
	Hazards []OpenHazard       `json:"hazards"`
	Fix     string             `json:"fix"`               // the lines that make the code safe whatever follows it
	VGPRMSB int                `json:"vgpr_msb,omitzero"` // what s_set_vgpr_msb is left at
}

// PendingOperation is an entry that may still hold registers, or bytes of the LDS, where the code ends.
type PendingOperation struct {
	Stream int      `json:"stream"`
	Index  int      `json:"index"`
	Text   string   `json:"text"`
	Writes []string `json:"writes,omitempty"` // the registers that it has yet to write
	Reads  []string `json:"reads,omitempty"`  // those that must not be overwritten yet
	Wait   Counts   `json:"wait"`             // the loosest wait for it
}

// OpenHazard is an entry that the code after the schedule may follow too closely.
type OpenHazard struct {
	Stream int    `json:"stream"`
	Index  int    `json:"index"`
	Text   string `json:"text"`
	Name   string `json:"hazard"` // of its row in docs/hazards.md
	Fix    string `json:"fix"`    // the lines that close it, whatever follows
}

func newScheduleReply(ctx context.Context, request *ScheduleRequest, result *streams.Result) ScheduleReply {
	rows := make([]ScheduleRow, 0, result.Len())
	for row := range result.Rows() {
		rows = append(rows, ScheduleRow{
			Stream: row.Stream, Index: row.Index, Text: row.Text, StallSlots: row.StallSlots, Nops: row.Nops, Wait: Counts{row.Wait},
			HazardFix: row.Before, HazardFixAfter: row.After,
			StartCycle: row.StartCycle, StallCycles: row.StallCycles, Cause: Cause(row.Cause.String()), Warnings: newWarnings(ctx, row.Warnings),
		})
	}
	return ScheduleReply{
		Arch: result.Arch, Model: Model(result.Model.String()), Procedure: procedures.canonical(request.Procedure, ProcedurePriority),
		TotalCycles: result.TotalCycles, Loops: convertAll(result.Loops, newLoop), Assumptions: newAssumptions(result.Assumptions, result.Memory),
		Assembly: result.Assembly, Rows: rows, End: newScheduleEnd(&result.End),
	}
}

func newScheduleEnd(end *streams.End) ScheduleEnd {
	return ScheduleEnd{
		Pending: convertAll(end.Pending, func(p streams.Pending) PendingOperation {
			return PendingOperation{Stream: p.Stream, Index: p.Index, Text: p.Text, Writes: p.Writes, Reads: p.Reads, Wait: Counts{p.Wait}}
		}),
		Wait: Counts{end.Drain},
		Hazards: convertAll(end.Hazards, func(h streams.OpenHazard) OpenHazard {
			return OpenHazard{Stream: h.Stream, Index: h.Index, Text: h.Text, Name: string(h.Name), Fix: strings.Join(h.Fix, "\n")}
		}),
		Fix:     strings.Join(end.Fix, "\n"),
		VGPRMSB: end.Banks,
	}
}
