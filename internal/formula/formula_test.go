package formula

import (
	"errors"
	"math/big"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ldsperf/internal/diag"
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
		"tid*10000 + wave*100 + lane":   1000304,
		"1 + 2 << 3":                    24,
		"1 ^ 2 * 3 + 1":                 6,
		"1 | 6 & 3 ^ 8":                 11,
		"7 / 2 + 7 // 2 + 7 % 4":        9,
		"0x10 + 0b11":                   19,
		"-3 * -tid":                     300,
		"~lane & 7":                     3,
		"-8 >> 1":                       -4,
		"10 - 3 - 2":                    5,
		"\t LANE +\r\n 1\n":             5,
		"1+(1+(1+(1+(1+(1+(1+tid))))))": 107,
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
		" (16u * lane)":              `column 5: got "u", want an operator`,
		"(lane)4":                    `column 7: got "4", want an operator`,
		"2**lane":                    `column 2: got "**", want an operator`,
		"(lane":                      "column 6: got the end of the formula",
		"lane < 3":                   "column 6: unknown operator <",
		"lane(3)":                    "not integer arithmetic",
		"not lane":                   "not integer arithmetic",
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

// FuzzFormula holds every accepted formula against Starlark's interpreter, whose integers do not overflow.
func FuzzFormula(f *testing.F) {
	for _, seed := range []string{"64*(lane%16) + 16*(lane/16)", "~tid ^ -3 << wave | 0b101", "(tid//3) >> 1 & 0xff", "1/0", "((", "3037000500*3037000500"} {
		f.Add(seed)
	}
	variables := starlark.StringDict{"tid": starlark.MakeInt(69), "lane": starlark.MakeInt(5), "wave": starlark.MakeInt(1)}
	toPython := strings.NewReplacer("//", "//", "/", "//", "\n", " ", "\r", " ")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := evaluate(text, 70, 64)
		if err != nil {
			if _, ok := errors.AsType[*diag.Error](err); !ok {
				t.Fatalf("not an input error: %v", err)
			}
			return
		}
		f, _ := ParseLanes(text)
		if least := LeastOperations(text); least > f.Operations() {
			t.Fatalf("%d operations were foreseen, of %d", least, f.Operations())
		}
		python := strings.TrimSpace(toPython.Replace(strings.ToLower(text)))
		want, err := starlark.EvalOptions(&syntax.FileOptions{}, &starlark.Thread{}, "", python, variables)
		if err != nil || want.(starlark.Int).BigInt().Cmp(big.NewInt(got[69])) != 0 {
			t.Fatalf("got %d, want %v, %v", got[69], want, err)
		}
	})
}
