package check

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

func optionsFor(tb testing.TB, arch string) Options {
	tb.Helper()
	gpu, err := target.Parse(arch)
	if err != nil {
		tb.Fatal(err)
	}
	options := Options{MemoryLatency: 500}
	options.GPU = &gpu
	return options
}

// findingsIn returns the findings of all of a file's kernels, but for the guess of a fragment's workgroup, which nearly all would have.
func findingsIn(tb testing.TB, arch, text string, analyzers ...*Analyzer) (findings []diag.Finding) {
	tb.Helper()
	report, err := Run(tb.Context(), text, optionsFor(tb, arch), analyzers)
	if err != nil {
		tb.Fatalf("%v\n%.2000s", err, text)
	}
	for _, k := range report.Kernels {
		isOfFragment := func(f diag.Finding) bool { return k.Kernel.Name == "" && f.Kind == "workgroup_assumed" }
		findings = append(findings, slices.DeleteFunc(k.Findings, isOfFragment)...)
	}
	return findings
}

// describe is the text that a fixture's patterns are matched against.
func describe(f *diag.Finding) string {
	text := fmt.Sprintf("%s %s: %s", f.Severity, f.Rule, diag.Word(context.Background(), f.Message, nil))
	for _, edit := range f.Edits {
		text += fmt.Sprintf(" [%s %s]", edit.Action, strings.ReplaceAll(edit.Text, "\n", " + "))
	}
	if f.NoEdits != "" {
		text += " [no edit: " + f.NoEdits + "]"
	}
	return text
}

var (
	fixtureHeader = regexp.MustCompile(`^; (\S+), analyzers: (.*)`)
	wantedPattern = regexp.MustCompile("`([^`]*)`")
)

// A fixture's first line gives its target and its analyzers. A comment of "; want" and patterns in
// backquotes lists the findings of its line; the kernel's own are on the first line. Any other finding fails.
func TestFixtures(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.s")
	if len(paths) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			text := string(content)
			header := fixtureHeader.FindStringSubmatch(text)
			names, _, _ := strings.Cut(header[2], ";")
			analyzers := slices.DeleteFunc(slices.Clone(Analyzers), func(a *Analyzer) bool { return !slices.Contains(strings.Fields(names), a.Name) })
			got := map[int][]string{}
			for _, f := range findingsIn(t, header[1], text, analyzers...) {
				got[cmp.Or(f.Line, 1)] = append(got[cmp.Or(f.Line, 1)], describe(&f))
			}
			for i, line := range strings.Split(text, "\n") {
				_, wanted, _ := strings.Cut(line, "; want ")
				rest := got[i+1]
				for _, pattern := range wantedPattern.FindAllStringSubmatch(wanted, -1) {
					at := slices.IndexFunc(rest, regexp.MustCompile(pattern[1]).MatchString)
					if at < 0 {
						t.Errorf("line %d: nothing matches %s", i+1, pattern[0])
						continue
					}
					rest = slices.Delete(rest, at, at+1)
				}
				for _, finding := range rest {
					t.Errorf("line %d: unexpected %s", i+1, finding)
				}
			}
			checkAllChoices(t, header[1], text, 4)
		})
	}
}

func TestRequirementsRunFirstAndOnce(t *testing.T) {
	var ran []string
	analyzer := func(name string, requires ...*Analyzer) *Analyzer {
		return &Analyzer{Name: name, Requires: requires, Run: func(_ context.Context, p *Pass) error {
			ran = append(ran, name)
			p.Report(diag.Finding{Message: name})
			return nil
		}}
	}
	base := analyzer("base")
	left, right := analyzer("left", base), analyzer("right", base)
	report, err := Run(t.Context(), "s_endpgm", optionsFor(t, "gfx942"), []*Analyzer{right, left, base})
	if err != nil || !slices.Equal(ran, []string{"base", "right", "left"}) {
		t.Fatalf("ran %v, and got %v", ran, err)
	}
	if own := report.Kernels[0].FindingsOf(right); len(own) != 1 || own[0].Message != "right" {
		t.Errorf("got %v", own)
	}
}

const faulty = `v_lshlrev_b32 v1, 7, v0
ds_read_b32 v2, v1
v_add_f32 v3, v2, v2
ds_read_b32 v2, v1
v_add_f32 v3, v2, v2
s_mov_b32 m0, 0
ds_write_addtid_b32 v3
ds_read_b32 v4, v9
s_waitcnt lgkmcnt(0)
s_waitcnt lgkmcnt(0)
s_endpgm`

// An analyzer that read a result without requiring it would find something else when run alone.
func TestEachAnalyzerStatesWhatItRequires(t *testing.T) {
	own := func(a *Analyzer, analyzers ...*Analyzer) (described []string) {
		report, err := Run(t.Context(), faulty, optionsFor(t, "gfx942"), analyzers)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range report.Kernels[0].FindingsOf(a) {
			described = append(described, describe(&f))
		}
		return described
	}
	for _, a := range Analyzers {
		if alone, together := own(a, a), own(a, Analyzers...); !slices.Equal(alone, together) {
			t.Errorf("%s finds %q alone, and %q with the others", a.Name, alone, together)
		}
	}
}

func TestSummaryAndRanking(t *testing.T) {
	report, err := File(t.Context(), faulty, optionsFor(t, "gfx942"))
	if err != nil {
		t.Fatal(err)
	}
	k := report.Kernels[0]
	if got, want := k.Summary(), (Summary{ConflictCycles: 124, MissingWaits: 2, Hazards: 1, UnknownLDS: 1, Errors: 3, TotalConflictCycles: 124}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	var got []string
	for _, f := range diag.WorstFirst(k.Findings) {
		got = append(got, fmt.Sprint(f.Rule, "@", f.Line))
	}
	want := "hazard@7 missing_wait@3 missing_wait@5 stall@9 bank_conflict@2 bank_conflict@4 incomplete@0 incomplete@8 too_strict_wait@9"
	if strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFingerprints(t *testing.T) {
	fingerprints := func(text string) (all []string) {
		for _, f := range findingsIn(t, "gfx942", text, Analyzers...) {
			all = append(all, f.Fingerprint)
		}
		return all
	}
	original := fingerprints(faulty)
	if distinct := slices.Compact(slices.Sorted(slices.Values(original))); len(distinct) != len(original) {
		t.Errorf("some of %v are the same", original)
	}
	for name, text := range map[string]string{
		"moved lines":          "\n\nv_mov_b32 v50, 0\n" + strings.ReplaceAll(faulty, "\n", "\n\n"),
		"new comments":         strings.ReplaceAll(faulty, "\n", " ; why\n// and how\n"),
		"renumbered registers": strings.NewReplacer("v1", "v17", "v2", "v31", "v3", "v2").Replace(faulty),
		"other letter case":    strings.ReplaceAll(faulty, "ds_read_b32", "DS_READ_B32"),
	} {
		if got := fingerprints(text); !slices.Equal(got, original) {
			t.Errorf("%s: got %v, want %v", name, got, original)
		}
	}
	if other := fingerprints(strings.Replace(faulty, "v2, v1\n", "v2, v1 offset:4\n", 2)); slices.Equal(other, original) {
		t.Error("other accesses have the same fingerprints")
	}
}
