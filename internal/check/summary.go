package check

import (
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
)

// Summary is what CI gates on.
type Summary struct {
	ConflictCycles      int
	MissingWaits        int // those that are errors
	Hazards             int
	UnknownLDS          int
	UnknownInstructions int
	Complete            bool // everything was understood, though some of it may have been guessed
	Errors              int
	Races               int // those that are errors
	OutOfBounds         int // those that are errors
	TotalConflictCycles int // over all executions
}

// Summary counts the findings.
func (r *Result) Summary() Summary {
	var s Summary
	for _, access := range r.Accesses {
		if access.Cost != nil {
			s.ConflictCycles += access.Cost.ConflictCycles
		}
	}
	hasGap := false
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Severity == diag.SeverityError {
			s.Errors++
		}
		switch {
		case f.Rule == diag.BankConflict:
			s.TotalConflictCycles += f.CostCycles
		case f.Rule == diag.Race && f.Severity == diag.SeverityError:
			s.Races++
		case f.Rule == diag.OutOfBounds && f.Severity == diag.SeverityError:
			s.OutOfBounds++
		case f.Kind == unknownLater || f.Kind == cutPath:
			hasGap = true
		case f.Rule == diag.MissingWait && f.Severity == diag.SeverityError:
			s.MissingWaits++
		case f.Rule == diag.Hazard:
			s.Hazards++
		case f.Kind == unknownAddress:
			s.UnknownLDS++
		}
	}
	uncovered := r.FindingsOf(Coverage)
	for _, f := range uncovered {
		if r.Kernel.Code[f.Index].Has(isa.Unknown) {
			s.UnknownInstructions++
		}
	}
	s.Complete = len(uncovered) == 0 && s.UnknownLDS == 0 && !hasGap
	return s
}
