package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/isa"
	"ldsperf/internal/isa/llvm"
)

// form is one encoding of one opcode, as it is being probed.
type form struct {
	seed      line
	facts     llvm.Answer // of the seed
	true16    bool        // it assembles only with the syntax for halves turned on
	operation string

	suffixes  []string
	operands  []isa.Operand
	omissions []uint8
	modifiers []isa.Modifier
	examples  []string // a valid spelling of each modifier
}

// identity tells forms apart. LLVM has an opcode for each pair of dual-issue halves, and the seed's partner is fixed.
func (f *form) identity() string { return f.seed.mnemonic + " " + f.facts.Opcode + " " + f.dualRole() }

func (f *form) dualRole() string {
	switch {
	case f.seed.after != "":
		return "first"
	case f.seed.before != "":
		return "second"
	}
	return ""
}

// Complaints about a combination of operands, made only once each of them has matched. Package asm has those rules.
var combinationComplaint = regexp.MustCompile(`constant bus|one unique literal|all VGPR or AGPR|conflicts with 16-bit operand suffix`)

// accepts reports whether a changed seed is still this form.
func (f *form) accepts(answer llvm.Answer) bool {
	return answer.Opcode == f.facts.Opcode || combinationComplaint.MatchString(answer.Complaint)
}

var unknownName = regexp.MustCompile(`^invalid instruction|^instruction not supported`)

// findSeeds turns LLVM's samples into lines that assemble, one for each form that the GPU has.
func findSeeds(assembler llvm.Assembler, samples []llvm.Answer) []*form {
	candidates := map[string]line{}
	for _, sample := range samples {
		if !sample.Flags.Has(llvm.Image) {
			for _, l := range seedsOf(sample, assembler.GPU.WaveSize) {
				candidates[l.String()] = l
			}
		}
	}
	forms := map[string]*form{}
	try := func(lines []line) (named []line) {
		texts := make([]string, len(lines))
		for i, l := range lines {
			texts[i] = l.String()
		}
		for i, answer := range must(assembler.Describe(texts)) {
			f := &form{seed: lines[i], facts: answer, true16: assembler.True16}
			if !unknownName.MatchString(answer.Complaint) {
				named = append(named, lines[i])
			}
			if answer.Complaint == "" && forms[f.identity()] == nil && f.isSpelledInFull() {
				forms[f.identity()] = f
			}
		}
		return named
	}
	var repaired []line
	for _, l := range try(slices.SortedFunc(maps.Values(candidates), func(a, b line) int { return cmp.Compare(a.String(), b.String()) })) {
		repaired = append(repaired, repairs(l)...)
	}
	try(repaired)
	return slices.SortedFunc(maps.Values(forms), func(a, b *form) int { return cmp.Compare(a.identity(), b.identity()) })
}

// isSpelledInFull is false of a seed that is printed back under another name, or with more operands: that is an alias.
func (f *form) isSpelledInFull() bool {
	printed := parseLine(counterFields.ReplaceAllString(f.ownHalf(f.facts.Text), " 0"))
	return printed.mnemonic == f.seed.mnemonic && len(printed.operands) <= len(f.seed.operands)
}

// ownHalf cuts the partner off a printed dual-issue pair.
func (f *form) ownHalf(printed string) string {
	first, second, isPair := strings.Cut(printed, " :: ")
	if isPair && f.seed.before != "" {
		return second
	}
	return first
}

var (
	counterFields = regexp.MustCompile(` (vmcnt|depctr_\w+)\(.*`)
	vgprNumbers   = regexp.MustCompile(`\bv(\d+|\[(\d+):\d+\])`)
)

func seedsOf(sample llvm.Answer, waveSize int) []line {
	if first, second, isPair := strings.Cut(sample.Text, " :: "); isPair {
		return []line{dualSeed(first, sample, true), dualSeed(second, sample, false)}
	}
	l := parseLine(counterFields.ReplaceAllString(sample.Text, " 0"))
	if l.mnemonic == "s_endpgm" { // its operand is printed only if it is not 0
		l.operands = []string{"1"}
	}
	for i, operand := range l.operands {
		switch {
		case sample.Flags.Has(llvm.Export) && operand == "off":
			l.operands[i] = fmt.Sprint("v", 4*i)
		case operand == "vcc" && waveSize == 32:
			l.operands[i] = "vcc_lo"
		}
	}
	return []line{l}
}

// dualSeed renumbers a half's VGPRs into bank 0, and gives it a partner that is in other banks.
// The narrow encoding needs one odd destination, so an even one forces the wide encoding.
func dualSeed(half string, sample llvm.Answer, isFirst bool) line {
	next := 0
	l := parseLine(vgprNumbers.ReplaceAllStringFunc(half, func(register string) string {
		next += 4
		return spellRange("v", next, widthOf(register))
	}))
	for i, operand := range l.operands {
		if strings.HasPrefix(operand, "s") {
			l.operands[i] = "s4"
		}
	}
	partner := "v_dual_mov_b32 v103, v99"
	if sample.Flags.Has(llvm.VOPD3) {
		partner = "v_dual_mov_b32 v102, v99"
	}
	if isFirst {
		l.after = " :: " + partner
	} else {
		l.before = partner + " :: "
	}
	return l
}

// repairs lists changes that a sample may need, since not every field is valid at 0.
func repairs(l line) (lines []line) {
	switch name := l.mnemonic; {
	case strings.Contains(name, "atomic"): // those that return say so
		return []line{l.with("glc"), l.with("sc0"), l.with("th:TH_ATOMIC_RETURN")}
	case strings.HasPrefix(name, "s_waitcnt_") && len(l.operands) == 2:
		return []line{l.withOperand(0, "null")}
	case strings.HasPrefix(name, "v_writelane"): // it may read only one SGPR
		return []line{l.withOperand(2, l.operands[1])}
	case strings.HasSuffix(name, "f8f6f4"): // the formats decide the widths
		l = l.without("op_sel_hi")
		for a, formatA := range []string{"FP8", "FP6", "FP4"} {
			for b, formatB := range []string{"FP8", "FP6", "FP4"} {
				lines = append(lines,
					l.with(fmt.Sprint("cbsz:", 2*a), fmt.Sprint("blgp:", 2*b)),
					l.with("matrix_a_fmt:MATRIX_FMT_"+formatA, "matrix_b_fmt:MATRIX_FMT_"+formatB))
			}
		}
		return lines
	}
	for _, m := range l.modifiers {
		switch nameOf(m) {
		case "quad_perm": // 64-bit operations have fewer patterns
			lines = append(lines, l.with("row_newbcast:1"), l.with("row_share:1"))
		case "op_sel_hi":
			lines = append(lines, l.without(m))
		case "dst_sel":
			lines = append(lines, l.with("dst_sel:DWORD"))
		}
	}
	return lines
}

// imageForms has one form for each image mnemonic. Their operands, whose widths follow from
// dmask, dim and the address size in some 20,000 combinations, are not probed.
func imageForms(assembler llvm.Assembler, samples []llvm.Answer) (forms []*form) {
	var q questions
	asked := map[string]bool{}
	for _, sample := range samples {
		if name, _, _ := strings.Cut(sample.Text, " "); sample.Flags.Has(llvm.Image) && !asked[name] {
			asked[name] = true
			q.ask(name, func(answer llvm.Answer) {
				if !unknownName.MatchString(answer.Complaint) {
					forms = append(forms, &form{seed: line{mnemonic: name}, facts: sample, suffixes: isa.Suffixes[:2]})
				}
			})
		}
	}
	q.settle(assembler)
	return forms
}

// askSuffixes finds the suffixes that select the form, and gives the seed the most specific, so that no probe slides into another encoding.
func (f *form) askSuffixes(q *questions) {
	for _, suffix := range isa.Suffixes {
		l := f.seed
		l.suffix = suffix
		q.ask(l.String(), func(answer llvm.Answer) {
			// With no suffix the assembler prefers a shorter encoding where the operands allow one.
			if answer.Opcode == f.facts.Opcode || suffix == "" && answer.Complaint == "" {
				f.suffixes = append(f.suffixes, suffix)
			}
			if answer.Opcode == f.facts.Opcode && f.facts.Flags.Has(llvm.VALU) && f.dualRole() == "" {
				f.seed.suffix = suffix
			}
		})
	}
}
