package isa

import (
	_ "embed" // for the table
	"slices"
	"strconv"
	"strings"
	"sync"

	"ldsperf/internal/target"
)

// tableText has one row a line, whose first word says what it is. A list is joined by commas, and is "-" if empty.
//
//	column    NUMBER GPU WAVE_SIZE
//	facts     NUMBER TRAITS IMPLICIT_WRITES IMPLICIT_READS LATENCY
//	operand   NUMBER ROLE WIDTH ACCEPTED_KINDS INLINE_KINDS RANGES
//	modifiers NUMBER NAME/NEED/SYNTAX/RANGES/WORDS/NOT_AFTER…
//	form      MNEMONIC SUFFIXES ENCODING OPERATION FACTS OPERANDS OMISSIONS MODIFIERS COLUMNS
//	alias     NAME SUFFIXES MNEMONIC COLUMNS
//	keyword   NAME SYNTAX VALUE COLUMNS
//
// A form refers to facts, operands and modifiers by their numbers. SUFFIXES, OMISSIONS, NOT_AFTER and COLUMNS are sets, in hexadecimal.
//
//go:embed opcodes.txt
var tableText string

// table is the text divided into rows. A row is parsed only when an instruction needs it, so that a program starts quickly.
type table struct {
	columns                    map[string]int // by GPU and wave size
	facts, operands, modifiers []string
	// These are without their first word.
	forms, aliases map[string][]string
	keywords       []string
}

var loadTable = sync.OnceValue(func() *table {
	t := &table{columns: map[string]int{}, forms: make(map[string][]string, 4096), aliases: map[string][]string{}}
	for line := range strings.Lines(tableText) {
		kind, row, _ := strings.Cut(strings.TrimSpace(line), " ")
		key, rest, _ := strings.Cut(row, " ")
		switch kind {
		case "column":
			t.columns[rest] = len(t.columns)
		case "facts":
			t.facts = append(t.facts, rest)
		case "operand":
			t.operands = append(t.operands, rest)
		case "modifiers":
			t.modifiers = append(t.modifiers, rest)
		case "form":
			t.forms[key] = append(t.forms[key], rest)
		case "alias":
			t.aliases[key] = append(t.aliases[key], rest)
		case "keyword":
			t.keywords = append(t.keywords, row)
		}
	}
	return t
})

// inColumn returns the fields of the rows that hold for a column, without the last.
func inColumn(rows []string, column int) (selected [][]string) {
	for _, row := range rows {
		if last := strings.LastIndexByte(row, ' '); parseHex(row[last+1:])>>column&1 != 0 {
			selected = append(selected, strings.Fields(row[:last]))
		}
	}
	return selected
}

// The table is part of the program, and a test parses all of it, so these ignore errors.

func parseHex(text string) uint64 {
	value, _ := strconv.ParseUint(text, 16, 64)
	return value
}

func parseInteger(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}

func parseList(text string) []string {
	if text == "-" {
		return nil
	}
	return strings.Split(text, ",")
}

func parseSet[Set ~uint64](text string, names []string) (set Set) {
	for _, name := range parseList(text) {
		set |= 1 << slices.Index(names, name)
	}
	return set
}

func parseRanges(text string) (ranges []Range) {
	for _, item := range parseList(text) {
		first, last, _ := strings.Cut(item, "..")
		ranges = append(ranges, Range{parseInteger(first), parseInteger(last)})
	}
	return ranges
}

func (t *table) parseForm(gpu target.Target, fields []string) *Form {
	facts := strings.Fields(t.facts[parseInteger(fields[3])])
	f := &Form{
		suffixes:  uint8(parseHex(fields[0])),
		Encoding:  Encoding(slices.Index(EncodingNames, fields[1])),
		Operation: Operation(fields[2]),
		Traits:    parseSet[Traits](facts[0], TraitNames),
		Writes:    parseImplicit(gpu, facts[1]),
		Reads:     parseImplicit(gpu, facts[2]),
		latency:   int(parseInteger(facts[3])),
		Modifiers: parseModifiers(t.modifiers[parseInteger(fields[6])]),
	}
	for _, number := range parseList(fields[4]) {
		f.Operands = append(f.Operands, parseOperand(t.operands[parseInteger(number)]))
	}
	for _, set := range parseList(fields[5]) {
		f.Omissions = append(f.Omissions, uint8(parseHex(set)))
	}
	return f
}

// parseImplicit lists registers in a fixed order, in which exec follows all that an instruction computes it from.
func parseImplicit(gpu target.Target, text string) (registers []Registers) {
	const flatScratchID = 20 // from gfx10 on it is a pair of hardware registers
	mask, flatScratch := uint16(gpu.WaveSize/32), Registers{FirstHardware + flatScratchID, 2}
	if gpu.Generation() == target.GFX9 {
		flatScratch.First = FlatScratch
	}
	names := parseList(text)
	for _, known := range []struct {
		name      string
		registers Registers
	}{
		{"scc", Register(SCC)}, {"vcc", Registers{VCC, mask}}, {"m0", Register(M0)}, {"exec", Registers{EXEC, mask}},
		{"mode", Register(MODE)}, {"flat_scr", flatScratch},
	} {
		if slices.Contains(names, known.name) {
			registers = append(registers, known.registers)
		}
	}
	return registers
}

func parseOperand(row string) Operand {
	fields := strings.Fields(row)
	return Operand{
		Written: strings.Contains(fields[0], "w"),
		Read:    strings.Contains(fields[0], "r"),
		Width:   int(parseInteger(fields[1])),
		Accepts: parseSet[Kinds](fields[2], KindNames),
		Inline:  parseSet[Kinds](fields[3], KindNames),
		Ranges:  parseRanges(fields[4]),
	}
}

func parseModifiers(row string) (modifiers []Modifier) {
	for item := range strings.FieldsSeq(strings.TrimPrefix(row, "-")) {
		fields := strings.Split(item, "/")
		modifiers = append(modifiers, Modifier{
			Name:     fields[0],
			Required: fields[1] == "required",
			Syntax:   Syntax(slices.Index(SyntaxNames, fields[2])),
			Ranges:   parseRanges(fields[3]),
			Words:    parseList(fields[4]),
			NotAfter: uint32(parseHex(fields[5])),
		})
	}
	return modifiers
}
