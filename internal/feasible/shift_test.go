package feasible

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAShiftKeepsAValueKnown(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{"s_cmp_gt_u32 s4, 1", "s_lshr_b32 s5, s4, 1|s_cmp_gt_u32 s5, 0", "00 11"},
		{"s_cmp_gt_i32 s4, 0", "s_add_i32 s5, s4, 0|s_ashr_i32 s5, s5, 3|s_cmp_gt_i32 s5, 0", "00 10 11"},
		{"s_cmp_lt_u32 s4, 32", "s_lshr_b32 s5, s4, 5", "01 10"},
		{"s_cmp_lt_u32 s4, 32", "s_lshr_b32 s5, s4, s6", "00 01 10 11"},
	} {
		if got := strings.Join(outcomes(t, c.first, c.second), " "); got != c.want {
			t.Errorf("%s, and then %s: got %s, want %s", c.first, c.second, got, c.want)
		}
	}
}

func TestShiftedTermsAgainstArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 1))
	word := func() uint32 { return []uint32{0, 1 << 31, random.Uint32()}[random.IntN(3)] + uint32(random.IntN(9)-4) }
	for range 20_000 {
		shifted := term{Test: Test{variable: variable{name: 1}}, shift: uint8(1 + random.IntN(31)), inner: word(), word: word()}
		x, i := word(), interval{word(), word()}
		value := (x+shifted.inner)>>shifted.shift + shifted.word
		test := shifted.within(i)
		if holds := test.IsFixed() && test.has(0) || !test.IsFixed() && test.has(x); holds != i.has(value) {
			t.Fatalf("%+v of %d is %d, and its test of %v gives %v", shifted, x, value, i, holds)
		}
		if !slices.ContainsFunc(shifted.afterShift(values{{x &^ 7, x | 3}}), func(i interval) bool { return i.has(value) }) {
			t.Fatalf("%+v of %d is %d, which is not among its values", shifted, x, value)
		}
	}
}
