package waitcount

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/replay"
)

// randomFunction is MIR with loads, stores and uses of a few registers, in blocks that may branch either way.
func randomFunction(random *rand.Rand, name string) string {
	v := func() string { return fmt.Sprint("$vgpr", random.IntN(12)) }
	s := func() string { return fmt.Sprint("$sgpr", random.IntN(4)) }
	kinds := []func() string{
		func() string { return v() + " = V_MOV_B32_e32 " + v() + ", implicit $exec" },
		func() string { return v() + " = DS_READ_B32_gfx9 $vgpr20, 0, 0, implicit $exec" },
		func() string { return v() + " = GLOBAL_LOAD_DWORD $vgpr20_vgpr21, 0, 0, implicit $exec" },
		func() string { return "DS_WRITE_B32_gfx9 $vgpr20, " + v() + ", 0, 0, implicit $exec" },
		func() string { return "GLOBAL_STORE_DWORD $vgpr20_vgpr21, " + v() + ", 0, 0, implicit $exec" },
		func() string {
			return v() + " = BUFFER_LOAD_DWORD_OFFEN " + v() + ", $sgpr20_sgpr21_sgpr22_sgpr23, 0, 0, 0, 0, implicit $exec"
		},
		func() string { return s() + " = S_LOAD_DWORD_IMM $sgpr10_sgpr11, 0, 0" },
		func() string { return v() + " = V_MOV_B32_e32 " + s() + ", implicit $exec" },
		func() string {
			return v() + " = FLAT_LOAD_DWORD $vgpr20_vgpr21, 0, 0, implicit $exec, implicit $flat_scr"
		},
		func() string {
			return strings.Repeat("DS_WRITE_B32_gfx9 $vgpr20, $vgpr21, 0, 0, implicit $exec\n    ", 12+random.IntN(4))
		},
	}
	kinds = kinds[:6+random.IntN(5)]
	blocks := 1 + random.IntN(4)
	text := "---\nname: " + name + "\nmachineFunctionInfo: {isEntryFunction: true}\nbody: |\n"
	for block := range blocks {
		text += fmt.Sprintf("  bb.%d:\n", block)
		for range 2 + random.IntN(24/blocks) {
			text += "    " + kinds[random.IntN(len(kinds))]() + "\n"
		}
		if block < blocks-1 && random.IntN(4) > 0 {
			text += fmt.Sprintf("    S_CBRANCH_SCC1 %%bb.%d, implicit undef $scc\n", 1+random.IntN(blocks-1))
		}
	}
	return text + "    S_ENDPGM 0\n...\n"
}

// compiled returns seeded programs, as lines, with the waits that llc-22 inserts.
func compiled(t *testing.T, gpu target.ID) (programs [][]string) {
	const count = 60
	random, mir := rand.New(rand.NewPCG(6, uint64(gpu))), ""
	for i := range count {
		mir += randomFunction(random, fmt.Sprint("k", i))
	}
	output := testenv.Run(t, mir, "llc-22", "-mtriple=amdgcn", "-mcpu="+gpu.String(), "-mattr=-xnack", "-x=mir", "-start-before=si-insert-waitcnts", "-o", "-")
	for _, body := range regexp.MustCompile(`(?ms)^k\d+:.*?s_endpgm`).FindAllString(output, -1) {
		programs = append(programs, strings.Split(body, "\n"))
	}
	if len(programs) != count {
		t.Fatalf("llc gave %d programs", len(programs))
	}
	return programs
}

var (
	cdna  = []target.ID{target.GFX90A, target.GFX942, target.GFX950}
	count = regexp.MustCompile(`cnt\(\d+\)|cnt 0x\w+`)
)

// weakenings are the program with one wait deleted, or one of its counts raised by one.
func weakenings(lines []string) (variants []string) {
	for i, line := range lines {
		with := func(text string) {
			variants = append(variants, strings.Join(slices.Concat(lines[:i], []string{text}, lines[i+1:]), "\n"))
		}
		for n, at := range count.FindAllStringIndex(line, -1) {
			if n == 0 {
				with("")
			}
			field := line[at[0]:at[1]]
			digits := strings.Trim(field[3:], "() ")
			value, _ := strconv.ParseInt(digits, 0, 0)
			with(line[:at[0]] + strings.Replace(field, digits, fmt.Sprint(value+1), 1) + line[at[1]:])
		}
	}
	return variants
}

func missingLines(t *testing.T, gpu target.ID, text string) (lines []int) {
	for _, f := range audit(t, gpu, text, AuditOptions{}) {
		if f.Kind == Missing {
			lines = append(lines, f.Index+1)
		}
	}
	return lines
}

func TestAuditAlarmsExactlyWhenTheReplayDoes(t *testing.T) {
	for _, gpu := range append(slices.Clone(cdna), target.GFX1030) {
		alarms, quiet := 0, 0
		for _, lines := range compiled(t, gpu) {
			if text := strings.Join(lines, "\n"); missingLines(t, gpu, text) != nil || replay.EarlyUses(gpu.String(), text) != nil {
				t.Fatalf("%s: an alarm on llc's own waits, at %v:\n%s", gpu, missingLines(t, gpu, text), text)
			}
			for _, text := range weakenings(lines) {
				got, want := missingLines(t, gpu, text), replay.EarlyUses(gpu.String(), text)
				if (got == nil) != (want == nil) || slices.ContainsFunc(got, func(line int) bool { return !slices.Contains(want, line) }) {
					t.Fatalf("%s: missing at %v, but the replay finds %v:\n%s", gpu, got, want, text)
				}
				if got != nil {
					alarms++
				} else {
					quiet++
				}
			}
		}
		if t.Logf("%s: %d weakened programs alarm, and %d are still safe", gpu, alarms, quiet); alarms < 200 || quiet < 5 {
			t.Error("too few of one kind to show anything")
		}
	}
}

func TestFixesForLooserWaitsAreSafeTogether(t *testing.T) {
	loosened := 0
	for _, lines := range compiled(t, target.GFX942) {
		for i, line := range lines {
			if count.MatchString(line) {
				lines[i] = "s_waitcnt vmcnt(0) lgkmcnt(0)"
			}
		}
		for _, f := range audit(t, target.GFX942, strings.Join(lines, "\n"), AuditOptions{}) {
			if f.Kind == TooStrict {
				lines[f.Index] = strings.Join(f.Fix.Lines(target.GFX942), "\n")
				loosened++
			}
		}
		if text := strings.Join(lines, "\n"); replay.EarlyUses("gfx942", text) != nil {
			t.Fatalf("unsafe at %v:\n%s", replay.EarlyUses("gfx942", text), text)
		}
	}
	if loosened < 50 {
		t.Errorf("only %d waits were too strict", loosened)
	}
}

func TestInsertedWaitsAreSafeAndNoStricterThanLLVMs(t *testing.T) {
	tried, avoidable := 0, 0
	for _, gpu := range cdna {
		for _, lines := range compiled(t, gpu) {
			theirs := strings.Join(lines, "\n")
			for i, placed := range place(t, gpu, target.Hardware, theirs) {
				if !placed.Need.Empty() {
					t.Fatalf("%s: line %d needs %v beyond llc's waits:\n%s", gpu, i+1, placed.Need.Lines(gpu), theirs)
				}
			}
			ours := withWaits(t, gpu, target.Hardware, strings.Join(slices.DeleteFunc(lines, count.MatchString), "\n"))
			if early := replay.EarlyUses(gpu.String(), ours); early != nil {
				t.Fatalf("%s: unsafe at %v:\n%s", gpu, early, ours)
			}
			for _, text := range weakenings(strings.Split(ours, "\n")) {
				if tried++; replay.EarlyUses(gpu.String(), text) != nil {
					continue
				}
				// In a loop, a wait that is placed later may relieve an earlier one.
				if avoidable++; len(flowOf(t, gpu, ours).Loops()) == 0 {
					t.Errorf("%s: these looser waits would do:\n%s", gpu, text)
				}
			}
		}
	}
	if t.Logf("%d of %d weakenings are safe", avoidable, tried); avoidable*100 > tried {
		t.Error("want at most 1%")
	}
}
