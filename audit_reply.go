package ldsperf

import (
	"context"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/inspect"
)

// AuditReply is what was found in a file.
type AuditReply struct {
	Arch              string    `json:"arch"`
	Model             Model     `json:"model"`
	Kernels           []Kernel  `json:"kernels"`
	UncalledFunctions []string  `json:"uncalled_functions,omitempty"`
	Warnings          []Warning `json:"warnings,omitempty"`
}

// Kernel is what was found in one kernel or function.
type Kernel struct {
	Name        string      `json:"name"` // empty for a fragment
	Function    bool        `json:"function,omitzero"`
	Workgroup   [3]int      `json:"workgroup"`
	WaveSize    int         `json:"wave_size"`
	Summary     Summary     `json:"summary"`
	Warnings    []Warning   `json:"warnings,omitempty"`
	LDS         []LDSAccess `json:"lds"`
	Waits       []WaitFault `json:"waits"`
	Hazards     []Hazard    `json:"hazards"`
	TotalCycles int         `json:"total_cycles"`
	Loops       []Loop      `json:"loops"`
	Assumptions Assumptions `json:"assumptions"`
	Rows        []KernelRow `json:"rows"`
}

// Summary is what CI gates on.
type Summary struct {
	ConflictCycles      int  `json:"conflict_cycles"`
	MissingWaits        int  `json:"missing_waits"`
	Hazards             int  `json:"hazards"`
	UnknownLDS          int  `json:"unknown_lds"`
	UnknownInstructions int  `json:"unknown_instructions"`
	Complete            bool `json:"complete"` // false if something was not understood
}

// Place is the instruction that an item is about.
type Place struct {
	Line   int     `json:"line"`
	Source *Source `json:"source,omitzero"`
	Index  int     `json:"-"` // in the kernel's code, which tells apart the instructions of a macro's line
}

// Source is a place in the program that the code was compiled from.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// LDSAccess is an LDS instruction.
type LDSAccess struct {
	Place
	Text   string        `json:"text"`
	Status AddressStatus `json:"status"`
	Reason string        `json:"reason,omitempty"`
	*AccessCost
	Warnings  []Warning     `json:"warnings,omitempty"`
	Opcode    string        `json:"opcode,omitempty"`   // with Detail
	Addresses *AddressLists `json:"addresses,omitzero"` // with Detail
}

// AddressStatus is how far an instruction's addresses can be trusted.
type AddressStatus string

// The statuses.
const (
	AddressKnown   AddressStatus = "known"
	AddressAssumed AddressStatus = "assumed"
	AddressUnknown AddressStatus = "unknown"
	NoAddress      AddressStatus = "no_address"
)

// AccessCost is that of an access whose addresses are known or assumed.
type AccessCost struct {
	Cycles         int `json:"cycles"`
	ConflictCycles int `json:"conflict_cycles"`
	Ways           int `json:"ways"`
}

// WaitFault is a wait that is missing, or that could be better.
type WaitFault struct {
	Place
	Kind    WaitKind `json:"kind"`
	Message string   `json:"message"`
	Fix     string   `json:"fix"`
}

// WaitKind is what is wrong with a wait.
type WaitKind string

// The kinds of fault in a wait.
const (
	WaitMissing   WaitKind = "missing"    // a value is used too early
	WaitTooStrict WaitKind = "too_strict" // a looser wait would do
	WaitRedundant WaitKind = "redundant"  // the wait retires nothing on any path
	WaitSuspect   WaitKind = "suspect"    // LDS traffic is pending where it may matter
)

// Hazard is an instruction that comes too soon after another.
type Hazard struct {
	Place
	ProducerLine int    `json:"producer_line"`
	Nops         int    `json:"nops"`
	Fix          string `json:"fix"`
}

// KernelRow is one instruction on the timeline.
type KernelRow struct {
	Place
	Text         string `json:"text"`
	StartCycle   int    `json:"start_cycle"`
	StallCycles  int    `json:"stall_cycles"`
	Cause        Cause  `json:"cause,omitzero"`
	WaitsForLine int    `json:"waits_for_line,omitzero"`
}

func newAuditReply(ctx context.Context, report *inspect.Report) AuditReply {
	return AuditReply{
		Arch: report.Arch, Model: ModelHardware, UncalledFunctions: report.Uncalled, Warnings: newLineWarnings(ctx, report.Warnings),
		Kernels: convertAll(report.Kernels, func(k *inspect.Kernel) Kernel { return newKernel(ctx, k) }),
	}
}

func newKernel(ctx context.Context, k *inspect.Kernel) Kernel {
	return Kernel{
		Name: k.Name, Function: k.Function, Workgroup: k.Workgroup, WaveSize: k.WaveSize,
		Summary: Summary(k.Summary), Warnings: newLineWarnings(ctx, k.Warnings),
		LDS: convertAll(k.LDS, func(a inspect.Access) LDSAccess { return newLDSAccess(ctx, a) }),
		Waits: convertAll(k.Waits, func(w inspect.Wait) WaitFault {
			return WaitFault{Place: newPlace(w.Place), Kind: WaitKind(w.Kind), Message: word(ctx, w.Message), Fix: w.Fix}
		}),
		Hazards: convertAll(k.Hazards, func(h inspect.Hazard) Hazard {
			return Hazard{Place: newPlace(h.Place), ProducerLine: h.ProducerLine, Nops: h.Nops, Fix: h.Fix}
		}),
		TotalCycles: k.TotalCycles, Loops: convertAll(k.Loops, newLoop), Assumptions: Assumptions(k.Assumptions),
		Rows: convertAll(k.Rows, func(r inspect.Row) KernelRow {
			return KernelRow{
				Place: newPlace(r.Place), Text: r.Text, StartCycle: r.StartCycle, StallCycles: r.StallCycles,
				Cause: Cause(r.Cause.String()), WaitsForLine: r.WaitsForLine,
			}
		}),
	}
}

func newLDSAccess(ctx context.Context, a inspect.Access) LDSAccess {
	access := LDSAccess{
		Place: newPlace(a.Place), Text: a.Text, Status: AddressStatus(a.Status), Reason: word(ctx, a.Reason),
		AccessCost: (*AccessCost)(a.Cost), Warnings: newWarnings(ctx, a.Warnings), Opcode: a.Opcode,
	}
	if a.Addresses != nil {
		access.Addresses = &AddressLists{site: a.Addresses}
	}
	return access
}

func newPlace(p inspect.Place) Place {
	return Place{Line: p.Line, Source: (*Source)(p.Source), Index: p.Index}
}

func newLineWarnings(ctx context.Context, warnings []asmfile.Warning) []Warning {
	var converted []Warning
	for _, warning := range warnings {
		converted = append(converted, Warning{Code: warning.Code, Message: word(ctx, warning.Message), Line: warning.Line})
	}
	return converted
}
