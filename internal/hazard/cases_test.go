package hazard

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

var models = []target.Model{target.RocRoller, target.Hardware}

func decode(tb testing.TB, gpu target.Target, lines ...string) []*asm.Instruction {
	tb.Helper()
	decoder := asm.NewDecoder(gpu, nil)
	code := make([]*asm.Instruction, len(lines))
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "//")
		in, err := decoder.Decode(strings.TrimSpace(line))
		if err != nil || in.Has(isa.Unknown) {
			tb.Fatalf("%s cannot decode %q: %v", gpu, line, err)
		}
		code[i] = in
	}
	return code
}

func flowOf(tb testing.TB, code []*asm.Instruction) *ir.Flow {
	tb.Helper()
	flow, err := ir.NewFlow(code)
	if err != nil {
		tb.Fatal(err)
	}
	return flow
}

// printedWaits gives each wait in the code its one line.
func printedWaits(code []*asm.Instruction) []int {
	lines := make([]int, len(code))
	for i, in := range code {
		if in.Has(isa.Wait) {
			lines[i] = 1
		}
	}
	return lines
}

func pad(tb testing.TB, rules *Rules, code []*asm.Instruction) []int {
	tb.Helper()
	nops, err := rules.Pad(tb.Context(), flowOf(tb, code), rules.PrepareAll(code), printedWaits(code))
	if err != nil {
		tb.Fatal(err)
	}
	return nops
}

func padByWindow(rules *Rules, code []*asm.Instruction, waitLines []int) []int {
	var w Window
	nops := make([]int, len(code))
	for i, in := range code {
		op := rules.Prepare(in)
		nops[i] = w.Need(&op, waitLines[i])
		w.Issue(&op, waitLines[i], nops[i])
	}
	return nops
}

// spelled returns the code with its nops.
func spelled(gpu target.ID, code []*asm.Instruction, nops []int) (lines []string) {
	for i, in := range code {
		if lines = append(lines, Spell(gpu, nops[i])...); in.Kind != asm.Comment {
			lines = append(lines, in.Text)
		}
	}
	return lines
}

// Whatever order a case's schedule has, its nops follow from that order.
func TestScheduleCases(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "cases/schedule.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name    string
		Request struct{ Arch string }
		Expect  struct{ Assembly []string }
	}
	if err := json.Unmarshal(text, &cases); err != nil {
		t.Fatal(err)
	}
	hazards := 0
	for _, c := range cases {
		if strings.HasPrefix(c.Name, "hazard/") {
			hazards++
		}
		gpu, err := target.Parse(c.Request.Arch)
		if err != nil {
			t.Fatal(err)
		}
		code := slices.DeleteFunc(decode(t, gpu, c.Expect.Assembly...), func(in *asm.Instruction) bool { return in.Has(isa.Nop) || in.Name == "v_nop" })
		rules := For(gpu, target.RocRoller)
		for _, nops := range [][]int{pad(t, rules, code), padByWindow(rules, code, printedWaits(code))} {
			if got := spelled(gpu.ID, code, nops); !slices.Equal(got, c.Expect.Assembly) {
				t.Errorf("%s:\n got %q\nwant %q", c.Name, got, c.Expect.Assembly)
			}
		}
	}
	if hazards == 0 {
		t.Error("the file has no hazard case")
	}
}

func TestRulesFitTheirSets(t *testing.T) {
	for _, gpu := range target.All()[:target.GFX1250+1] {
		for _, model := range models {
			// For panics on more rules than a ruleSet has bits.
			for _, r := range For(gpu, model).list {
				if r.states.most() > mostStates {
					t.Errorf("%s has a rule of %v states", gpu, r.states)
				}
			}
		}
	}
}
