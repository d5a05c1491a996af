package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/isa"
	"ldsperf/internal/isa/llvm"
)

// definitions number the parts that many forms share.
type definitions struct {
	kind    string
	texts   []string
	numbers map[string]int
}

func (d *definitions) number(text string) string {
	if _, known := d.numbers[text]; !known {
		d.numbers[text], d.texts = len(d.texts), append(d.texts, text)
	}
	return strconv.Itoa(d.numbers[text])
}

type printer struct{ facts, operands, modifiers definitions }

// printTable writes the format that package isa documents in table.go.
func printTable(w io.Writer, columns []*column) {
	p := printer{
		facts:     definitions{kind: "facts", numbers: map[string]int{}},
		operands:  definitions{kind: "operand", numbers: map[string]int{}},
		modifiers: definitions{kind: "modifiers", numbers: map[string]int{}},
	}
	fmt.Fprintln(w, "# Generated from LLVM 22 by `go generate ./internal/isa`. DO NOT EDIT. table.go describes the format.")
	rows := map[string]uint64{}
	for i, c := range columns {
		fmt.Fprintln(w, "column", i, c.gpu, c.gpu.WaveSize)
		for _, f := range c.forms {
			rows[p.formRow(f)] |= 1 << i
		}
		for _, a := range c.aliases {
			rows[fmt.Sprint("alias ", a.name, " ", spellSuffixes(a.suffixes), " ", a.mnemonic)] |= 1 << i
		}
		for _, k := range c.keywords {
			rows[fmt.Sprint("keyword ", k.name, " ", k.syntax, " ", k.value)] |= 1 << i
		}
	}
	for _, d := range []*definitions{&p.facts, &p.operands, &p.modifiers} {
		for i, text := range d.texts {
			fmt.Fprintln(w, d.kind, i, text)
		}
	}
	for _, row := range slices.Sorted(maps.Keys(rows)) {
		fmt.Fprintf(w, "%s %x\n", row, rows[row])
	}
}

func list(items []string) string { return cmp.Or(strings.Join(items, ","), "-") }

func spellSuffixes(suffixes []string) string {
	var set int
	for _, suffix := range suffixes {
		set |= 1 << slices.Index(isa.Suffixes[:], suffix)
	}
	return strconv.FormatInt(int64(set), 16)
}

func spellSet[Set ~uint64](set Set, names []string) string {
	var members []string
	for bit, name := range names {
		if set>>bit&1 != 0 {
			members = append(members, name)
		}
	}
	return list(members)
}

func spellRanges(ranges []isa.Range) string {
	var texts []string
	for _, r := range ranges {
		texts = append(texts, fmt.Sprint(r.First, "..", r.Last))
	}
	return list(texts)
}

func (f *form) encoding() isa.Encoding {
	switch flags := f.facts.Flags; {
	case f.dualRole() != "":
		return map[string][2]isa.Encoding{"first": {isa.DualFirst, isa.WideDualFirst}, "second": {isa.DualSecond, isa.WideDualSecond}}[f.dualRole()][min(flags&llvm.VOPD3, 1)]
	case flags.Has(llvm.DPP) && f.seed.suffix == "_e64_dpp":
		return isa.E64DPP
	case flags.Has(llvm.DPP):
		return isa.E32DPP
	case flags.Has(llvm.SDWA):
		return isa.E32SDWA
	case flags.Has(llvm.VOP3):
		return isa.E64
	}
	return isa.Plain
}

func (p *printer) formRow(f *form) string {
	operands, writes, reads := f.roles()
	passes := 0
	if f.facts.Flags.Has(llvm.MAI | llvm.WMMA | llvm.SparseWMMA) {
		passes = f.facts.Latency
	}
	traits := f.traits()
	if f.true16 {
		traits |= isa.NeedsTrue16
	}
	facts := fmt.Sprint(spellSet(traits, isa.TraitNames), " ", list(writes), " ", list(reads), " ", passes)

	var operandNumbers, omissions, modifiers []string
	for _, o := range operands {
		role := map[[2]bool]string{{true, false}: "w", {false, true}: "r", {true, true}: "rw", {false, false}: "-"}[[2]bool{o.Written, o.Read}]
		operandNumbers = append(operandNumbers, p.operands.number(
			fmt.Sprint(role, " ", o.Width, " ", spellSet(o.Accepts, isa.KindNames), " ", spellSet(o.Inline, isa.KindNames), " ", spellRanges(o.Ranges))))
	}
	for _, omitted := range f.omissions {
		omissions = append(omissions, strconv.FormatUint(uint64(omitted), 16))
	}
	for _, m := range f.modifiers {
		need := map[bool]string{true: "required", false: "optional"}[m.Required]
		modifiers = append(modifiers, fmt.Sprintf("%s/%s/%s/%s/%s/%x", m.Name, need, isa.SyntaxNames[m.Syntax], spellRanges(m.Ranges), list(m.Words), m.NotAfter))
	}
	return strings.Join([]string{
		"form", f.seed.mnemonic, spellSuffixes(f.suffixes), isa.EncodingNames[f.encoding()], f.operation,
		p.facts.number(facts), list(operandNumbers), list(omissions), p.modifiers.number(cmp.Or(strings.Join(modifiers, " "), "-")),
	}, " ")
}
