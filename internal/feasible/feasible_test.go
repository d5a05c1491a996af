package feasible

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// sliceOf reads lines that are parted by bars.
func sliceOf(t *testing.T, code string) *Slice {
	t.Helper()
	gpu := target.Of(target.GFX942)
	file, err := asmfile.Read(t.Context(), strings.ReplaceAll(code, "|", "\n"), asmfile.Options{GPU: &gpu})
	if err != nil {
		t.Fatal(err)
	}
	flow, err := ir.NewFlow(file.Kernels[0].Code)
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSlice(t.Context(), flow, gpu.WaveSize)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// outcomes lists the ways in which some comparisons may come out, one after another. Each way has a digit for each SCC.
func outcomes(t *testing.T, comparisons ...string) (ways []string) {
	t.Helper()
	var code string
	for i, comparison := range comparisons {
		code += fmt.Sprintf("%s|s_cbranch_scc0 after%d|s_sleep 1|after%[2]d:|s_sleep 0|", comparison, i)
	}
	s := sliceOf(t, code+"s_endpgm")
	flow, _, err := s.Unfold(t.Context(), func(int, int) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	if flow == nil {
		flow = s.flow
	}
	var follow func(block int, way string)
	follow = func(block int, way string) {
		b := &flow.Blocks[block]
		for _, in := range flow.Code[b.First:b.End] {
			if digit, isMark := strings.CutPrefix(in.Text, "s_sleep "); isMark {
				way += digit
			}
		}
		for _, next := range b.Successors() {
			follow(next, way)
		}
		if len(b.Successors()) == 0 {
			ways = append(ways, strings.ReplaceAll(way, "10", "1"))
		}
	}
	follow(0, "")
	slices.Sort(ways)
	return ways
}

func TestTestsOfOneValueAgree(t *testing.T) {
	const agree, differ, independent = "00 11", "01 10", "00 01 10 11"
	for _, c := range [][3]string{
		{"s_cmp_eq_u32 s0, 0", "s_cmp_lg_u32 s0, 0", differ},
		{"s_cmp_eq_u32 s0, 0", "s_cmp_eq_u32 s1, 0", independent},
		{"s_cmp_lt_u32 s0, 4", "s_cmpk_lt_u32 s0, 8", "00 01 11"},
		{"s_cmp_lt_i32 s0, 0", "s_cmp_gt_u32 s0, 0x7fffffff", agree},
		{"s_cmp_eq_u32 s0, 0", "s_add_u32 s0, s0, 1|s_cmp_eq_u32 s0, 1", agree},
		{"s_cmp_eq_u32 s0, 0", "s_load_dword s0, s[2:3], 0|s_cmp_eq_u32 s0, 0", independent},
		{"s_cmp_eq_u32 s0, 0|s_cselect_b64 s[2:3], -1, 0", "s_and_b64 vcc, exec, s[2:3]", agree},
		{"s_mul_i32 s2, s0, s1|s_cmp_eq_u32 s2, 6", "s_mul_i32 s3, s0, s1|s_cmp_eq_u32 s3, 6", agree},
		{"s_cmp_lt_i32 s0, s1", "s_cmp_le_i32 s1, s0", differ},
		{"s_cmp_lt_u32 s0, s1", "s_cmp_gt_u32 s0, s1", "00 01 10"},
		{"s_cmp_lt_i32 s0, s1", "s_cmp_eq_u32 s1, s0", "00 01 10"},
		{"s_cmp_lt_i32 s0, s1", "s_cmp_lt_u32 s0, s1", independent},
		{"s_cmp_eq_u64 s[0:1], 0", "s_cmp_lg_u64 s[0:1], 0", differ},
		{"s_cmp_eq_u64 s[0:1], 0", "s_mov_b32 s1, s2|s_cmp_eq_u64 s[0:1], 0", independent},
		{"s_bitcmp1_b32 s0, 2", "s_and_b32 s1, s0, 4", agree},
		{"s_bitcmp0_b32 s0, 2", "s_and_b32 s1, 4, s0|s_cmp_eq_u32 s1, 4", differ},
		{"s_bitcmp1_b32 s0, 2", "s_and_b32 s1, s0, 2", independent},
	} {
		if got := strings.Join(outcomes(t, c[0], c[1]), " "); got != c[2] {
			t.Errorf("%s, then %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

// A path that is wrongly ruled out would hide an error. So seeded comparisons are also run on numbers.
func TestNoPathThatCanBeTakenIsRuledOut(t *testing.T) {
	words := []uint32{0, 1, 2, 3, 4, 5, 1<<31 - 1, 1 << 31, 1<<32 - 2, 1<<32 - 1}
	comparisons := []struct {
		name  string
		holds func(a, b uint32) bool
	}{
		{"s_cmp_eq_u32", func(a, b uint32) bool { return a == b }},
		{"s_cmp_lg_i32", func(a, b uint32) bool { return a != b }},
		{"s_cmp_lt_u32", func(a, b uint32) bool { return a < b }},
		{"s_cmp_ge_u32", func(a, b uint32) bool { return a >= b }},
		{"s_cmp_gt_i32", func(a, b uint32) bool { return int32(a) > int32(b) }},
		{"s_cmp_le_i32", func(a, b uint32) bool { return int32(a) <= int32(b) }},
		{"s_bitcmp1_b32", func(a, b uint32) bool { return a>>(b%32)&1 != 0 }},
		{"s_and_b32 s9,", func(a, b uint32) bool { return a&b != 0 }},
	}
	const programs, length = 300, 4
	random, narrowed := rand.New(rand.NewPCG(14, 0)), 0
	for range programs {
		var texts []string
		var runs []func(s *[2]uint32) bool
		for range length {
			c, first, step := comparisons[random.IntN(len(comparisons))], random.IntN(2), uint32(random.IntN(2)*random.IntN(3))
			isConstant, word, second := random.IntN(2) == 0, words[random.IntN(len(words))], random.IntN(2)
			operand := map[bool]string{true: fmt.Sprintf("%#x", word), false: fmt.Sprint("s", second)}[isConstant]
			texts = append(texts, fmt.Sprintf("s_sub_u32 s%d, s%[1]d, %d|%s s%[1]d, %[4]s", first, step, c.name, operand))
			runs = append(runs, func(s *[2]uint32) bool {
				s[first] -= step
				return c.holds(s[first], map[bool]uint32{true: word, false: s[second]}[isConstant])
			})
		}
		ways := outcomes(t, texts...)
		for i := range len(words) * len(words) {
			start := [2]uint32{words[i/len(words)], words[i%len(words)]}
			s, way := start, ""
			for _, run := range runs {
				way += map[bool]string{false: "0", true: "1"}[run(&s)]
			}
			if !slices.Contains(ways, way) {
				t.Fatalf("%q gives %s for %#x, and that is not among %v", texts, way, start, ways)
			}
		}
		if len(ways) < 1<<length {
			narrowed++
		}
	}
	if narrowed < programs/4 {
		t.Errorf("only %d programs have a path ruled out", narrowed)
	}
}

func TestALoopMakesItsValuesAnew(t *testing.T) {
	// If the first trip's test settled the second's, the loop would seem never to end once it had gone round.
	s := sliceOf(t, "top:|s_lshr_b32 s0, s0, 1|s_cmp_eq_u32 s0, 0|s_cbranch_scc0 top|s_endpgm")
	if flow, _, err := s.Unfold(t.Context(), func(int, int) bool { return true }); flow != nil || err != nil {
		t.Errorf("got %v and %v, want nothing ruled out", flow, err)
	}
}
