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
func printedWaits(code []*asm.Instruction) []Wait {
	waits := make([]Wait, len(code))
	for i, in := range code {
		if in.Has(isa.Wait) {
			waits[i] = WaitOf(in.Wait, 1)
		}
	}
	return waits
}

func prepared(tb testing.TB, rules *Rules, code []*asm.Instruction) Code {
	tb.Helper()
	return Code{Flow: flowOf(tb, code), Ops: rules.PrepareAll(code)}
}

func padding(tb testing.TB, rules *Rules, code []*asm.Instruction, waits []Wait) Padding {
	tb.Helper()
	padding, err := rules.Pad(tb.Context(), prepared(tb, rules, code), waits)
	if err != nil {
		tb.Fatal(err)
	}
	return padding
}

func fixesOf(tb testing.TB, rules *Rules, code []*asm.Instruction) []Fix {
	tb.Helper()
	return padding(tb, rules, code, printedWaits(code)).Fixes
}

// pad returns the wait states that each line is given.
func pad(tb testing.TB, rules *Rules, code []*asm.Instruction) []int {
	tb.Helper()
	return waitStatesOf(fixesOf(tb, rules, code))
}

func waitStatesOf(fixes []Fix) []int {
	nops := make([]int, len(fixes))
	for i, fix := range fixes {
		nops[i] = fix.WaitStates()
	}
	return nops
}

func fixesByWindow(rules *Rules, code []*asm.Instruction, waits []Wait) []Fix {
	var w Window
	fixes := make([]Fix, len(code))
	for i, in := range code {
		op := rules.Prepare(in)
		fixes[i] = w.Need(&op, waits[i])
		w.Issue(&op, waits[i], fixes[i])
	}
	return fixes
}

func padByWindow(rules *Rules, code []*asm.Instruction, waits []Wait) []int {
	return waitStatesOf(fixesByWindow(rules, code, waits))
}

// spelled returns the code with its fixes.
func spelled(gpu target.ID, code []*asm.Instruction, fixes []Fix) (lines []string) {
	for i, in := range code {
		lines = append(lines, fixes[i].Before(gpu, in)...)
		if in.Kind != asm.Comment {
			lines = append(lines, in.Text)
		}
		lines = append(lines, fixes[i].After(gpu)...)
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
		for _, fixes := range [][]Fix{fixesOf(t, rules, code), fixesByWindow(rules, code, printedWaits(code))} {
			if got := spelled(gpu.ID, code, fixes); !slices.Equal(got, c.Expect.Assembly) {
				t.Errorf("%s:\n got %q\nwant %q", c.Name, got, c.Expect.Assembly)
			}
		}
	}
	if hazards == 0 {
		t.Error("the file has no hazard case")
	}
}

func TestRulesFitTheirSets(t *testing.T) {
	for _, gpu := range target.All() {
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
