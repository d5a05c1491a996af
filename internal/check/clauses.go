package check

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// KeepsSize marks the code to which nothing may be added, because a number somewhere counts its bytes.
func (p *Pass) KeepsSize() []bool { return spannedByDistances(p.Flow, p.Kernel) }

// mendClauses keeps edits out of hard clauses, by ending each clause before the first of its lines that any edit changes.
// All the findings in a clause share that one further edit, so they can still be taken in any combination.
func (p *Pass) mendClauses() {
	code := p.Kernel.Code
	clauseOf := map[int]int{} // the index of each member's s_clause
	for i, in := range code {
		for member := i + 1; member <= min(i+in.ClauseLength(), len(code)-1) && code[member].Kind == asm.Operation; member++ {
			clauseOf[member] = i
		}
	}
	inside := map[int][]*diag.Finding{}
	for i := range p.Findings {
		f := &p.Findings[i]
		if clause, isMember := clauseOf[f.Index]; isMember && len(f.Edits) > 0 {
			inside[clause] = append(inside[clause], f)
		}
	}
	for clause, findings := range inside {
		kept := code[clause].ClauseLength()
		for _, f := range findings {
			kept = min(kept, f.Index-clause-1)
		}
		edit, possible := shortenClause(code[clause], &p.Kernel.Positions[clause], kept)
		for _, f := range findings {
			if possible {
				f.Edits = append(f.Edits, edit)
			} else {
				f.Edits, f.NoEdits = nil, "the line is inside an s_clause whose own line cannot be edited; end the clause before it"
			}
		}
	}
}

// shortenClause returns the edit that leaves a clause so many members. One that is too short to be a clause becomes a nop, which keeps its wait state.
func shortenClause(clause *asm.Instruction, position *ir.Position, members int) (edit diag.Edit, possible bool) {
	text := "s_nop 0"
	if members > 1 {
		text = asm.SpellClause(members)
	}
	return diag.Edit{Line: clause.Line, Action: diag.Replace, Text: text}, !isExpanded(position) && !position.AfterLabel && !position.CrossedByComment
}
