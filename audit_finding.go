package ldsperf

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ldsperf/internal/check"
	"ldsperf/internal/diag"
)

// Finding is one thing that the audit has to say about a kernel.
type Finding struct {
	Rule        Rule     `json:"rule"`
	Severity    Severity `json:"severity"`
	Line        int      `json:"line,omitzero"` // 0 if it is about the kernel as a whole
	Message     string   `json:"message"`
	Source      *Source  `json:"source,omitzero"`
	CodeAddress string   `json:"code_address,omitempty"` // as in a Place
	// Instruction is the text of the instruction, and Operation its mnemonic in the one spelling that all targets share.
	Instruction, Operation string `json:"-"`
	Index                  int    `json:"-"` // in the kernel's code, as Place has it
	// Code tells apart the cases of RuleIncomplete, and marks a bank conflict that comes from misalignment.
	Code       string `json:"code,omitempty"`
	Hazard     string `json:"hazard,omitempty"`     // of RuleHazard: the name of its row in docs/hazards.md
	CostCycles int    `json:"cost_cycles,omitzero"` // over all executions
	// SavingCycles is how much sooner a workgroup would finish without a bank conflict or a spill. Many conflicts are hidden, and have 0.
	SavingCycles *int      `json:"saving_cycles,omitzero"`
	Related      []Related `json:"related,omitempty"`
	// Waves are those of a race: first the one on this line, then the one on the related line.
	Waves []int `json:"waves,omitempty"`
	*Overrun
	// ClearedBy is the layouts that together would clear a bank conflict, one for each buffer in which it lies. It needs Layouts.
	ClearedBy []LayoutChoice `json:"cleared_by,omitempty"`
	// Fingerprint survives moved lines, new comments and renumbered registers. No two of a kernel's findings share one.
	Fingerprint string `json:"fingerprint"`
	// Fix is the instructions that cure the finding, even where it has no edits. In JSON, waits and hazards give them.
	Fix string `json:"-"`
	// Edits cure the finding. All those of a reply are safe together, and so is any choice of whole findings.
	Edits []Edit `json:"edits,omitempty"`
}

// Overrun says where an access is out of bounds.
type Overrun struct {
	Address  int `json:"address"`   // of a byte past the end
	LDSBytes int `json:"lds_bytes"` // what the workgroup has
}

// Rule is the kind of fault that a finding reports.
type Rule string

// The rules.
const (
	RuleMissingWait   Rule = "missing_wait"
	RuleHazard        Rule = "hazard"
	RuleRace          Rule = "race"
	RuleOutOfBounds   Rule = "out_of_bounds"
	RuleBankConflict  Rule = "bank_conflict"
	RuleStall         Rule = "stall"
	RuleTooStrictWait Rule = "too_strict_wait"
	RuleRedundantWait Rule = "redundant_wait"
	RuleSpill         Rule = "spill"
	RuleIncomplete    Rule = "incomplete" // something was not understood, or had to be guessed
)

// Severity is how much a finding matters.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"   // the code gives wrong results by the documented rules
	SeverityWarning Severity = "warning" // the code may be wrong, or loses time
	SeverityNote    Severity = "note"    // advice
)

// Related is another instruction that takes part in a finding.
type Related struct {
	Place
	Message   string `json:"message"`
	Operation string `json:"-"` // as in a Finding
}

// Edit is a change to one whole line of the file, numbered as it was sent.
type Edit struct {
	Line   int        `json:"line"`
	Action EditAction `json:"action"`
	Text   string     `json:"text,omitempty"` // one or more lines, with "\n" between them
}

// EditAction is what an edit does to its line.
type EditAction string

// The actions.
const (
	EditInsertBefore EditAction = "insert_before"
	EditReplace      EditAction = "replace"
	EditDelete       EditAction = "delete"
)

func newFinding(ctx context.Context, r *check.Result, f *diag.Finding) Finding {
	k := r.Kernel
	operation := func(index int) string { return cmp.Or(string(k.Code[index].Op()), k.Code[index].Name) }
	finding := Finding{
		Rule: Rule(f.Rule), Severity: Severity(f.Severity.String()), Line: f.Line, Message: word(ctx, f.Message),
		CostCycles: f.CostCycles, Fingerprint: f.Fingerprint, Waves: f.Waves, Overrun: (*Overrun)(f.Overrun),
	}
	if f.Line > 0 {
		place := newPlace(k, f.Index)
		finding.Source, finding.CodeAddress = place.Source, place.CodeAddress
		finding.Instruction, finding.Operation = k.Code[f.Index].Text, operation(f.Index)
		finding.Index = f.Index
	}
	if f.Rule == diag.Incomplete || f.Rule == diag.BankConflict || f.Rule == diag.Race {
		finding.Code = f.Kind
	}
	if f.Rule == diag.BankConflict {
		finding.addCures(r)
	}
	if f.Rule == diag.Hazard {
		finding.Hazard = f.Kind
	}
	if f.Fix != nil {
		finding.Fix = strings.Join(slices.Concat(f.Fix.Lines, f.Fix.After), "\n")
	}
	if cycles, known := r.SavingOf(f); known {
		finding.SavingCycles = &cycles
	}
	if f.NoEdits != "" {
		finding.Message += "; there is no edit, since " + f.NoEdits
	}
	for _, related := range f.Related {
		finding.Related = append(finding.Related, Related{Place: newPlace(k, related.Index), Message: related.Message, Operation: operation(related.Index)})
	}
	for _, edit := range f.Edits {
		finding.Edits = append(finding.Edits, Edit{Line: edit.Line, Action: EditAction(edit.Action), Text: edit.Text})
	}
	return finding
}
