package check

import (
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// addEdits turns each finding's fix into edits of the file, or says why it cannot.
func (p *Pass) addEdits() {
	byLine := map[int][]*diag.Finding{}
	for i := range p.Findings {
		if f := &p.Findings[i]; f.Fix != nil && p.Kernel.Positions[f.Index].Origin != ir.FromBinary { // which has no lines to edit
			byLine[f.Line] = append(byLine[f.Line], f)
		}
	}
	if len(byLine) == 0 {
		return
	}
	spanned, instructionsOn := spannedByDistances(p.Flow, p.Kernel), map[int]int{}
	for i, in := range p.Kernel.Code {
		if in.Kind == asm.Operation && isExpanded(&p.Kernel.Positions[i]) {
			instructionsOn[in.Line]++
		}
	}
	for line, findings := range byLine {
		if instructionsOn[line] > 0 {
			declineExpansion(findings, p.Kernel.Positions[findings[0].Index].Origin, instructionsOn[line])
		} else {
			p.editLine(findings, spanned[findings[0].Index])
		}
	}
	p.mendClauses()
}

func isExpanded(position *ir.Position) bool {
	return position.Origin == ir.FromMacro || position.Origin == ir.FromRepetition || position.Origin == ir.FromWords
}

// declineExpansion handles the findings of a line that expands to so many instructions.
func declineExpansion(findings []*diag.Finding, origin ir.Origin, instructions int) {
	reason := "the instruction comes from a macro, whose other uses may need something else"
	switch origin {
	case ir.FromRepetition:
		reason = "the line is repeated, and its other rounds may need something else"
	case ir.FromWords:
		reason = "the instruction is given as data words"
	}
	// Whoever replaces the line replaces all that it expands to, so that is a cure only if it suits them all.
	first := findings[0].Fix
	suitsAll := origin != ir.FromWords && len(findings) == instructions && !slices.ContainsFunc(findings, func(f *diag.Finding) bool {
		return !f.Fix.Replaces || !slices.Equal(f.Fix.Lines, first.Lines)
	})
	for _, f := range findings {
		f.NoEdits = reason
		if f.Fix.Replaces && !suitsAll {
			f.Fix = nil
		}
	}
}

// editLine handles the findings of a line that holds one instruction.
func (p *Pass) editLine(findings []*diag.Finding, spannedByDistance bool) {
	index := findings[0].Index
	position := &p.Kernel.Positions[index]
	// A listing marks where a branch lands only by the address in that line's comment, which a replacement would lose.
	isLanding := index > 0 && p.Kernel.Positions[index-1].Origin == ir.FromAddress
	for _, f := range findings {
		keepsSize := f.Fix.Replaces && len(f.Fix.Lines) == 1 // every wait and nop is one word
		switch {
		case spannedByDistance && (!keepsSize || isLanding):
			f.NoEdits = "a branch or an address is given as a distance across this line, and an edit would make it wrong; change the code that this was built from"
		case position.CrossedByComment:
			f.NoEdits = "a comment of several lines starts or ends on this line"
		case position.AfterLabel && position.End == 0:
			f.NoEdits = "the line holds a label and a /* comment */; put the label on a line of its own"
		case position.AfterLabel:
			f.Edits = []diag.Edit{editAfterLabel(position, findings)}
		case len(f.Fix.After) > 0:
			f.Edits = []diag.Edit{{Line: f.Line, Action: diag.Replace, Text: position.LineText + "\n" + strings.Join(f.Fix.After, "\n")}}
		case !f.Fix.Replaces:
			f.Edits = []diag.Edit{{Line: f.Line, Action: diag.InsertBefore, Text: strings.Join(f.Fix.Lines, "\n")}}
		case len(f.Fix.Lines) > 0:
			f.Edits = []diag.Edit{{Line: f.Line, Action: diag.Replace, Text: strings.Join(f.Fix.Lines, "\n")}}
		default:
			f.Edits = []diag.Edit{{Line: f.Line, Action: diag.Delete}}
		}
	}
}

// editAfterLabel rewrites a line that starts with a label, since a branch would skip what was inserted before
// that. A line can be replaced in only one way, so the edit has the fixes of all its findings, and they share it.
func editAfterLabel(position *ir.Position, findings []*diag.Finding) diag.Edit {
	lines := []string{strings.TrimSpace(position.LineText[:position.Start])}
	statement := []string{position.LineText[position.Start:]}
	var after []string
	for _, f := range findings {
		if f.Fix.Replaces {
			statement = f.Fix.Lines
		} else {
			lines = append(lines, f.Fix.Lines...)
		}
		after = append(after, f.Fix.After...)
	}
	lines = slices.Concat(lines, statement, after)
	return diag.Edit{Line: findings[0].Line, Action: diag.Replace, Text: strings.Join(lines, "\n")}
}

// spannedByDistances marks the code that must keep its size, because a number somewhere counts its bytes.
func spannedByDistances(flow *ir.Flow, k *ir.Kernel) []bool {
	opened := make([]int, len(k.Code)+1) // how many more spans cover each instruction than the one before it
	span := func(first, last int) {
		opened[first]++
		opened[min(last+1, len(k.Code))]--
	}
	for _, b := range flow.Blocks {
		last := b.End - 1
		switch {
		case b.Taken != ir.Nowhere && k.Positions[flow.Blocks[b.Taken].First].Origin == ir.FromAddress:
			label := flow.Blocks[b.Taken].First
			span(min(last, label), max(last, label+1))
		case k.Code[last].Has(isa.Branch) && k.Code[last].Label == "":
			span(0, len(k.Code))
		}
	}
	for i, in := range k.Code {
		if !in.Has(isa.GetPC) {
			continue
		}
		if last, found := lastRelocation(k.Code, i); found {
			span(i+1, last)
		} else {
			span(0, len(k.Code))
		}
	}
	spanned, open := make([]bool, len(k.Code)), 0
	for i := range spanned {
		open += opened[i]
		spanned[i] = open > 0
	}
	return spanned
}

// lastRelocation finds the end of the sum that follows a read of the program counter. Its terms, such
// as f@rel32@lo+4, count the bytes from that read. If it names no symbol, its distance may reach anywhere.
func lastRelocation(code []*asm.Instruction, getPC int) (last int, found bool) {
	const longestSum = 8
	isSymbol := func(o asm.Operand) bool { return o.Kind == asm.Symbol }
	for i := getPC + 1; i < min(getPC+1+longestSum, len(code)) && !code[i].Has(isa.Branch|isa.Jump|isa.Call); i++ {
		if slices.ContainsFunc(code[i].Operands, isSymbol) {
			last, found = i, true
		}
	}
	return last, found
}
