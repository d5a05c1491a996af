package cli

import (
	"fmt"
	"slices"
	"strings"

	"ldsperf"
	"ldsperf/internal/diag"
	"ldsperf/internal/render"
)

// severities are in order, the gravest first.
var severities = []ldsperf.Severity{ldsperf.SeverityError, ldsperf.SeverityWarning, ldsperf.SeverityNote}

// gravity is greater for a graver severity, and 0 for a word that is none.
func gravity(severity ldsperf.Severity) int {
	if index := slices.Index(severities, severity); index >= 0 {
		return len(severities) - index
	}
	return 0
}

// gate decides which findings fail a build.
type gate struct {
	failing  map[string]bool // severities and rules
	baseline *baseline       // that findings are compared with, or nil
	record   *baseline       // that is being written, or nil
}

func newGate(failOn []string, baselinePath, recordPath string) (g *gate, err error) {
	g = &gate{}
	if g.failing, err = parseFailOn(failOn); err != nil {
		return nil, err
	}
	if baselinePath != "" {
		if g.baseline, err = readBaseline(baselinePath); err != nil {
			return nil, fmt.Errorf("--baseline %s: %w", baselinePath, withoutPath(err))
		}
	}
	if recordPath != "" {
		if g.record, err = newBaseline(recordPath); err != nil {
			return nil, fmt.Errorf("--write-baseline %s: %w", recordPath, withoutPath(err))
		}
	}
	return g, nil
}

func parseFailOn(words []string) (map[string]bool, error) {
	const nothing = "none"
	var known []string
	for _, severity := range severities {
		known = append(known, string(severity))
	}
	for _, rule := range render.Rules {
		known = append(known, string(rule.Rule))
	}
	known = append(known, nothing)
	if len(words) == 0 {
		words = []string{""}
	}
	failing := map[string]bool{}
	for _, given := range words {
		word := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(given)), "-", "_")
		if !slices.Contains(known, word) {
			return nil, fmt.Errorf("--fail-on: %s is no severity or rule; use %s", diag.Quote(given), strings.Join(known, ", "))
		}
		failing[word] = true
		for _, graver := range severities[:slices.Index(severities, ldsperf.Severity(word))+1] {
			failing[string(graver)] = true
		}
	}
	return failing, nil
}

// expect tells the gate all the inputs of the run, before any is judged.
func (g *gate) expect(inputs []*input) {
	if g.baseline == nil {
		return
	}
	for _, in := range inputs {
		g.baseline.audited[g.baseline.fileName(in.path)] = true
	}
}

// judge returns a verdict for each of a kernel's findings.
func (g *gate) judge(path string, k *ldsperf.Kernel) []render.Verdict {
	verdicts := make([]render.Verdict, len(k.Findings))
	if g.record != nil {
		g.record.add(path, k)
		return verdicts
	}
	known := make([]bool, len(k.Findings))
	if g.baseline != nil {
		known = g.baseline.covers(path, k)
	}
	for i := range k.Findings {
		f := &k.Findings[i]
		verdicts[i] = render.Verdict{Known: known[i], Fails: !known[i] && (g.failing[string(f.Severity)] || g.failing[string(f.Rule)])}
	}
	return verdicts
}

// finish writes the baseline, if one is being recorded.
func (g *gate) finish() error {
	if g.record == nil {
		return nil
	}
	if err := g.record.write(); err != nil {
		return fmt.Errorf("--write-baseline %s: %w", g.record.path, withoutPath(err))
	}
	return nil
}
