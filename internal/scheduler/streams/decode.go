package streams

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/scheduler/rocroller"
	"ldsperf/internal/waitcount"
)

// classified is what follows from an entry's text alone.
type classified struct {
	op    scheduler.Op
	class rocroller.Class
	text  string // as it is printed
}

// lineKey is all that the meaning of a line depends on, until a symbol is set.
type lineKey struct {
	text  string
	banks uint8
}

// classify gives an entry its op and its class.
func (r *Reader) classify(e *entry) error {
	const mostRecent = 2048
	written := lineKey{text: e.text, banks: r.decoder.VGPRBanks}
	line, seen := r.recent[written]
	if !seen {
		in, err := r.decode(e)
		if err != nil {
			return err
		}
		line = classified{op: r.machine.Prepare(in), class: rocroller.ClassOf(in, r.options.GPU.ID), text: e.text}
		if in.Kind == asm.Directive || len(r.recent) == mostRecent { // a directive may set a symbol, and so change what a line means
			r.recent = map[lineKey]classified{}
		} else if in.Kind != asm.Label && !in.SetsBanks.Any() {
			r.recent[written] = line
		}
	}
	line.op.ID, line.op.Chain, line.op.Banks = e.ID, e.Chain, written.banks
	e.Op, e.profile.Class, e.text = line.op, line.class, line.text
	if e.HasNames() {
		r.withNames = append(r.withNames, e)
	}
	if e.Has(isa.Export | isa.Interpolation) {
		e.warnings = append(e.warnings, diag.Warningf("not_modelled", "the waits and hazards of exports and interpolation are only partly modelled"))
	}
	if e.Has(isa.NeedsTrue16) {
		e.warn("needs_true16", "on %s, LLVM 22 assembles halves of registers only with -mattr=+real-true16", r.options.GPU)
	}
	return nil
}

// decode reads an entry's text, and refuses what could not be moved among other streams' lines.
func (r *Reader) decode(e *entry) (*asm.Instruction, error) {
	if strings.ContainsFunc(e.text, waitcount.EndsLine) {
		return nil, diag.Invalidf("bad_syntax", `%s has a line break or another control character; give each line an entry, or the stream as "assembly"`, diag.Quote(e.text))
	}
	code, open := asm.StripComments(e.text, false)
	if open {
		return nil, diag.Invalidf("bad_syntax", "a /* comment is not closed in %s", diag.Quote(e.text))
	}
	if plainAssignment(code) {
		in := asm.NewBlank()
		in.Kind, in.Text = asm.Directive, code
		return in, r.takeDirective(e, code)
	}
	in, err := r.decoder.Decode(code)
	if err == nil {
		err = in.Verify()
	}
	if err != nil {
		return nil, err
	}
	switch in.Kind {
	case asm.Directive:
		if err := r.takeDirective(e, code); err != nil {
			return nil, err
		}
	case asm.Label:
		// A label that is a number may be defined again and again.
		if first := r.labels[in.Label]; first != nil && strings.Trim(in.Label, "0123456789") != "" {
			return nil, diag.Invalidf("duplicate_label", "the label %s is also at stream %d, index %d", diag.Quote(in.Label), first.stream(), first.index)
		}
		if _, isSet := r.symbols[in.Label]; isSet {
			return nil, diag.Invalidf("duplicate_label", "the label %s is also a symbol that has been set", diag.Quote(in.Label))
		}
		r.labels[in.Label] = e
	case asm.Operation:
		if in.Has(isa.Nop) {
			return in, takeNops(in)
		}
		if in.Op() == isa.SetVGPRMSB {
			in.Writes = nil // each stream has a setting of its own, so this is no write that another could see
		} else if err := checkTrackable(in); err != nil {
			return nil, err
		}
	}
	e.text = printable(in, e.text)
	return in, nil
}

// takeNops grants an s_nop all the wait states that it names. Nops are printed from their count, in pieces that fit the field.
func takeNops(in *asm.Instruction) error {
	const longest = 200
	in.Nops = int(in.Operands[0].Value) + 1
	if in.Nops > longest+1 {
		return diag.Invalidf("out_of_range", "s_nop takes at most %d here; split it", longest)
	}
	return nil
}

// printable returns a line's text as the assembler wants it. The decoder reads any letter case, but the assembler
// would take V0 for a symbol; and for it, # starts a comment only at the start of a line.
func printable(in *asm.Instruction, text string) string {
	if in.Kind == asm.Comment || in.String() == text {
		return text
	}
	before, comment, found := strings.Cut(text, in.Text)
	if !found { // a comment stands in the middle of the code
		return in.String()
	}
	if code, _ := asm.StripComments(strings.ReplaceAll(comment, "#", "x"), false); code != "" {
		comment = " // " + strings.TrimLeft(comment, " \t#")
	}
	return before + in.String() + comment
}

func checkTrackable(in *asm.Instruction) error {
	switch {
	case in.Has(isa.Image):
		return diag.Invalidf("not_modelled", "%s cannot be scheduled: the operands of image instructions are not modelled", in.Name)
	case in.Op() == isa.Clause && in.ClauseLength() == 0:
		return diag.Invalidf("bad_operands", "s_clause needs a number here, since its instructions must be kept together")
	case in.Tagged(isa.Untrackable):
		return diag.Invalidf("not_modelled", "%s cannot be scheduled: the registers or the path that it selects are not known from the text", in.Name)
	case in.Has(isa.Branch) && in.Label == "":
		return diag.Invalidf("bad_operands", "%s needs a label: an offset would not survive scheduling", in.Name)
	}
	return nil
}
