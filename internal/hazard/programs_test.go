package hazard

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// randomProgram draws lines of machine IR over few registers, in so many blocks.
func randomProgram(random *rand.Rand, gpu target.Target, all []form, blocks int) (lines []string) {
	// A few forms at a time meet each other more often than all of them would.
	chosen := []form{{text: filler}}
	for range 2 + random.IntN(8) {
		if f := all[random.IntN(len(all))]; !strings.HasPrefix(f.text, "S_RFE") { // llc goes on after it
			chosen = append(chosen, f)
		}
	}
	isMatrix := func(f form) bool { return strings.Contains(f.text, "MFMA") }
	matrix := slices.DeleteFunc(slices.Clone(all), func(f form) bool { return !isMatrix(f) })
	if random.IntN(2) == 0 && len(matrix) > 0 {
		chosen = append(chosen, matrix[random.IntN(len(matrix))], matrix[random.IntN(len(matrix))])
	}
	// On gfx908 llc takes the longest latency of any MFMA in between, related or not. With one kind, that is the producer's.
	if gpu.ID == target.GFX908 {
		chosen = append(slices.DeleteFunc(chosen, isMatrix), matrix[random.IntN(len(matrix))])
	}
	for block := range blocks {
		if block > 0 {
			lines = append(lines, fmt.Sprintf("bb.%d:", block))
		}
		for range random.IntN(40/blocks) + 1 {
			switch random.IntN(16) {
			case 0:
				lines = append(lines, "S_WAITCNT 0")
			case 1:
				lines = append(lines, fmt.Sprint("S_NOP ", random.IntN(6)))
			default:
				lines = append(lines, chosen[random.IntN(len(chosen))].fill(func(int, slot) int { return random.IntN(12) }))
			}
		}
		if block < blocks-1 && random.IntN(4) > 0 {
			lines = append(lines, fmt.Sprintf("S_CBRANCH_SCC1 %%bb.%d, implicit $scc", 1+random.IntN(blocks-1)))
			if random.IntN(6) == 0 {
				lines[len(lines)-1] = fmt.Sprintf("S_BRANCH %%bb.%d", 1+random.IntN(blocks-1))
			}
		}
	}
	return lines
}

// pathsTo spells out each way to reach a line as straight code, with the nops decided so far.
func pathsTo(flow *ir.Flow, lines []string, nops []int, consumer int) (paths [][]string) {
	var walk func(block ir.Block, end, states int, path []string)
	walk = func(block ir.Block, end, states int, path []string) {
		for i := end - 1; i >= block.First && states < mostStates; i-- {
			in, text := flow.Code[i], lines[i]
			if in.Kind == asm.Label {
				continue
			}
			if in.Has(isa.Branch | isa.Wait) {
				text = filler
			}
			if path, states = slices.Insert(slices.Clone(path), 0, text), states+max(in.Nops, 1); i < consumer {
				path, states = slices.Concat(slices.Repeat([]string{filler}, nops[i]), path), states+nops[i]
			}
		}
		if states >= mostStates || len(block.Predecessors) == 0 {
			paths = append(paths, path)
			return
		}
		for _, predecessor := range block.Predecessors {
			walk(flow.Blocks[predecessor], flow.Blocks[predecessor].End, states, path)
		}
	}
	block := slices.IndexFunc(flow.Blocks, func(b ir.Block) bool { return consumer < b.End })
	walk(flow.Blocks[block], consumer, 0, lines[consumer:consumer+1])
	return paths
}

// A disputed line is the first of a program on which the hardware model and llc differ.
type disputed struct {
	nops    int
	paths   int
	listing string
}

// Where the nops differ, llc itself must agree once it is given each path as straight code, or a listed exception apply.
func TestProgramsAgainstLLC(t *testing.T) {
	const count = 300
	for _, xnack := range []bool{false, true} {
		t.Run(fmt.Sprint("xnack=", xnack), func(t *testing.T) {
			forEachGFX9(t, xnack, func(t *testing.T, gpu target.Target) {
				random, all := rand.New(rand.NewPCG(uint64(gpu.ID), 7)), forms(t, gpu, "forms.txt")
				if xnack {
					all = slices.DeleteFunc(all, func(f form) bool {
						return !strings.Contains(f.text, "LOAD") && !strings.Contains(f.text, "STORE") && !strings.Contains(f.text, "ATOMIC") && !strings.Contains(f.text, "4X4X4F16")
					})
				}
				programs := make([][]string, count)
				for i := range programs {
					programs[i] = randomProgram(random, gpu, all, 1+i%6)
				}
				rules := For(gpu, target.Hardware)
				var disputes []disputed
				var paths [][]string
				for i, llc := range runLLC(t, gpu, programs) {
					nops := pad(t, rules, llc.code)
					for line := range nops {
						if nops[line] != llc.nops[line] {
							ways := pathsTo(flowOf(t, llc.code), programs[i], nops, line)
							paths = append(paths, ways...)
							disputes = append(disputes, disputed{nops[line], len(ways), fmt.Sprintf("line %d of %s", line, listing(llc.code))})
							break
						}
					}
				}
				settle(t, gpu, disputes, runFragments(t, gpu, paths))
			})
		})
	}
}

func settle(t *testing.T, gpu target.Target, disputes []disputed, paths []padded) {
	t.Helper()
	byPaths := 0
	for _, d := range disputes {
		llc, least, most := 0, 0, 0
		for _, path := range paths[:d.paths] {
			// Behind a back edge are lines that have no nops yet. Those that llc gives them here count towards its figure.
			last, added := path.nops[len(path.nops)-1], 0
			for _, nops := range path.nops[:len(path.nops)-1] {
				added += nops
			}
			want := wantedNops(gpu, target.Hardware, lineOf, path.code, last)
			llc, least, most = max(llc, last), max(least, want), max(most, want+added)
		}
		if paths = paths[d.paths:]; d.nops < least || d.nops > most {
			t.Errorf("%d nops, want %d to %d, before %s", d.nops, least, most, d.listing)
		} else if least == llc {
			byPaths++
		}
	}
	t.Logf("%s: %d programs differ: %d by llc's handling of joins, the rest by a listed pair", t.Name(), len(disputes), byPaths)
}

func audit(tb testing.TB, rules *Rules, code []*asm.Instruction) []Finding {
	tb.Helper()
	findings, err := rules.Audit(tb.Context(), prepared(tb, rules, code), AuditOptions{})
	if err != nil {
		tb.Fatal(err)
	}
	return findings
}

func TestPaddedPrograms(t *testing.T) {
	for _, xnack := range []bool{false, true} {
		forEachGFX9(t, xnack, func(t *testing.T, gpu target.Target) {
			random, all := rand.New(rand.NewPCG(uint64(gpu.ID), 8)), forms(t, gpu, "forms.txt")
			programs := make([][]string, 40)
			for i := range programs {
				programs[i] = randomProgram(random, gpu, all, 1+i%2*3)
			}
			for i, llc := range runLLC(t, gpu, programs) {
				if i%2 == 0 {
					checkSheetHolds(t, gpu, llc.code)
				}
				for _, model := range models {
					rules := For(gpu, model)
					checkAudit(t, gpu, rules, llc.code, i%2 == 0)
					if i%2 == 0 {
						checkWindow(t, random, rules, llc.code)
					}
				}
			}
		})
	}
}

// checkSheetHolds: rocRoller's table is met for every earlier producer, with no help from waits.
func checkSheetHolds(t *testing.T, gpu target.Target, code []*asm.Instruction) {
	t.Helper()
	nops := pad(t, For(gpu, target.RocRoller), code)
	for i := range code {
		consumer := lineOf(code[i])
		for j, elapsed := i-1, nops[i]; j >= 0 && elapsed < mostStates; j-- {
			if want := sheetStates(gpu.ID, lineOf(code[j]), consumer); elapsed < want {
				t.Fatalf("lines %d and %d are %d states apart, want %d, in %s", j, i, elapsed, want, listing(code))
			}
			if !code[j].Has(isa.Wait) {
				elapsed += max(code[j].Nops, 1) + nops[j]
			}
		}
	}
}

// checkAudit: padded code is clean, and in straight code the loss of any nop is found.
func checkAudit(t *testing.T, gpu target.Target, rules *Rules, code []*asm.Instruction, straight bool) {
	t.Helper()
	fixes := fixesOf(t, rules, code)
	if findings := audit(t, rules, decode(t, gpu, spelled(gpu.ID, code, fixes)...)); findings != nil {
		t.Fatalf("%v remain after padding %s", findings, listing(code))
	}
	for i := range fixes {
		if straight && fixes[i].Nops > 0 {
			fewer := slices.Clone(fixes)
			fewer[i].Nops--
			broken := decode(t, gpu, spelled(gpu.ID, code, fewer)...)
			if found := audit(t, rules, broken); len(found) != 1 || found[0].Fix.Nops != 1 || broken[found[0].Consumer].Text != code[i].Text {
				t.Fatalf("with a nop less before %s, found %v in %s", code[i].Text, found, listing(broken))
			}
		}
	}
}

func checkWindow(t *testing.T, random *rand.Rand, rules *Rules, code []*asm.Instruction) {
	t.Helper()
	waits := make([]Wait, len(code))
	for i := range waits {
		waits[i] = WaitOf(asm.WaitFields{}, max(random.IntN(12)-9, 0))
	}
	if got, want := fixesByWindow(rules, code, waits), padding(t, rules, code, waits).Fixes; !slices.Equal(got, want) {
		t.Fatalf("a window gives %v, and Pad %v, for %s", got, want, listing(code))
	}
}
