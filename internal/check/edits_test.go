package check

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/rewrite"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/replay"
)

// subject is a file whose edits are put to the test.
type subject struct {
	t          *testing.T
	arch, text string
	findings   []diag.Finding // that have edits
	faults     faults
	replayed   bool // the independent replay can read the file
}

// faults are the lines of the original file that are wrong, with the fix that each hazard lacks.
type faults struct {
	waits, earlyUses map[int]bool
	hazards          map[int]hazard.Fix
	allPaths         bool // were replayed
}

// The replay reads only plain text: no macros, symbols, numbered labels or labels that share a line.
var beyondReplay = regexp.MustCompile(`(?m)^\s*(\.macro|\.rept|\.if|\d+:|[\w.]+:[ \t]*[a-z])|/\*|[vs]\[[a-z]|elf64|s_set_vgpr_msb|_d16|\r|s_waitcnt 0|cnt_dscnt|permute|swizzle|ds_add`)

func newSubject(t *testing.T, arch, text string) *subject {
	code, _, _ := strings.Cut(text, ".amdgpu_metadata")
	s := &subject{t: t, arch: arch, text: text, replayed: !beyondReplay.MatchString(code)}
	s.findings = slices.DeleteFunc(findingsIn(t, arch, text, Waits), func(f diag.Finding) bool { return f.Edits == nil })
	s.faults = s.faultsIn(text, func(line int) int { return line })
	s.replayed = s.faults.allPaths
	return s
}

func (s *subject) faultsIn(text string, originalLine func(int) int) faults {
	found := faults{waits: map[int]bool{}, earlyUses: map[int]bool{}, hazards: map[int]hazard.Fix{}}
	report, err := Run(s.t.Context(), text, optionsFor(s.t, s.arch), []*Analyzer{Waits, {Requires: []*Analyzer{Hazards}, Run: recordShortfalls(found.hazards, originalLine)}})
	if err != nil {
		s.t.Fatalf("%v\n%.3000s", err, text)
	}
	for _, k := range report.Kernels {
		for _, f := range k.Findings {
			if f.Rule == diag.MissingWait && f.Severity == diag.SeverityError {
				found.waits[originalLine(f.Line)] = true
			}
		}
	}
	if s.replayed {
		name, _, _ := strings.Cut(s.arch, ":")
		var lines []int
		lines, found.allPaths = replay.EarlyUsesWithin(name, text, 24)
		for _, line := range lines {
			found.earlyUses[originalLine(line)] = true
		}
	}
	return found
}

// recordShortfalls notes every instruction that lacks a fix, and not only those that findings name.
func recordShortfalls(into map[int]hazard.Fix, originalLine func(int) int) func(context.Context, *Pass) error {
	return func(_ context.Context, p *Pass) error {
		for index, lacking := range p.shortfalls.alone {
			line := originalLine(p.Kernel.Code[index].Line)
			into[line] = into[line].Union(lacking)
		}
		return nil
	}
}

// lineMap gives the original line of each line of the edited file. It counts lines by itself, so it checks Apply too.
func lineMap(text string, edits []diag.Edit) func(int) int {
	growth := map[int]int{}
	for i, edit := range edits {
		if slices.Contains(edits[:i], edit) {
			continue
		}
		if edit.Action != diag.Delete {
			growth[edit.Line] += strings.Count(edit.Text, "\n") + 1
		}
		if edit.Action != diag.InsertBefore {
			growth[edit.Line]--
		}
	}
	original := []int{0}
	for line := 1; line <= strings.Count(text, "\n")+1; line++ {
		original = append(original, slices.Repeat([]int{line}, 1+growth[line])...)
	}
	return func(line int) int { return original[line] }
}

// apply makes the edits of some findings, checks that they cure those and harm nothing, and returns what is left.
func (s *subject) apply(chosen []diag.Finding) (string, faults) {
	s.t.Helper()
	var edits []diag.Edit
	for _, f := range chosen {
		edits = append(edits, f.Edits...)
	}
	edited, err := rewrite.Apply(s.text, edits)
	if err != nil {
		s.t.Fatal(err)
	}
	after := s.faultsIn(edited, lineMap(s.text, edits))
	fail := func(what string, line int) {
		s.t.Helper()
		s.t.Fatalf("%s: %s on line %d after the edits %.600v of\n%.3000s", s.arch, what, line, fmt.Sprint(edits), s.text)
	}
	for line := range after.earlyUses {
		if !s.faults.earlyUses[line] {
			fail("the replay finds a new early use", line)
		}
	}
	for line := range after.waits {
		// A use that was early all along is reported only once the finding that spoke for it is gone.
		if !s.faults.waits[line] && !s.faults.earlyUses[line] {
			fail("a new missing wait", line)
		}
	}
	for line, lacking := range after.hazards {
		if !s.faults.hazards[line].Covers(lacking) {
			fail("a new or worse hazard", line)
		}
	}
	for _, f := range chosen {
		switch {
		case f.Rule == diag.MissingWait && f.Severity == diag.SeverityError && (after.waits[f.Line] || after.earlyUses[f.Line]):
			fail("the wait is still missing", f.Line)
		case f.Rule == diag.Hazard && !after.hazards[f.Line].Empty():
			fail("the hazard is still there", f.Line)
		}
	}
	return edited, after
}

// checkAllChoices applies all of a file's edits, the advice alone, and so many single findings and seeded subsets.
func checkAllChoices(t *testing.T, arch, text string, samples int) (s *subject, allApplied string, left faults) {
	t.Helper()
	s = newSubject(t, arch, text)
	if len(s.findings) == 0 {
		return s, text, s.faults
	}
	choose := func(keeps func(diag.Finding) bool) []diag.Finding {
		return slices.DeleteFunc(slices.Clone(s.findings), func(f diag.Finding) bool { return !keeps(f) })
	}
	s.apply(choose(func(f diag.Finding) bool { return f.Severity == diag.SeverityNote }))
	random := rand.New(rand.NewPCG(12, uint64(len(text))))
	for _, i := range random.Perm(len(s.findings))[:min(samples, len(s.findings))] {
		s.apply(s.findings[i : i+1])
		s.apply(choose(func(diag.Finding) bool { return random.IntN(2) == 0 }))
	}
	allApplied, left = s.apply(s.findings)
	return s, allApplied, left
}

func assembles(t *testing.T, arch, text string) bool {
	name, features, _ := strings.Cut(arch, ":")
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-mc-22"), "-triple=amdgcn-amd-amdhsa", "-mcpu="+name, "-filetype=obj", "-o", os.DevNull)
	if features == "xnack+" || strings.Contains(text, ":xnack+") {
		cmd.Args = append(cmd.Args, "-mattr=+xnack")
	}
	cmd.Stdin = strings.NewReader(text)
	return cmd.Run() == nil
}

var waitOrNop = regexp.MustCompile(`(?m)^[ \t]*(s_waitcnt|s_wait_(load|store|ds|km)cnt|s_nop|v_nop|s_wait_alu|s_waitcnt_depctr)\b.*$`)

// Each file is taken as it is, and with a third of its waits and nops torn out.
func TestEditsOfTheSharedFiles(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "cases"), "[rc][eo]*", "*.gfx*"))
	edited, replayed, assembled := 0, 0, 0
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			arch, random := strings.Split(filepath.Base(path), ".")[1], rand.New(rand.NewPCG(1, uint64(len(content))))
			torn := waitOrNop.ReplaceAllStringFunc(string(content), func(line string) string { return []string{"", line, line}[random.IntN(3)] })
			samples := 3
			if len(content) > 50_000 {
				samples = 1
			}
			for _, text := range []string{string(content), torn} {
				s, result, _ := checkAllChoices(t, arch, text, samples)
				edited += len(s.findings)
				if s.replayed {
					replayed++
				}
				switch {
				case result == text:
				case assembles(t, arch, result):
					assembled++
				case assembles(t, arch, text):
					t.Error("the edited file no longer assembles")
				}
			}
		})
	}
	t.Logf("%d findings with edits in %d files; %d replayed, and %d edited ones assembled", edited, 2*len(paths), replayed, assembled)
	if edited < 200 || replayed < len(paths)/2 || assembled < len(paths)/2 {
		t.Error("too few to show anything")
	}
}

func TestReportedUnsafeAdvice(t *testing.T) {
	var cases []struct {
		Name    string
		Request struct{ Arch, Assembly string }
	}
	content, err := os.ReadFile(testenv.Shared(t, "cases/advice.json"))
	if err == nil {
		err = json.Unmarshal(content, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if _, _, left := checkAllChoices(t, c.Request.Arch, c.Request.Assembly, 10); len(left.waits) > 0 {
			t.Errorf("%s: waits are missing on lines %v", c.Name, left.waits)
		}
	}
}

// dialect is how one generation spells the instructions of the seeded programs. Each %d is a register.
type dialect struct {
	instructions, waits []string
}

func dialectOf(arch string) dialect {
	d := dialect{
		instructions: []string{
			"ds_read_b32 v%d, v20", "ds_read_b32 v%d, v20", "ds_write_b32 v20, v%d", "global_load_dword v%d, v[20:21], off", "global_load_dword v%d, v%d, s[20:21]",
			"global_store_dword v[20:21], v%d, off", "s_load_dword s%d, s[20:21], 0", "flat_load_dword v%d, v[20:21]",
			"v_add_f32 v%d, v%d, v%d", "v_mov_b32 v%d, s%d", "v_mov_b32 v30, v%d", "v_readfirstlane_b32 s%d, v%d",
		},
		waits: []string{"s_waitcnt vmcnt(%d)", "s_waitcnt lgkmcnt(%d)", "s_waitcnt vmcnt(%d) lgkmcnt(%d)"},
	}
	switch {
	case strings.HasPrefix(arch, "gfx9"): // these make hazards
		d.instructions = append(d.instructions, "v_mov_b32_dpp v%d, v%d row_shr:1", "v_readlane_b32 s%d, v%d, s%d", "v_mfma_f32_4x4x1f32 v[0:3], v22, v23, v[0:3]", "s_nop 1")
	case strings.HasPrefix(arch, "gfx12"):
		d.waits = []string{"s_wait_loadcnt %d", "s_wait_dscnt %d", "s_wait_kmcnt %d", "s_wait_storecnt %d"}
	default:
		d.waits = append(d.waits, "s_waitcnt_vscnt null, %d")
	}
	if !strings.HasPrefix(arch, "gfx9") { // these need workarounds
		d.instructions = append(d.instructions,
			"v_exp_f32 v%d, v%d", "s_mov_b32 s%d, 0", "v_cmpx_eq_u32 0, v%d\nv_permlane16_b32 v%d, v%d, s20, s21", "v_readfirstlane_b32 s20, v%d")
	}
	return d
}

// randomProgram has loops and branches, and waits that are as likely to be too loose as too strict.
func randomProgram(random *rand.Rand, d dialect, name string) string {
	var text strings.Builder
	write := func(forms []string, numbers ...int) {
		form := forms[random.IntN(len(forms))]
		for strings.Contains(form, "%d") {
			form = strings.Replace(form, "%d", fmt.Sprint(numbers[random.IntN(len(numbers))]), 1)
		}
		text.WriteString(form + "\n")
	}
	blocks, waitShare := 1+random.IntN(3), 1+random.IntN(5)
	for block := range blocks {
		fmt.Fprintf(&text, "%s_%d:\n", name, block)
		for range 4 + random.IntN(24/blocks) {
			if random.IntN(8) < waitShare {
				write(d.waits, 0, 0, 0, 0, 1, 2)
			}
			write(d.instructions, 0, 1, 2, 3, 4, 5, 6)
		}
		if random.IntN(3) > 0 {
			// Each branch tests a carry of its own, since the replay takes every path to be possible.
			fmt.Fprintf(&text, "s_add_u32 s22, s22, s23\ns_cbranch_scc1 %s_%d\n", name, random.IntN(blocks))
		}
	}
	return text.String() + "s_endpgm\n"
}

// Each program is taken as it is made, with faults, and again once its errors are fixed, when only advice is left.
func TestEditsOfSeededPrograms(t *testing.T) {
	const programs = 40
	for seed, arch := range []string{"gfx90a:xnack+", "gfx942", "gfx1030", "gfx1100", "gfx1201", "gfx1012"} {
		random, byRule := rand.New(rand.NewPCG(7, uint64(seed))), map[diag.Rule]int{}
		var results strings.Builder
		replayed := 0
		for i := range programs {
			s, result, left := checkAllChoices(t, arch, randomProgram(random, dialectOf(arch), fmt.Sprint("k", i)), 3)
			if len(left.waits)+len(left.earlyUses)+len(left.hazards) > 0 {
				t.Fatalf("%s: all the edits leave %+v in\n%s", arch, left, s.text)
			}
			results.WriteString(result)
			if s.replayed {
				replayed++
			}
			repaired, _ := s.apply(slices.DeleteFunc(slices.Clone(s.findings), func(f diag.Finding) bool { return f.Severity == diag.SeverityNote }))
			again, _, _ := checkAllChoices(t, arch, repaired, 3)
			for _, f := range slices.Concat(s.findings, again.findings) {
				byRule[f.Rule]++
			}
		}
		t.Log(arch, byRule, replayed, "replayed")
		if replayed < programs/2 || min(byRule[diag.MissingWait], byRule[diag.TooStrictWait], byRule[diag.RedundantWait]) < 20 || arch != "gfx1030" && byRule[diag.Hazard] < 20 {
			t.Errorf("%s: too few findings to show anything", arch)
		}
		t.Run(arch, func(t *testing.T) {
			if !assembles(t, arch, results.String()) {
				t.Error("the edited programs do not assemble")
			}
		})
	}
}

func TestLineEndsDoNotChangeTheEdits(t *testing.T) {
	text := strings.Replace(faulty, "v_add_f32", "top: v_add_f32", 1)
	_, want, _ := checkAllChoices(t, "gfx942", text, 0)
	_, got, _ := checkAllChoices(t, "gfx942", strings.ReplaceAll(text, "\n", "\r\n"), 0)
	if got != strings.ReplaceAll(want, "\n", "\r\n") || want == text {
		t.Errorf("got %q, want %q with CRLF", got, want)
	}
}
