package formula

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ldsperf/internal/diag"
	"ldsperf/internal/testenv"
	"ldsperf/internal/work"
)

func evaluate(text string, workItems, waveSize int) ([]int64, error) {
	f, err := ParseLanes(text)
	if err != nil {
		return nil, err
	}
	out := make([]int64, workItems)
	return out, f.EvalLanes(out, waveSize)
}

func TestValuesOfWorkItem100(t *testing.T) {
	for text, want := range map[string]int64{
		"tid*10000 + wave*100 + lane":      1000304,
		"1 + 2 << 3":                       24,
		"1 ^ 2 * 3 + 1":                    6,
		"1 | 6 & 3 ^ 8":                    11,
		"7 / 2 + 7 // 2 + 7 % 4":           9,
		"0x10 + 0b11":                      19,
		"-3 * -tid":                        300,
		"~lane & 7":                        3,
		"-8 >> 1":                          -4,
		"10 - 3 - 2":                       5,
		"\t LANE +\r\n 1\n":                5,
		"lane < 4 ? 1 : lane == 4 ? 2 : 3": 2,
		"(lane > 3) + (lane >= 5) * 2 + (lane <= 4) * 4 + (tid != 100) * 8": 5,
		"!wave + !!wave + (1 || 0 && 0)":                                    2,
		"wave == 3 && (lane & 1) == 0":                                      1,
		"1 << 2 < 5":                                                        1,
		"lane ? 64/lane : 0":                                                16,
		"lane < 4 || 8/(lane - 3) > 7":                                      1,
		"lane > 2 && (lane == 3 ? 1 : 5 % (lane - 3) == 0)":                 1,
		"1+(1+(1+(1+(1+(1+(1+tid))))))":                                     107,
	} {
		got, err := evaluate(text, 130, 32)
		if err != nil || got[100] != want {
			t.Errorf("%q: got %v, %v; want %d", text, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "column 1",
		"lane +":                     "column 7",
		"  row":                      `column 3: unknown name "row"`,
		"lane # * 4":                 `column 6: unexpected "#"`,
		"lane × 4":                   `column 6: unexpected "×"`,
		"1.5":                        "column 2",
		"1e3":                        "not a 64-bit integer",
		"4*010":                      "column 3: octal is not accepted",
		"4*0o10":                     "column 3: octal is not accepted",
		"16 lane + 4":                `column 4: got "lane", want an operator`,
		" (16u * lane)":              `column 3: "16u" is not a 64-bit integer`,
		"(lane)4":                    `column 7: got "4", want an operator`,
		"2**lane":                    `column 2: got "**", want an operator`,
		"(lane":                      "column 6: got the end of the formula",
		"lane & 1 == 0":              "column 6: C and Python group this differently",
		"lane < 3 | 4":               "column 10: C and Python",
		"0 < lane < 3":               "column 10: C and Python",
		"lane = 3":                   `column 6: got "=", want an operator`,
		"lane ? 1":                   `column 9: got the end of the formula, want ":"`,
		"lane > 2 ? 4/(lane-5) : 0":  "column 13: division or remainder of a negative number, on which C and Python disagree, for work-item 3",
		"lane(3)":                    `column 5: got "(", want an operator`,
		"not lane":                   `unknown name "not"`,
		"9223372036854775808":        "not a 64-bit integer",
		" 4 / (70 - tid)":            "column 4: division by zero for work-item 70",
		"(2 - lane) % 4":             "negative number, on which C and Python disagree, for work-item 3",
		"1 << lane":                  "column 3: the result overflows 64 bits for work-item 63",
		"1 >> -lane":                 "work-item 1",
		"0x4000000000000000 * lane":  "overflows 64 bits for work-item 2",
		"0x7fffffffffffffff + lane":  "overflows 64 bits for work-item 1",
		"-0x7fffffffffffffff - lane": "overflows 64 bits for work-item 2",
		"-1 * (-1 << 63)":            "overflows",
	} {
		if _, err := evaluate(text, 128, 64); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth) }
	long := strings.Repeat("1+", MaxBytes/2-1) + "11"
	for text, fits := range map[string]bool{nested(MaxNesting): true, nested(MaxNesting + 1): false, long: true, long + "1": false} {
		_, err := ParseLanes(text)
		fault, _ := errors.AsType[*diag.Error](err)
		if fits && err != nil || !fits && (fault == nil || fault.Kind != diag.TooLarge) {
			t.Errorf("%d bytes: got %v", len(text), err)
		}
	}

	budget := work.NewBudget(t.Context(), Limit)
	if budget.Spend(MaxOperations) != nil || budget.Spend(1) == nil {
		t.Error("the budget does not end at MaxOperations")
	}
}

// randomFormula has every operator, with parentheses around only some of its parts.
func randomFormula(random *rand.Rand, depth int, names ...string) string {
	part := func() string { return randomFormula(random, depth-1, names...) }
	switch choice := random.IntN(12); {
	case depth == 0 && choice < 6:
		return names[random.IntN(len(names))]
	case depth == 0:
		return fmt.Sprint(random.IntN(9))
	case choice == 0:
		return []string{"- ", "~", "!", "+ "}[random.IntN(4)] + part()
	case choice == 1:
		return part() + " ? " + part() + " : " + part()
	case choice < 6:
		return "(" + part() + ")"
	}
	tokens := slices.Sorted(maps.Keys(binaryOperators))
	return part() + " " + strings.Replace(tokens[random.IntN(len(tokens))], "//", "/", 1) + " " + part()
}

// The shell's arithmetic is C's, on 64 bits.
func TestAgainstTheShell(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 9))
	var script, want strings.Builder
	accepted := 0
	for range 3000 {
		text := randomFormula(random, 4, "row", "col")
		f, err := ParseGrid(text)
		grid, values := Grid{Rows: 3, Cols: 2}, make([]int64, 6)
		if err != nil {
			continue
		}
		each := make([]int64, 6)
		gridErr, err := grid.Eval(f, values), f.Eval(each, [][]int64{{0, 0, 1, 1, 2, 2}, {0, 1, 0, 1, 0, 1}}, strconv.Itoa)
		if (err == nil) != (gridErr == nil) || err == nil && !slices.Equal(each, values) {
			t.Fatalf("%s gives %v, %v, and as a grid %v, %v", text, each, err, values, gridErr)
		}
		if err == nil {
			accepted++
			fmt.Fprintf(&script, "for row in 0 1 2; do for col in 0 1; do printf '%%s ' $((%s)); done; done; echo '%[1]s'\n", text)
			fmt.Fprintln(&want, strings.Trim(fmt.Sprint(values), "[]"), text)
		}
	}
	if diff := cmp.Diff(testenv.Run(t, script.String(), "bash"), want.String()); diff != "" || accepted < 1000 {
		t.Errorf("of %d formulas (-shell +ours):\n%.2000s", accepted, diff)
	}
}

func FuzzFormula(f *testing.F) {
	for _, seed := range []string{"64*(lane%16) + 16*(lane/16)", "~tid ^ -3 << wave | 0b101", "lane && 8/lane > 1 ? tid//3 : 0xff", "1/0", "((", "3037000500*3037000500"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := evaluate(text, 70, 64)
		if _, isAboutInput := errors.AsType[*diag.Error](err); err != nil && !isAboutInput {
			t.Fatalf("not an input error: %v", err)
		}
		if f, err := ParseLanes(text); err == nil && LeastOperations(text) > f.Operations() {
			t.Fatalf("%d operations were foreseen, of %d", LeastOperations(text), f.Operations())
		}
	})
}
