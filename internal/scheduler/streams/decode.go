package streams

import (
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/scheduler/rocroller"
	"ldsperf/internal/waitcount"
)

// classified is what follows from an entry's text alone.
type classified struct {
	op    scheduler.Op
	class rocroller.Class
}

// classify gives an entry its op and its class.
func (r *Reader) classify(e *entry) error {
	const mostRecent = 2048
	line, seen := r.recent[e.text]
	if !seen {
		in, err := r.decode(e)
		if err != nil {
			return err
		}
		line = classified{op: r.machine.Prepare(in), class: rocroller.ClassOf(in, r.options.GPU.ID)}
		if in.Kind == asm.Directive || len(r.recent) == mostRecent { // a directive may set a symbol, and so change what a line means
			r.recent = map[string]classified{}
		} else if in.Kind != asm.Label {
			r.recent[e.text] = line
		}
	}
	line.op.ID, line.op.Chain = e.ID, e.Chain
	e.Op, e.profile.Class = line.op, line.class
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
	in, err := r.decoder.Decode(code)
	if err != nil {
		return nil, err
	}
	switch in.Kind {
	case asm.Directive:
		return in, r.takeDirective(code)
	case asm.Label:
		// A label that is a number may be defined again and again.
		if first := r.labels[in.Label]; first != nil && strings.Trim(in.Label, "0123456789") != "" {
			return nil, diag.Invalidf("duplicate_label", "the label %s is also at stream %d, index %d", diag.Quote(in.Label), first.stream(), first.index)
		}
		r.labels[in.Label] = e
	case asm.Operation:
		if err := in.Check(r.options.GPU.ID); err != nil {
			return nil, err
		}
		if in.Second != nil && (!isDual(in) || !isDual(in.Second)) || in.Second == nil && isDual(in) {
			return nil, diag.Invalidf("bad_syntax", "v_dual_* instructions come in pairs joined by ::, and no others do")
		}
		if in.Has(asm.Nop) {
			return in, takeNops(in)
		}
		if spelled := r.respell(in); spelled != code {
			_, comment, _ := strings.Cut(e.text, code)
			e.text = spelled + comment
		}
		return in, checkTrackable(in)
	}
	return in, nil
}

func isDual(in *asm.Instruction) bool { return strings.HasPrefix(in.Name, "v_dual_") }

// takeNops grants an s_nop all the wait states that it names. Nops are printed from their count, in pieces that fit the field.
func takeNops(in *asm.Instruction) error {
	const longest = 200
	in.Nops = int(in.Operands[0].Value) + 1
	if in.Nops > longest+1 {
		return diag.Invalidf("out_of_range", "s_nop takes at most %d here; split it", longest)
	}
	return nil
}

var (
	word    = regexp.MustCompile(`[\w.$@]+\[?`)
	keyword = regexp.MustCompile(`^((v|s|a|acc|ttmp)(\d+(\.[lh])?|\[)|(vcc|exec|flat_scratch|xnack_mask)(_lo|_hi)?|m0|(src_)?scc|off|null|neg|abs|sext|lit)$`)
)

// respell puts registers and modifiers in lower case. The decoder reads any case, but the assembler would take V0 for a symbol.
func (r *Reader) respell(in *asm.Instruction) string {
	if strings.ToLower(in.Text) == in.Text {
		return in.Text
	}
	return word.ReplaceAllStringFunc(in.Text, func(written string) string {
		lower := strings.ToLower(written)
		_, isModifier := in.Modifier(lower)
		if _, isSymbol := r.valueOf(written); lower != written && !isSymbol && written != in.Label && (isModifier || keyword.MatchString(lower)) {
			return lower
		}
		return written
	})
}

// These move the registers that later operands name, or govern the instructions that happen to follow.
var untrackable = []string{
	"s_set_vgpr_msb", "s_set_gpr_idx", "s_movrel", "v_movrel", "v_swaprel",
	"s_setvskip", "s_subvector", "s_cbranch_g_fork", "s_cbranch_i_fork", "s_cbranch_join",
}

func checkTrackable(in *asm.Instruction) error {
	switch {
	case in.Has(asm.Image | asm.Async):
		return diag.Invalidf("not_modelled", "%s cannot be scheduled: its counter is not modelled", in.Name)
	case slices.ContainsFunc(untrackable, func(prefix string) bool { return strings.HasPrefix(in.Name, prefix) }):
		return diag.Invalidf("not_modelled", "%s cannot be scheduled: the registers or the path that it selects are not known from the text", in.Name)
	case in.Has(asm.Branch) && in.Label == "":
		return diag.Invalidf("bad_operands", "%s needs a label: an offset would not survive scheduling", in.Name)
	}
	for _, operand := range in.Operands {
		if r := operand.Registers; r.First < asm.FirstAGPR && r.First >= 256 {
			return diag.Invalidf("not_modelled", "%s needs a register bank to be selected, which cannot be scheduled; start at v255 or below", r)
		}
	}
	return nil
}
