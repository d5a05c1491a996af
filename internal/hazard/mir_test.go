package hazard

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

// A form is an instruction of llc's machine IR whose registers are yet to be chosen.
type form struct {
	text  string
	slots []slot
}

type slot struct {
	file  byte
	width int
}

var placeholder = regexp.MustCompile(`%([vas]?)(\d+)`)

func forms(tb testing.TB, gpu target.Target, file string) (list []form) {
	tb.Helper()
	table, err := os.ReadFile("testdata/" + file)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		targets, text, _ := strings.Cut(line, " ")
		if strings.Contains(targets, strings.TrimPrefix(gpu.String(), "gfx")) {
			list = append(list, parseForm(strings.TrimSpace(text)))
		}
	}
	return list
}

func parseForm(text string) (f form) {
	f.text = placeholder.ReplaceAllStringFunc(text, func(match string) string {
		index, err := strconv.Atoi(match[1:])
		if err != nil {
			width, _ := strconv.Atoi(match[2:])
			index, f.slots = len(f.slots), append(f.slots, slot{match[1], width})
		}
		return fmt.Sprintf("%%[%d]s", index+1)
	})
	return f
}

// fill gives each slot the registers from the one that first chooses, rounded down to their alignment.
func (f form) fill(first func(index int, s slot) int) string {
	operands := make([]any, len(f.slots))
	for i, s := range f.slots {
		alignment := min(s.width, 2)
		if s.file == 's' {
			alignment = s.width
		}
		names, start := make([]string, s.width), first(i, s)/alignment*alignment
		for n := range names {
			names[n] = string(s.file) + "gpr" + strconv.Itoa(start+n)
		}
		operands[i] = "$" + strings.Join(names, "_")
	}
	return fmt.Sprintf(f.text, operands...)
}

// remember spares a function the arguments that it has seen. The same few lines come up thousands of times.
func remember[K comparable, V any](compute func(K) V) func(K) V {
	known := map[K]V{}
	return func(key K) V {
		value, ok := known[key]
		if !ok {
			value = compute(key)
			known[key] = value
		}
		return value
	}
}

// filler is a wait state and nothing else.
const filler = "S_SETPRIO 0"

// padded is llc's answer for one function: a line of assembly for each of its own, and the nops added before it.
type padded struct {
	code []*asm.Instruction
	nops []int
}

// runLLC pads functions, given as lines of machine IR.
func runLLC(tb testing.TB, gpu target.Target, functions [][]string) []padded {
	tb.Helper()
	var input strings.Builder
	for i, lines := range functions {
		// Unless a function uses a0, llc forgets all but the last five instructions of a clause.
		fmt.Fprintf(&input, "---\nname: f%d\nbody: |\n  bb.0:\n  %s\n  S_ENDPGM 0, implicit $agpr0\n...\n", i, strings.Join(lines, "\n  "))
	}
	xnack := map[bool]string{false: "-mattr=-xnack", true: "-mattr=+xnack"}[gpu.XNACK]
	output := testenv.Run(tb, input.String(), "llc-22", "-x=mir", "-mtriple=amdgcn", "-mcpu="+gpu.String(), xnack, "-start-before=post-RA-hazard-rec")
	listings := strings.Split(output, "; %bb.0:\n")[1:]
	if len(listings) != len(functions) {
		tb.Fatalf("llc printed %d of %d functions", len(listings), len(functions))
	}
	decodeLine := remember(func(line string) *asm.Instruction {
		line, _, _ = strings.Cut(strings.Replace(line, "; %bb.", "fallthrough", 1), ";")
		return decode(tb, gpu, line)[0]
	})
	answers := make([]padded, len(functions))
	for i, listing := range listings {
		listing, _, _ = strings.Cut(listing, "\ts_endpgm")
		var printed []*asm.Instruction
		for line := range strings.Lines(listing) {
			if in := decodeLine(line); in.Kind != asm.Comment {
				printed = append(printed, in)
			}
		}
		answers[i] = separateNops(functions[i], printed)
		if len(answers[i].code) != len(functions[i]) {
			tb.Fatalf("llc made %d lines of %d:\n%.2000s", len(answers[i].code), len(functions[i]), listing)
		}
	}
	return answers
}

func separateNops(given []string, printed []*asm.Instruction) (p padded) {
	added := 0
	for _, in := range printed {
		if next := len(p.code); in.Has(isa.Nop) && next < len(given) && !strings.HasPrefix(given[next], "S_NOP") {
			added += in.Nops
			continue
		}
		p.code, p.nops, added = append(p.code, in), append(p.nops, added), 0
	}
	return p
}

// runFragments pads many pieces of straight-line code, each on its own.
func runFragments(tb testing.TB, gpu target.Target, fragments [][]string) []padded {
	tb.Helper()
	var joined []string
	for _, lines := range fragments {
		joined = append(append(joined, lines...), "S_NOP 31")
	}
	rest := runLLC(tb, gpu, [][]string{joined})[0]
	answers := make([]padded, len(fragments))
	for i, lines := range fragments {
		n := len(lines)
		answers[i], rest = padded{rest.code[:n], rest.nops[:n]}, padded{rest.code[n+1:], rest.nops[n+1:]}
	}
	return answers
}
