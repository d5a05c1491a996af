package asm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
)

// Meaning is what a name stands for in the code around a line.
type Meaning uint8

// The meanings.
const (
	Undefined Meaning = iota
	Constant
	Address // it is a label
)

// CheckNames judges the symbols that had no value when the line was decoded. It is apart from
// decoding because a label may come later. It returns those that are undefined, which may yet be
// defined in surrounding code, and an error for one that can only be a slip.
func (in *Instruction) CheckNames(meaningOf func(name string) Meaning) (undefined []string, err error) {
	check := func(expression string, takesAddress, isLabel bool, place func() string) {
		for _, name := range namesIn(expression) {
			meaning := Address // "." is the line's own
			if name != "." {
				meaning = meaningOf(name)
			}
			switch {
			case meaning == Address && !takesAddress && name == strings.Trim(expression, "-+~( )"):
				err = diag.Invalidf("bad_operands", "%s is the label %s, whose address does not fit there", place(), diag.Quote(name))
			case meaning != Undefined:
			case !isLabel && !strings.Contains(expression, "@") && looksMistyped(name):
				// Such a slip may well assemble, but the register that was meant would not be waited for.
				err = diag.Invalidf("bad_operands", "%s has %s, which is no defined symbol and looks like a mistyped register or number", place(), diag.Quote(name))
			case !slices.Contains(undefined, name):
				undefined = append(undefined, name)
			}
		}
	}
	for half := in; half != nil && !half.Has(isa.Unknown|isa.Image); half = half.Second {
		for i := range half.Operands {
			if o := &half.Operands[i]; o.Kind == Symbol {
				takesAddress := len(half.Operands) != len(half.Form.Operands) || half.Form.Operands[i].Accepts.Has(isa.Relocation)
				isLabel := half.Has(isa.Branch | isa.Call)
				check(o.Text, takesAddress || isLabel, isLabel, func() string { return fmt.Sprintf("operand %d of %s", i+1, half.Name) })
			}
		}
		for i := range half.Modifiers {
			if m := &half.Modifiers[i]; m.syntax != isa.Flag && !m.isWord && !m.Resolved {
				check(m.Text, false, false, func() string { return m.Name + " of " + half.Name })
			}
		}
	}
	return undefined, err
}

// HasNames reports whether CheckNames has anything to judge.
func (in *Instruction) HasNames() bool { return in.notes != nil && in.notes.hasNames }

// Reject makes Verify fail with an error from CheckNames, unless it already fails.
func (in *Instruction) Reject(err error) {
	if err != nil && in.Verify() == nil {
		in.note().flaw = err
	}
}

// symbolName also matches numbers, so that their letters are not taken for names, and a function's bracket.
var symbolName = regexp.MustCompile(`[\w.$@?]+\(?`)

func namesIn(expression string) (names []string) {
	for _, word := range symbolName.FindAllString(expression, -1) {
		name, _, _ := strings.Cut(word, "@")
		if name != "" && (!isDigit(name[0]) || IsLocalReference(name)) && !strings.HasSuffix(word, "(") {
			names = append(names, name)
		}
	}
	return names
}

// isRelocated reports whether a symbol asks for the linker, as in table@rel32@lo.
func (o *Operand) isRelocated() bool { return strings.Contains(o.Text, "@") }

var (
	functions   = wordSet("max or alignto extrasgprs totalnumvgprs occupancy neg abs sext lit lit64")
	relocations = wordSet("abs32@lo abs32@hi abs64 rel32@lo rel32@hi rel64 gotpcrel gotpcrel32@lo gotpcrel32@hi")
)

// checkExpressions refuses what is wrong with a symbolic operand whatever its names stand for.
func (d *Decoder) checkExpressions(in *Instruction) {
	for i := range in.Operands {
		o := &in.Operands[i]
		if !o.Needs.Has(isa.Relocation) {
			continue
		}
		if in.Has(isa.Branch|isa.Call) && (o.isRelocated() || symbolName.FindString(o.Text) != o.Text) {
			d.refuse("operand %d of %s, %s, must be a label or a number", i+1, in.Name, shown(o))
		}
		for _, word := range symbolName.FindAllString(o.Text, -1) {
			name, isCall := strings.CutSuffix(word, "(")
			symbol, relocation, isRelocated := strings.Cut(name, "@")
			switch {
			case isCall && !functions[strings.ToLower(name)]:
				d.refuse("operand %d of %s calls %s, which is no function that the assembler has", i+1, in.Name, diag.Quote(name))
			case isRelocated && (symbol == "" || !relocations[strings.ToLower(relocation)]):
				d.refuse("operand %d of %s has %s, which is no symbol with a relocation such as @rel32@lo", i+1, in.Name, diag.Quote(name))
			}
		}
	}
}
