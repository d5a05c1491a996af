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
	Arch     string
	Model    target.Model
	Kernels  []*Kernel
	Uncalled []string
	Warnings []asmfile.Warning
}

// Kernel is what was found in one kernel or function.
type Kernel struct {
	Name        string
	Function    bool
	Workgroup   [3]int
	WaveSize    int
	Summary     Summary
	Warnings    []asmfile.Warning
	LDS         []Access
	Waits       []Wait
	Hazards     []Hazard
	TotalCycles int
	Loops       []timeline.Loop
	Assumptions timeline.Assumptions
	Rows        []Row
}

// Summary is what CI gates on.
type Summary struct {
	ConflictCycles      int
	MissingWaits        int
	Hazards             int
	UnknownLDS          int
	UnknownInstructions int
	Complete            bool
}

// Place is the instruction that an item is about.
type Place struct {
	Line   int
	Source *ir.Source
	Index  int // in the kernel's code
}

// Access is an LDS instruction.
type Access struct {
	Place
	Text   string
	Status lanes.Status
	Reason string
	*Cost
	Warnings  []diag.Warning
	Opcode    string
	Addresses *lanes.Site
}

// Cost is that of an access whose addresses are known or assumed.
type Cost struct {
	Cycles         int
	ConflictCycles int
	Ways           int
}

// Wait is a finding of the wait audit.
type Wait struct {
	Place
	Kind    waitcount.Kind
	Message string
	Fix     string
}

// Hazard is an instruction that comes too soon after another.
type Hazard struct {
	Place
	ProducerLine int
	Nops         int
	Fix          string
}

// Row is one instruction on the timeline.
type Row struct {
	Place
	Text         string
	StartCycle   int
	StallCycles  int
	Cause        timeline.Cause
	WaitsForLine int
}
