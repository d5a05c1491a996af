package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"ldsperf"
)

// class ranks findings for the opening of a report.
type class uint8

const (
	wrong class = iota
	mayBeWrong
	conflict
	stall
	remark
)

// mostShown is how many entries of each class open a kernel's report.
var mostShown = [...]int{wrong: 20, mayBeWrong: 5, conflict: 10, stall: 5, remark: 0}

func classOf(f *ldsperf.Finding) class {
	switch {
	case f.Severity == ldsperf.SeverityError:
		return wrong
	case f.Rule == ldsperf.RuleBankConflict, f.Code == "beyond_lds", f.Code == "inactive_lanes":
		return conflict
	case f.Rule == ldsperf.RuleStall:
		return stall
	case f.Severity == ldsperf.SeverityWarning && f.Rule != ldsperf.RuleIncomplete:
		return mayBeWrong
	}
	return remark
}

var (
	headings = map[ldsperf.Rule]string{
		ldsperf.RuleMissingWait: "missing wait", ldsperf.RuleHazard: "hazard", ldsperf.RuleRace: "race", ldsperf.RuleOutOfBounds: "out of bounds",
		ldsperf.RuleTooStrictWait: "too strict wait", ldsperf.RuleRedundantWait: "redundant wait",
	}
	weakerHeadings = map[ldsperf.Rule]string{
		ldsperf.RuleMissingWait: "suspect wait", ldsperf.RuleRace: "possible race", ldsperf.RuleOutOfBounds: "bounds",
	}
)

// describe words a finding, with its cure.
func describe(f *ldsperf.Finding) string {
	heading := cmp.Or(headings[f.Rule], strings.TrimSuffix(f.Code, "_address"))
	if f.Severity != ldsperf.SeverityError {
		heading = cmp.Or(weakerHeadings[f.Rule], heading)
	}
	text := plain(f.Message)
	if heading != "" {
		text = heading + ": " + text
	}
	if f.Fix != "" {
		text += "; fix: " + plain(strings.ReplaceAll(f.Fix, "\n", " + "))
	}
	return text
}

// notes lists the findings that the listing shows under their instructions, in the order of the code.
func (k kernel) notes() (notes []*ldsperf.Finding) {
	for i := range k.Findings {
		if f := &k.Findings[i]; f.Line > 0 && f.Rule != ldsperf.RuleStall {
			notes = append(notes, f)
		}
	}
	slices.SortStableFunc(notes, func(a, b *ldsperf.Finding) int { return a.Index - b.Index })
	return notes
}

// entry is the findings of one kind that come from one line of the source, through the same callers.
type entry struct {
	worst        *ldsperf.Finding
	instructions int
	costCycles   int
}

func (k kernel) entries() []*entry {
	type key struct {
		class        class
		rule         ldsperf.Rule
		source, code string
		index        int
	}
	var entries []*entry
	byKey := map[key]*entry{}
	for i := range k.Findings {
		f := &k.Findings[i]
		key := key{class: classOf(f), rule: f.Rule, code: f.Code, index: i}
		if f.Line == 0 || key.class == remark {
			continue
		}
		if f.Source != nil {
			key.source, key.index = fmt.Sprint(*f.Source), 0
		}
		if byKey[key] == nil {
			byKey[key] = &entry{worst: f}
			entries = append(entries, byKey[key])
		}
		byKey[key].instructions++
		byKey[key].costCycles += f.CostCycles
	}
	slices.SortStableFunc(entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(classOf(a.worst), classOf(b.worst)), cmp.Compare(b.costCycles, a.costCycles), a.worst.Index-b.worst.Index)
	})
	return entries
}

func (k kernel) writeWorst(w io.Writer) {
	var shown [len(mostShown)]int
	for i, e := range k.entries() {
		f, class := e.worst, classOf(e.worst)
		shown[class]++
		if shown[class] > mostShown[class] {
			continue
		}
		if i == 0 {
			fmt.Fprintln(w, "\nWorst lines")
		}
		row, _ := slices.BinarySearchFunc(k.Rows, f.Index, func(r ldsperf.KernelRow, index int) int { return r.Index - index })
		fmt.Fprintf(w, "%6d  %s", f.Line, plain(k.Rows[min(row, len(k.Rows)-1)].Text))
		if f.Source != nil {
			fmt.Fprintf(w, "  (%s)", formatSource(f.Source))
		}
		fmt.Fprintf(w, "\n          %s\n", describe(f))
		if e.instructions == 1 {
			continue
		}
		fmt.Fprintf(w, "          and %d more from this line of the source", e.instructions-1)
		if e.costCycles > 0 {
			fmt.Fprintf(w, ": %s in all", counted(e.costCycles, "cycle"))
		}
		fmt.Fprintln(w)
	}
}
