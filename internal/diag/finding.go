package diag

import (
	"cmp"
	"slices"
)

// Rule is the kind of fault that a finding reports.
type Rule string

// The rules.
const (
	MissingWait   Rule = "missing_wait"    // something is used before a wait has shown that it is ready
	Hazard        Rule = "hazard"          // an instruction comes too soon after another, where the hardware has no interlock
	Race          Rule = "race"            // two waves touch one byte of LDS, and no barrier orders them
	OutOfBounds   Rule = "out_of_bounds"   // an access goes past the workgroup's LDS
	BankConflict  Rule = "bank_conflict"   // an LDS access takes more cycles than its size needs
	Stall         Rule = "stall"           // the wave cannot issue an instruction at once
	TooStrictWait Rule = "too_strict_wait" // a looser wait would do
	RedundantWait Rule = "redundant_wait"  // nothing that a wait is for can be pending
	Spill         Rule = "spill"           // registers did not fit, and are kept elsewhere
	Incomplete    Rule = "incomplete"      // something was not understood, or had to be guessed
)

// Severity is how much a finding matters. Graver ones compare greater.
type Severity uint8

// The severities.
const (
	SeverityNote    Severity = iota // advice
	SeverityWarning                 // the code may be wrong, or loses time
	SeverityError                   // the code gives wrong results by the documented rules
)

func (s Severity) String() string { return [...]string{"note", "warning", "error"}[s] }

// Place is an instruction of a kernel. The zero value stands for the kernel or the file as a whole.
type Place struct {
	Line  int // in the file, counted from 1
	Index int // in the kernel's code, which tells apart the instructions that one line expands to
}

// Finding is one thing that the audit has to say about some code.
type Finding struct {
	Rule Rule
	// Kind tells apart the cases of one rule, such as "bad_operands" among the incomplete findings. It may be empty.
	Kind     string
	Severity Severity
	Place
	Message    string
	Related    []Related
	CostCycles int   // that the fault wastes over all its executions, where the rule measures that
	WaitStates int   // that a hazard lacks, once those before it are fixed
	Waves      []int // that take part in a race
	Overrun    *Overrun

	// Fix is the cure in terms of instructions, or nil if there is none.
	Fix *Fix
	// Edits are the same cure in terms of the file's lines. Any choice of whole findings may be applied.
	Edits []Edit
	// NoEdits says why a finding that has a fix has no edits.
	NoEdits string

	// Fingerprint identifies the finding within its kernel, wherever its line moves to and whichever registers it uses.
	Fingerprint string
}

// Overrun is the first byte that is out of bounds, and the size that it is held against.
type Overrun struct{ Address, LDSBytes int }

// Related is another instruction that takes part in a finding.
type Related struct {
	Place
	Message string
}

// Fix is a change to the code at a finding's instruction.
type Fix struct {
	Replaces bool     // the lines take the instruction's place; otherwise they go before it
	Lines    []string // none, to delete the instruction
	After    []string // the lines that must follow the instruction
	// InTurn is for a hazard: the lines that are enough if every hazard before it is fixed too. Lines work without that.
	InTurn []string
}

// Action is what an edit does to its line.
type Action string

// The actions.
const (
	InsertBefore Action = "insert_before"
	Replace      Action = "replace"
	Delete       Action = "delete"
)

// Edit is a change to one whole line of a file, numbered as it was before any edit.
type Edit struct {
	Line   int
	Action Action
	Text   string // one or more lines, with "\n" between them
}

// WorstFirst returns the findings by severity, then by cost, and then in the order given.
func WorstFirst(findings []Finding) []*Finding {
	sorted := make([]*Finding, len(findings))
	for i := range findings {
		sorted[i] = &findings[i]
	}
	slices.SortStableFunc(sorted, func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.CostCycles, a.CostCycles))
	})
	return sorted
}
