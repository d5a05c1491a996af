package ldsperf

// AuditReply is what was found in a file.
type AuditReply struct {
	Arch              string       `json:"arch"`
	Model             Model        `json:"model"`
	Kernels           []Kernel     `json:"kernels"`
	UncalledFunctions []string     `json:"uncalled_functions,omitempty"`
	Warnings          []Warning    `json:"warnings,omitempty"`
	Calibration       *Calibration `json:"calibration,omitzero"` // that of the kernel in which a trace spent the most time
}

// Kernel is what was found in one kernel or function.
type Kernel struct {
	Name          string       `json:"name"`                     // empty for a fragment
	DemangledName string       `json:"demangled_name,omitempty"` // of a C++ name
	Function      bool         `json:"function,omitzero"`
	Arch          string       `json:"arch"`
	TargetID      string       `json:"target_id,omitempty"` // where the file states features too, as in gfx90a:xnack+
	Workgroup     [3]int       `json:"workgroup"`
	WaveSize      int          `json:"wave_size"`
	Summary       Summary      `json:"summary"`
	Findings      []Finding    `json:"findings"` // worst first
	Warnings      []Warning    `json:"warnings,omitempty"`
	LDS           []LDSAccess  `json:"lds"`
	Buffers       []Buffer     `json:"buffers,omitzero"` // with Layouts
	Waits         []WaitFault  `json:"waits"`
	Hazards       []Hazard     `json:"hazards"`
	TotalCycles   int          `json:"total_cycles"`
	Loops         []Loop       `json:"loops"`
	Resources     Resources    `json:"resources"`
	Prediction    Prediction   `json:"prediction"`
	Activity      *Activity    `json:"activity,omitzero"`    // if the request asks for it
	Calibration   *Calibration `json:"calibration,omitzero"` // if the file is a trace in which this kernel ran
	Assumptions   Assumptions  `json:"assumptions"`
	Rows          []KernelRow  `json:"rows"`
	// Digest is the same for a kernel's assembly and for the binaries that are built from it. Only an AuditPart gives it.
	Digest string `json:"-"`
}

// Summary is what CI gates on.
type Summary struct {
	ConflictCycles      int  `json:"conflict_cycles"`
	MissingWaits        int  `json:"missing_waits"`
	Hazards             int  `json:"hazards"`
	UnknownLDS          int  `json:"unknown_lds"`
	UnknownInstructions int  `json:"unknown_instructions"`
	Complete            bool `json:"complete"`              // false if something was not understood
	Errors              int  `json:"errors"`                // findings of SeverityError
	Races               int  `json:"races"`                 // those that are errors
	OutOfBounds         int  `json:"out_of_bounds"`         // those that are errors
	TotalConflictCycles int  `json:"total_conflict_cycles"` // over all executions
}

// Place is the instruction that an item is about.
type Place struct {
	Line   int     `json:"line"` // in a binary, it counts the kernel's instructions
	Source *Source `json:"source,omitzero"`
	// CodeAddress is where a binary or its disassembly has the instruction, such as "0x1700".
	CodeAddress string `json:"code_address,omitempty"`
	Index       int    `json:"-"` // in the kernel's code, which tells apart the instructions of a macro's line
}

// Source is a place in the program that the code was compiled from.
type Source struct {
	File      string   `json:"file"`
	Line      int      `json:"line"`
	InlinedAt []Caller `json:"inlined_at,omitempty"` // innermost first
}

// Caller is the place of a call that was inlined.
type Caller = struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// LDSAccess is an LDS instruction.
type LDSAccess struct {
	Place
	Text        string        `json:"text"`
	Status      AddressStatus `json:"status"`
	Reason      string        `json:"reason,omitempty"`
	*AccessCost               // of the first execution
	// Executions is how often a wave runs it: the most of any wave.
	Executions          int             `json:"executions"`
	TotalConflictCycles int             `json:"total_conflict_cycles"`
	Worst               *WorstExecution `json:"worst,omitzero"`
	Warnings            []Warning       `json:"warnings,omitempty"`
	Opcode              string          `json:"opcode,omitempty"`   // with Detail
	Addresses           *AddressLists   `json:"addresses,omitzero"` // with Detail
}

// WorstExecution is the execution of an LDS instruction that has the most conflict cycles.
type WorstExecution struct {
	Ways           int           `json:"ways"`
	ConflictCycles int           `json:"conflict_cycles"`
	Addresses      *AddressLists `json:"addresses,omitzero"` // with Detail
}

// AddressStatus is how far an instruction's addresses can be trusted.
type AddressStatus string

// The statuses.
const (
	AddressKnown     AddressStatus = "known"
	AddressAssumed   AddressStatus = "assumed"
	AddressUnknown   AddressStatus = "unknown"
	AddressUnreached AddressStatus = "unreached" // no wave reaches the line
	NoAddress        AddressStatus = "no_address"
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
	ProducerLine int      `json:"producer_line"`
	Nops         int      `json:"nops"`                // the wait states that are missing; 0 if the cure is not nops
	Fix          string   `json:"fix"`                 // the lines to put before the instruction
	FixAfter     string   `json:"fix_after,omitempty"` // and after it
	Name         string   `json:"hazard"`              // of its row in docs/hazards.md
	Severity     Severity `json:"severity"`
	Message      string   `json:"message"`
}

// KernelRow is one instruction on the timeline.
type KernelRow struct {
	Place
	Text         string `json:"text"`
	StartCycle   int    `json:"start_cycle"`
	StallCycles  int    `json:"stall_cycles"`
	Cause        Cause  `json:"cause,omitzero"`
	WaitsForLine int    `json:"waits_for_line,omitzero"`
	// The rows of a trace that ran have the mean cycles from the end of the instruction before to their own: as measured, and as simulated.
	MeasuredCycles  *float64 `json:"measured_cycles,omitzero"`
	PredictedCycles *float64 `json:"predicted_cycles,omitzero"`
}
