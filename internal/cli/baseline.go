package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"

	"ldsperf"
	"ldsperf/internal/diag"
)

// baselineVersion changes when an older program would misread the file. A field may be added without that.
const baselineVersion = 1

// baseline is the findings that a project has accepted for now. It is a stored format; testdata has a sample of each version.
type baseline struct {
	Version int              `json:"ldsperf_baseline"`
	Kernels []baselineKernel `json:"kernels"`

	path    string
	byName  map[kernelName][]*baselineKernel
	audited map[string]bool // the files of this run, named as a kernel's File is
}

type kernelName struct {
	Name string `json:"name"`
	Arch string `json:"arch"`
}

type baselineKernel struct {
	kernelName `json:",inline"`
	// File is relative to the baseline. It only tells apart kernels of one name, so it may change.
	File     string            `json:"file"`
	Findings []baselineFinding `json:"findings"`
}

// baselineFinding has no line, register or offset, since recompiling changes those.
type baselineFinding struct {
	findingKind `json:",inline"`
	Severity    ldsperf.Severity `json:"severity"`
	CostCycles  int              `json:"cost_cycles,omitzero"`
	LDSBytes    int              `json:"lds_bytes,omitzero"` // of an overrun, which is worse with less
	Fingerprint string           `json:"fingerprint"`
}

// findingKind is what a finding must share with one in the baseline to stand for it.
type findingKind struct {
	Rule      ldsperf.Rule `json:"rule"`
	Code      string       `json:"code,omitempty"`
	Operation string       `json:"operation,omitempty"`
	Hazard    string       `json:"hazard,omitempty"`
	// Related is the operation of the first related instruction, such as the load that a missing wait is for.
	Related string `json:"related,omitempty"`
}

// baselineOpening also finds the start of a baseline that is cut off, or that a merge has left its marks in.
var baselineOpening = regexp.MustCompile(`^(<{7}.*\n)?\s*\{\s*"ldsperf_baseline"`)

// newBaseline starts a baseline that will be written to path. It refuses to take the place of any other kind of file.
func newBaseline(path string) (*baseline, error) {
	b := &baseline{Version: baselineVersion, path: path}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return b, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	if version, _ := versionOf(text); version < 1 && len(bytes.TrimSpace(text)) > 0 && !baselineOpening.Match(text) {
		return nil, errors.New("the file is not a baseline, and would be overwritten; name another, or remove it first")
	}
	return b, nil
}

// versionOf is 0 for JSON that is not a baseline.
func versionOf(text []byte) (int, error) {
	var header struct {
		Version int `json:"ldsperf_baseline"`
	}
	err := json.Unmarshal(text, &header)
	return header.Version, err
}

func readBaseline(path string) (*baseline, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	const advice = "write it with --write-baseline"
	b := &baseline{path: path, byName: map[kernelName][]*baselineKernel{}, audited: map[string]bool{}}
	switch version, err := versionOf(text); {
	case err != nil:
		return nil, fmt.Errorf("the file is not a baseline (%w); %s", err, advice)
	case version < 1:
		return nil, errors.New("the file is not a baseline; " + advice)
	case version > baselineVersion:
		return nil, fmt.Errorf("the baseline has version %d, and this ldsperf reads up to %d; use a newer one, or %s", version, baselineVersion, advice)
	}
	if err := json.Unmarshal(text, b); err != nil {
		return nil, fmt.Errorf("the baseline is damaged (%w); %s", err, advice)
	}
	for i := range b.Kernels {
		k := &b.Kernels[i]
		for _, f := range k.Findings {
			if gravity(f.Severity) == 0 {
				return nil, fmt.Errorf("the baseline is damaged: a finding of %s has the severity %s; %s", diag.Quote(k.Name), diag.Quote(string(f.Severity)), advice)
			}
		}
		b.byName[k.kernelName] = append(b.byName[k.kernelName], k)
	}
	return b, nil
}

// fileName returns an input's path as the baseline would have it.
func (b *baseline) fileName(path string) string {
	folder, errFolder := filepath.Abs(filepath.Dir(b.path))
	file, errFile := filepath.Abs(path)
	if relative, err := filepath.Rel(folder, file); errors.Join(errFolder, errFile, err) == nil && path != shownPath(standardInput) {
		return filepath.ToSlash(relative)
	}
	return path
}

// describe returns a kernel as the baseline would have it.
func (b *baseline) describe(path string, k *ldsperf.Kernel) baselineKernel {
	described := baselineKernel{kernelName: kernelName{Name: k.Name, Arch: k.Arch}, File: b.fileName(path)}
	for i := range k.Findings {
		f := &k.Findings[i]
		finding := baselineFinding{
			findingKind: findingKind{Rule: f.Rule, Code: f.Code, Operation: f.Operation, Hazard: f.Hazard},
			Severity:    f.Severity, CostCycles: f.CostCycles, Fingerprint: f.Fingerprint,
		}
		if len(f.Related) > 0 {
			finding.Related = f.Related[0].Operation
		}
		if f.Overrun != nil {
			finding.LDSBytes = f.LDSBytes
		}
		described.Findings = append(described.Findings, finding)
	}
	return described
}

func (b *baseline) add(path string, k *ldsperf.Kernel) {
	b.Kernels = append(b.Kernels, b.describe(path, k))
}

// write replaces the file in one step. It has a line for each finding, in an order that keeps its diffs short.
func (b *baseline) write() error {
	slices.SortStableFunc(b.Kernels, func(x, y baselineKernel) int {
		return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Arch, y.Arch), cmp.Compare(x.File, y.File))
	})
	for _, k := range b.Kernels {
		slices.SortFunc(k.Findings, func(x, y baselineFinding) int {
			return cmp.Or(cmp.Compare(x.Rule, y.Rule), cmp.Compare(x.Fingerprint, y.Fingerprint))
		})
	}
	text, err := json.Marshal(b, jsonOptions, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	if err != nil {
		return err
	}
	// These cannot be inside a string, where a quote has a backslash before it.
	for opening, indent := range map[string]string{`{"name": `: "\n  ", `{"rule": `: "\n    "} {
		text = bytes.ReplaceAll(text, []byte(opening), []byte(indent+opening))
	}
	return renameio.WriteFile(b.path, append(bytes.ReplaceAll(text, []byte(" \n"), []byte("\n")), '\n'), 0o666)
}

// covers says which of a kernel's findings the baseline has, and has at least as grave and as costly.
//
// Several kernels may share a name, as an autotuner's variants do. A kernel is compared with those
// that were in its file. If it has moved, it is compared with whichever of that name suits it best,
// leaving out those whose own files are in this run: they have not moved, and stand for what is there.
func (b *baseline) covers(path string, k *ldsperf.Kernel) []bool {
	now := b.describe(path, k)
	namesakes := b.byName[now.kernelName]
	candidates := slices.DeleteFunc(slices.Clone(namesakes), func(c *baselineKernel) bool { return c.File != now.File })
	if len(candidates) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(namesakes), func(c *baselineKernel) bool { return b.audited[c.File] })
	}
	best, bestScore := make([]bool, len(now.Findings)), []int(nil)
	for _, candidate := range candidates {
		covered := match(now.Findings, candidate.Findings)
		score := make([]int, len(severities)) // how many are covered of each severity, the gravest first
		for i, f := range now.Findings {
			if covered[i] {
				score[len(severities)-gravity(f.Severity)]++
			}
		}
		if slices.Compare(score, bestScore) > 0 {
			best, bestScore = covered, score
		}
	}
	return best
}

// match pairs findings with accepted ones, each of which stands for one at most.
//
// Those that are unchanged are paired first. A fingerprint counts the like findings before it and
// has the instruction's offsets in it, so recompiling can change it. Each of the rest, which come
// worst first, therefore takes the mildest accepted finding of its kind that is at least as bad.
func match(findings, accepted []baselineFinding) (covered []bool) {
	covered = make([]bool, len(findings))
	unused := map[baselineFinding]int{}
	for _, f := range accepted {
		unused[f]++
	}
	for i, f := range findings {
		if unused[f] > 0 {
			unused[f]--
			covered[i] = true
		}
	}
	spare := map[findingKind][]baselineFinding{}
	for _, f := range accepted {
		if unused[f] > 0 {
			unused[f]--
			spare[f.findingKind] = append(spare[f.findingKind], f)
		}
	}
	for _, list := range spare {
		slices.SortFunc(list, func(x, y baselineFinding) int {
			return cmp.Or(gravity(x.Severity)-gravity(y.Severity), cmp.Compare(x.CostCycles, y.CostCycles), cmp.Compare(y.LDSBytes, x.LDSBytes))
		})
	}
	for i, f := range findings {
		if covered[i] {
			continue
		}
		list := spare[f.findingKind]
		isAsBad := func(old baselineFinding) bool {
			return gravity(old.Severity) >= gravity(f.Severity) && old.CostCycles >= f.CostCycles && old.LDSBytes <= f.LDSBytes
		}
		if at := slices.IndexFunc(list, isAsBad); at >= 0 {
			covered[i], spare[f.findingKind] = true, slices.Delete(list, at, at+1)
		}
	}
	return covered
}
