package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"text/tabwriter"

	"ldsperf"
)

// Optimize writes a table of the layouts or candidates, and then the best layout in full.
func Optimize(w io.Writer, r *ldsperf.OptimizeReply) {
	fmt.Fprintf(w, "%s, %s model\n\n", r.Arch, r.Model)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if r.Candidates != nil {
		writeCandidates(table, r)
	} else {
		writeLayouts(table, r)
	}
	table.Flush()
	for _, warnings := range [][]ldsperf.Warning{r.Baseline.Warnings, r.Warnings} {
		for _, warning := range warnings {
			fmt.Fprintf(w, "Warning: %s: %s\n", warning.Code, warning.Message)
		}
	}
	for i := range r.Layouts {
		writeRisks(w, fmt.Sprint("layout ", i+1), r.Layouts[i].Warnings)
	}
	for i := range r.Candidates {
		writeRisks(w, fmt.Sprint("candidate ", i), r.Candidates[i].Warnings)
	}
	if n := r.Narrower; n != nil {
		fmt.Fprintf(w, "\nNarrower accesses: %s\n  C  %s%s\n", n.Message, n.Layout.Address, ifMerged(&n.Layout))
	}
	writeBankMap(w, r.Baseline.Banks, "the baseline")
	if r.Layouts != nil {
		writeBankMap(w, r.Layouts[0].Banks, "layout 1")
	}
}

// writeRisks writes a layout's warnings, but for the one that ifMerged shows beside it.
func writeRisks(w io.Writer, subject string, warnings []ldsperf.Warning) {
	for _, warning := range warnings {
		if warning.Code != "may_merge" {
			fmt.Fprintf(w, "Warning: %s: %s: %s\n", subject, warning.Code, warning.Message)
		}
	}
}

// opcodeCounts lists the instructions that register layouts come to, after a separator if there are any.
func opcodeCounts(separator string, opcodes map[string]int) (text string) {
	for _, name := range slices.Sorted(maps.Keys(opcodes)) {
		text += fmt.Sprintf("%s%d %s", separator, opcodes[name], name)
		separator = ", "
	}
	return text
}

// ifMerged flags a layout that does not hold once a compiler merges accesses. It is a comment, so that the formula before it still pastes.
func ifMerged(l *ldsperf.Layout) string {
	if l.MergedConflictCycles <= l.ConflictCycles {
		return ""
	}
	return fmt.Sprintf("  // %s if accesses are merged", counted(l.MergedConflictCycles, "conflict cycle"))
}

func costColumns(f ldsperf.LayoutCost) string {
	return fmt.Sprintf("%d\t%d\t%d", f.ConflictCycles, f.Cycles, f.ExtraBytes)
}

func writeLayouts(w io.Writer, r *ldsperf.OptimizeReply) {
	fmt.Fprintln(w, "layout\tkind\tconflict cycles\tcycles\textra bytes\taddress")
	row := func(label string, d *ldsperf.Layout) {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s%s\n", label, d.Kind, costColumns(d.LayoutCost), d.Address, ifMerged(d))
	}
	row("baseline", &r.Baseline)
	for i := range r.Layouts {
		row(strconv.Itoa(i+1), &r.Layouts[i])
	}

	best := &r.Layouts[0]
	fmt.Fprintf(w, "\nLayout 1\n  C\t%s\n  Python\t%s\n  row\t%s\n  col\t%s\n", best.Address, best.AddressPython, best.Inverse.Row, best.Inverse.Col)
	if best.Triton != "" {
		fmt.Fprintf(w, "  Triton\t%s\n", best.Triton)
	}
	if best.Opcodes != nil {
		fmt.Fprintln(w, opcodeCounts("  Each wave\t", best.Opcodes))
	}

	fmt.Fprintln(w, "\naccess\tconflict cycles\tcycles\tevidence")
	for i, after := range best.Accesses {
		before := r.Baseline.Accesses[i]
		fmt.Fprintf(w, "%d\t%d -> %d\t%d -> %d\t%s\n", i, before.ConflictCycles, after.ConflictCycles, before.Cycles, after.Cycles, after.Evidence)
	}
}

func writeCandidates(w io.Writer, r *ldsperf.OptimizeReply) {
	fmt.Fprintln(w, "candidate\tid\tconflict cycles\tcycles\textra bytes\tverdict")
	fmt.Fprintf(w, "baseline\t\t%s\trow-major%s\n", costColumns(r.Baseline.LayoutCost), opcodeCounts(": ", r.Baseline.Opcodes))
	for i, v := range r.Candidates {
		// The id is still JSON, so it holds no tab or line break.
		switch {
		case !v.Valid:
			fmt.Fprintf(w, "%d\t%s\t-\t-\t-\t%s\n", i, []byte(v.ID), v.Reason)
		case i == *r.BestIndex:
			fmt.Fprintf(w, "%d\t%s\t%s\tbest%s\n", i, []byte(v.ID), costColumns(*v.LayoutCost), opcodeCounts(": ", v.Opcodes))
		default:
			fmt.Fprintf(w, "%d\t%s\t%s\tvalid%s\n", i, []byte(v.ID), costColumns(*v.LayoutCost), opcodeCounts(": ", v.Opcodes))
		}
	}
}

func writeBankMap(w io.Writer, m *ldsperf.BankMap, title string) {
	if m == nil {
		return
	}
	fmt.Fprintf(w, "\nBanks in %s, a line for each row\n", title)
	for row := range slices.Chunk(m.Banks, m.Cols) {
		for _, bank := range row {
			fmt.Fprintf(w, "%3d", bank)
		}
		fmt.Fprintln(w)
	}
}
