// Package inspect reports on a whole assembly file: its bank conflicts, its
// faulty waits, its hazards and its stalls, each by line.
package inspect

import (
	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// Report is what was found in a file.
type Report struct {
	Arch     string            `json:"arch"`
	Model    target.Model      `json:"model"`
	Kernels  []*Kernel         `json:"kernels"`
	Uncalled []string          `json:"uncalled_functions,omitempty"`
	Warnings []asmfile.Warning `json:"warnings,omitempty"`
}

// Kernel is what was found in one kernel or function.
type Kernel struct {
	Name        string               `json:"name"`
	Function    bool                 `json:"function,omitzero"`
	Workgroup   [3]int               `json:"workgroup"`
	WaveSize    int                  `json:"wave_size"`
	Summary     Summary              `json:"summary"`
	Warnings    []asmfile.Warning    `json:"warnings,omitempty"`
	LDS         []Access             `json:"lds"`
	Waits       []Wait               `json:"waits"`
	Hazards     []Hazard             `json:"hazards"`
	TotalCycles int                  `json:"total_cycles"`
	Loops       []timeline.Loop      `json:"loops"`
	Assumptions timeline.Assumptions `json:"assumptions"`
	Rows        []Row                `json:"rows"`
}

// Summary is what CI gates on.
type Summary struct {
	ConflictCycles      int  `json:"conflict_cycles"`
	MissingWaits        int  `json:"missing_waits"`
	Hazards             int  `json:"hazards"`
	UnknownLDS          int  `json:"unknown_lds"`
	UnknownInstructions int  `json:"unknown_instructions"`
	Complete            bool `json:"complete"`
}

// Place is the instruction that an item is about.
type Place struct {
	Line   int        `json:"line"`
	Source *ir.Source `json:"source,omitzero"`
	index  int        // in the kernel's code
}

// Access is an LDS instruction.
type Access struct {
	Place
	Text   string       `json:"text"`
	Status lanes.Status `json:"status"`
	Reason string       `json:"reason,omitempty"`
	*Cost
	Warnings  []diag.Warning `json:"warnings,omitempty"`
	Opcode    string         `json:"opcode,omitempty"`
	Addresses *addressLists  `json:"addresses,omitzero"`
}

// Cost is that of an access whose addresses are known or assumed.
type Cost struct {
	Cycles         int `json:"cycles"`
	ConflictCycles int `json:"conflict_cycles"`
	Ways           int `json:"ways"`
}

// Wait is a finding of the wait audit.
type Wait struct {
	Place
	Kind    waitcount.Kind `json:"kind"`
	Message string         `json:"message"`
	Fix     string         `json:"fix"`
}

// Hazard is an instruction that comes too soon after another.
type Hazard struct {
	Place
	ProducerLine int    `json:"producer_line"`
	Nops         int    `json:"nops"`
	Fix          string `json:"fix"`
}

// Row is one instruction on the timeline.
type Row struct {
	Place
	Text         string         `json:"text"`
	StartCycle   int            `json:"start_cycle"`
	StallCycles  int            `json:"stall_cycles"`
	Cause        timeline.Cause `json:"cause,omitzero"`
	WaitsForLine int            `json:"waits_for_line,omitzero"`
}
