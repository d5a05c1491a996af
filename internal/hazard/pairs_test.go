package hazard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

func forEachGFX9(t *testing.T, xnack bool, test func(*testing.T, target.Target)) {
	t.Helper()
	for _, gpu := range target.All() {
		gpu.XNACK = xnack
		if gpu.Generation() == target.GFX9 && !strings.Contains(gpu.String(), "generic") {
			t.Run(gpu.String(), func(t *testing.T) {
				t.Parallel()
				test(t, gpu)
			})
		}
	}
}

// placed fills a form so that one slot starts at the given register, and the others, from base on, meet nothing.
func placed(f form, chosen, first, base int) string {
	next := map[byte]int{'v': base, 'a': base, 's': base / 4}
	return f.fill(func(index int, s slot) int {
		if index == chosen {
			return first
		}
		start := next[s.file]
		next[s.file] += (s.width + 3) / 4 * 4
		return start
	})
}

// placements are a form's lines in pairs: apart from the other instruction, and by the slot that meets it.
type placements struct {
	form
	apart          string
	level, shifted []string
}

const producerBase, consumerBase = 48, 144

func place(f form, base int) placements {
	p := placements{form: f, apart: placed(f, -1, 0, base)}
	for i := range f.slots {
		p.level, p.shifted = append(p.level, placed(f, i, 0, base)), append(p.shifted, placed(f, i, 2, base))
	}
	return p
}

// pairsOf lists two forms apart, and then with each operand of one on each of the other's.
func pairsOf(producers, consumers []form) (pairs [][]string) {
	var seconds []placements
	for _, f := range consumers {
		seconds = append(seconds, place(f, consumerBase))
	}
	for _, f := range producers {
		first := place(f, producerBase)
		for _, second := range seconds {
			pairs = append(pairs, []string{first.apart, second.apart})
			for i, p := range first.slots {
				for j, c := range second.slots {
					if p.file == c.file {
						pairs = append(pairs, []string{first.level[i], second.level[j]})
					}
					if p == c && p.width > 2 && p.file != 's' {
						pairs = append(pairs, []string{first.level[i], second.shifted[j]})
					}
				}
			}
		}
	}
	return pairs
}

// wantedNops is what the last line of straight code needs under a model, given llc's figure for it.
func wantedNops(gpu target.Target, model target.Model, describe func(*asm.Instruction) line, code []*asm.Instruction, llc int) int {
	consumer, elapsed := describe(code[len(code)-1]), 0
	var nearer []isa.Registers // results of MFMAs, which hide those of older ones
	for _, in := range slices.Backward(code[:len(code)-1]) {
		producer := describe(in)
		if !producer.mfma || !meet(nearer, producer.d) {
			llc = max(llc, exceptionStates(gpu.ID, producer, consumer)-elapsed)
		}
		if producer.mfma {
			nearer = append(nearer, producer.d)
		}
		if model == target.RocRoller {
			llc = max(llc, sheetStates(gpu.ID, producer, consumer)-elapsed)
		}
		elapsed += max(in.Nops, 1)
	}
	return llc
}

func listing(code []*asm.Instruction) string {
	return strings.Join(spelled(0, code, make([]Fix, len(code))), "; ")
}

// checkFragments holds both models to llc on each fragment's last line, and returns the most that either asks for it.
func checkFragments(t *testing.T, gpu target.Target, fragments [][]string) []int {
	t.Helper()
	most := make([]int, len(fragments))
	answers, describe := runFragments(t, gpu, fragments), remember(lineOf)
	for _, model := range models {
		rules, wrong := For(gpu, model), 0
		prepare := remember(func(in *asm.Instruction) *Op { return new(rules.Prepare(in)) })
		for i, llc := range answers {
			last := len(llc.code) - 1
			want := wantedNops(gpu, model, describe, llc.code, llc.nops[last])
			var w Window
			for _, in := range llc.code[:last] {
				w.Issue(prepare(in), Wait{}, w.Need(prepare(in), Wait{}))
			}
			if got := w.Need(prepare(llc.code[last]), Wait{}).WaitStates(); got != want {
				if wrong++; wrong <= 20 {
					t.Errorf("%s: %d nops, want %d (llc %d): %s", model, got, want, llc.nops[last], listing(llc.code))
				}
			}
			most[i] = max(most[i], want)
		}
	}
	return most
}

func TestPairsAgainstLLC(t *testing.T) {
	forEachGFX9(t, false, func(t *testing.T, gpu target.Target) {
		all := forms(t, gpu, "forms.txt")
		pairs := pairsOf(all, all)
		// A pair with a hazard goes on to these distances in turn: half way, one state short, and far enough.
		var spaced [][]string
		for i, states := range checkFragments(t, gpu, pairs) {
			if distance := [...]int{states / 2, states - 1, states}[i%3]; distance > 0 {
				gap := slices.Repeat([]string{filler}, distance)
				if i%4 != 0 {
					gap = []string{fmt.Sprint("S_NOP ", (distance-1)%16)}
					gap = append(gap, slices.Repeat([]string{"S_NOP 15"}, (distance-1)/16)...)
				}
				spaced = append(spaced, slices.Insert(pairs[i], 1, gap...))
			}
		}
		checkFragments(t, gpu, spaced)
		t.Logf("%s: %d forms, %d adjacent pairs, %d further apart", gpu, len(all), len(pairs), len(spaced))
	})
}

func TestEveryMatrixInstructionAgainstLLC(t *testing.T) {
	forEachGFX9(t, false, func(t *testing.T, gpu target.Target) {
		if !gpu.Has(target.AGPRs) {
			return
		}
		read, write := parseForm("%v1 = V_ACCVGPR_READ_B32_e64 %a1, implicit $exec"), parseForm("%a1 = V_ACCVGPR_WRITE_B32_e64 %v1, implicit $exec")
		var pairs [][]string
		for _, f := range forms(t, gpu, "matrix.txt") {
			pairs = append(pairs, pairsOf([]form{f}, []form{f, read, write})...)
		}
		checkFragments(t, gpu, pairs)
	})
}

// On two targets, an instruction between a vector write and a memory read makes a hazard of them.
func TestTriplesAgainstLLC(t *testing.T) {
	forEachGFX9(t, false, func(t *testing.T, gpu target.Target) {
		var triples [][]string
		for _, between := range forms(t, gpu, "forms.txt") {
			for _, read := range []string{"DS_READ_B32_gfx9 $vgpr0", "GLOBAL_LOAD_DWORD $vgpr0_vgpr1"} {
				triples = append(triples, []string{
					"$vgpr0 = V_MOV_B32_e32 0, implicit $exec", placed(between, -1, 0, 48), "$vgpr2 = " + read + ", 0, 0, implicit $exec",
				})
			}
		}
		checkFragments(t, gpu, triples)
	})
}
