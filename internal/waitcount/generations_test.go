package waitcount

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

// setting is a target, and whether it runs in expert scheduling mode.
type setting struct {
	target.Target
	expert bool
}

func (s setting) String() string {
	name := fmt.Sprintf("%s, wave%d", s.ID, s.WaveSize)
	if s.expert {
		name += ", expert"
	}
	return name
}

// settings has one GPU of each family, in each wave size and scheduling mode.
func settings() (all []setting) {
	var seen target.FamilySet
	for id := range target.Count {
		if seen.Has(id) {
			continue
		}
		seen |= 1 << id.Family()
		for _, lanes := range id.WaveSizes() {
			all = append(all, setting{Target: target.Target{ID: id, WaveSize: lanes}})
		}
		if id.Generation() >= target.GFX12 {
			all = append(all, setting{Target: target.Of(id), expert: true})
		}
	}
	return all
}

// generator writes MIR whose instructions meet in a few registers, addresses included.
type generator struct {
	setting
	*rand.Rand
}

// line fills in V, S, VV and SS with random registers and aligned pairs of them.
func (g generator) line(pattern string) string {
	return regexp.MustCompile(`\b(VV?|SS?)\b`).ReplaceAllStringFunc(pattern, func(kind string) string {
		file, number := "vgpr", g.IntN(12)
		if kind[0] == 'S' {
			file, number = "sgpr", g.IntN(8)
		}
		if len(kind) == 2 {
			return fmt.Sprintf("$%s%d_%[1]s%[3]d", file, number&^1, number|1)
		}
		return fmt.Sprint("$", file, number)
	})
}

// patterns lists the instructions of one program. A plain one has none of the mixtures in which docs/waits.md says that we differ from LLVM.
func (g generator) patterns(plain bool) []string {
	var (
		generation = g.Generation()
		exec       = map[int]string{32: "$exec_lo = S_MOV_B32 -1", 64: "$exec = S_MOV_B64 -1"}[g.WaveSize]
		arithmetic = []string{"V = V_MOV_B32_e32 V, implicit $exec", "V = V_MOV_B32_e32 S, implicit $exec", "S = S_MOV_B32 0", exec}
		lds        = []string{"V = DS_READ_B32_gfx9 V, 0, 0, implicit $exec", "DS_WRITE_B32_gfx9 V, V, 0, 0, implicit $exec"}
		scalar     = []string{"S = S_LOAD_DWORD_IMM SS, 0, 0"}
		loads      = []string{"V = GLOBAL_LOAD_DWORD VV, 0, 0, implicit $exec", "V = GLOBAL_LOAD_DWORD_SADDR SS, V, 0, 0, implicit $exec"}
		stores     = []string{"GLOBAL_STORE_DWORD VV, V, 0, 0, implicit $exec"}
		flat       = []string{"V = FLAT_LOAD_DWORD VV, 0, 0, implicit $exec, implicit $flat_scr"}
		other      = []string{"V = V_EXP_F32_e32 V, implicit $exec, implicit $mode", "V = BUFFER_LOAD_DWORD_OFFEN V, $sgpr4_sgpr5_sgpr6_sgpr7, S, 0, 0, 0, implicit $exec"}
	)
	if generation >= target.GFX12 {
		scalar = append(scalar, "S = S_GET_BARRIER_STATE_IMM -1")
		other = append(other, "S_BARRIER_SIGNAL_ISFIRST_IMM -1, implicit-def $scc, implicit $scc", "S = S_CSELECT_B32 0, 1, implicit $scc", "S_BARRIER_WAIT -1")
	}
	switch {
	case !plain:
		return slices.Concat(arithmetic, lds, scalar, loads, stores, flat, other)
	case g.expert:
		return slices.Concat(arithmetic, scalar, [][]string{lds, loads, stores}[g.IntN(3)])
	case generation >= target.GFX12:
		return slices.Concat(arithmetic, lds, scalar, loads, stores, flat)
	}
	return slices.Concat(arithmetic, loads, stores, [][]string{lds, scalar}[g.IntN(2)])
}

// function has branches unless it is plain.
func (g generator) function(name string, plain bool) string {
	patterns, blocks := g.patterns(plain), 1
	if !plain {
		blocks += g.IntN(4)
	}
	text := "---\nname: " + name + "\nmachineFunctionInfo: {isEntryFunction: true}\nbody: |\n"
	for block := range blocks {
		text += fmt.Sprintf("  bb.%d:\n", block)
		for range 2 + g.IntN(28/blocks) {
			text += "    " + g.line(patterns[g.IntN(len(patterns))]) + "\n"
		}
		if block < blocks-1 && g.IntN(4) > 0 {
			text += fmt.Sprintf("    S_CBRANCH_SCC1 %%bb.%d, implicit $scc\n", 1+g.IntN(blocks-1))
		}
	}
	return text + "    S_ENDPGM 0\n...\n"
}

// seededPrograms returns programs, as lines, with the waits that llc-22 inserts and none of its hazard fixes.
func seededPrograms(t *testing.T, s setting, plain bool) (programs [][]string) {
	const count = 50
	g, mir := generator{s, rand.New(rand.NewPCG(13, uint64(s.ID)<<8|uint64(s.WaveSize)))}, ""
	for i := range count {
		mir += g.function(fmt.Sprint("k", i), plain)
	}
	llc := func(mir string, more ...string) string {
		flags := []string{"-mtriple=amdgcn", "-mcpu=" + s.ID.String(), fmt.Sprint("-mattr=+wavefrontsize", s.WaveSize), "-x=mir", "-o", "-"}
		return testenv.Run(t, mir, "llc-22", append(flags, more...)...)
	}
	waited := llc(mir, "-run-pass=si-insert-waitcnts", fmt.Sprint("-amdgpu-expert-scheduling-mode=", s.expert))
	for _, body := range regexp.MustCompile(`(?ms)^k\d+:.*?s_endpgm`).FindAllString(llc(waited, "-start-before=branch-relaxation"), -1) {
		programs = append(programs, strings.Split(body, "\n"))
	}
	if len(programs) != count {
		t.Fatalf("llc gave %d programs", len(programs))
	}
	return programs
}

func isWaitLine(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "s_wait") }

func withoutWaits(lines []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), isWaitLine), "\n")
}

// waitsByInstruction gives each instruction that is not a wait the waits that stand before it, by queue.
func waitsByInstruction(t *testing.T, gpu target.Target, text string) (waits []Counts) {
	rules := For(gpu.ID, target.Hardware)
	var wait Counts
	for _, in := range flowFor(t, gpu, text).Code {
		switch {
		case in.Has(isa.Wait):
			wait = wait.Combine(rules.byQueue(Counts(in.Wait)))
		case in.Op() == isa.WaitDependencies:
			wait = wait.Combine(rules.byQueue(expertCounts(in)))
		case in.Kind == asm.Operation:
			waits, wait = append(waits, wait), Counts{}
		}
	}
	return waits
}

// faults counts the findings that say that a wait is, or may be, missing.
func faults(t *testing.T, gpu target.Target, text string) (missing, suspect int) {
	findings, err := Audit(t.Context(), gpu.ID, flowFor(t, gpu, text), AuditOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		switch f.Kind {
		case Missing:
			missing++
		case Suspect:
			suspect++
		}
	}
	return missing, suspect
}

// removals deletes each wait in turn, and counts those that the audit then asks for.
func removals(t *testing.T, gpu target.Target, lines []string) (found, all int) {
	_, suspectBefore := faults(t, gpu, strings.Join(lines, "\n"))
	for i, line := range lines {
		if isWaitLine(line) {
			all++
			if missing, suspect := faults(t, gpu, strings.Join(slices.Concat(lines[:i], lines[i+1:]), "\n")); missing > 0 || suspect > suspectBefore {
				found++
			}
		}
	}
	return found, all
}

func TestWaitsEqualLLVMs(t *testing.T) {
	var table strings.Builder
	for _, s := range settings() {
		found, all := 0, 0
		for _, lines := range seededPrograms(t, s, true) {
			theirs := strings.Join(lines, "\n")
			ours, err := insertInto(t, s.Target, target.Hardware, withoutWaits(lines))
			if err != nil || !slices.Equal(waitsByInstruction(t, s.Target, ours), waitsByInstruction(t, s.Target, theirs)) {
				t.Fatalf("%s: %v: got\n%s\nwant\n%s", s, err, ours, theirs)
			}
			f, n := removals(t, s.Target, lines)
			found, all = found+f, all+n
		}
		if found < all && !s.expert {
			t.Errorf("%s: only %d of %d removed waits are found", s, found, all)
		}
		fmt.Fprintf(&table, "| %s | %d | %d |\n", s, all, found)
	}
	testenv.InManual(t, "waits.md", table.String())
}

func TestBranchingProgramsRaiseNoAlarm(t *testing.T) {
	for _, s := range settings() {
		for _, lines := range seededPrograms(t, s, false) {
			versions := map[string]string{"llc": strings.Join(lines, "\n")}
			for _, model := range []target.Model{target.Hardware, target.RocRoller} {
				text, err := insertInto(t, s.Target, model, withoutWaits(lines))
				if _, refused := errors.AsType[*BranchError](err); !refused {
					versions[model.String()] = text
				}
			}
			for name, text := range versions {
				if missing, suspect := faults(t, s.Target, text); missing > 0 || suspect > 0 && name != "llc" { // llc leaves barriers to fences
					t.Fatalf("%s: an alarm on the waits of %s, at %v:\n%s", s, name, missingLines(t, s.ID, text), text)
				}
			}
		}
	}
}

func TestAdviceKeepsXcntCovered(t *testing.T) {
	s, toXcnt := setting{Target: target.Of(target.GFX1250)}, 0
	for _, lines := range slices.Concat(seededPrograms(t, s, true), seededPrograms(t, s, false)) {
		for i, line := range lines {
			if strings.Contains(line, "s_wait_xcnt") { // the same cover, by way of other counters where they give it
				lines[i] = "s_wait_kmcnt 0\ns_wait_storecnt 0\ns_wait_loadcnt 0"
			}
		}
		text := strings.Join(lines, "\n")
		lines = strings.Split(text, "\n")
		for _, f := range audit(t, s.ID, text, AuditOptions{}) {
			if f.Kind == Missing {
				t.Fatalf("line %d: %s\n%s", f.Index+1, f.Message, text)
			}
			lines[f.Index] = strings.Join(f.Fix.Lines(s.ID), "\n")
			toXcnt += int(min(f.Fix[asm.XCounter], 1))
		}
		if advised := strings.Join(lines, "\n"); missingLines(t, s.ID, advised) != nil {
			t.Fatalf("with the advice taken, waits are missing at %v:\n%s\nbefore:\n%s", missingLines(t, s.ID, advised), advised, text)
		}
	}
	if toXcnt < 20 {
		t.Errorf("only %d waits became s_wait_xcnt", toXcnt)
	}
}
