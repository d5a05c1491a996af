package layout

import (
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"

	"ldsperf/internal/diag"
)

// WriteText writes a table of the layouts or candidates, and then the best layout in full.
func (r *Report) WriteText(w io.Writer) {
	fmt.Fprintf(w, "%s, %s model\n\n", r.Arch, r.Model)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if r.Candidates != nil {
		r.writeCandidates(table)
	} else {
		r.writeLayouts(table)
	}
	table.Flush()
	for _, warnings := range [][]diag.Warning{r.Baseline.Warnings, r.Warnings} {
		for _, warning := range warnings {
			fmt.Fprintf(w, "Warning: %s: %s\n", warning.Code, warning.Message)
		}
	}
	r.Baseline.writeBanks(w, "the baseline")
	if r.Layouts != nil {
		r.Layouts[0].writeBanks(w, "layout 1")
	}
}

func (f Figures) columns() string {
	return fmt.Sprintf("%d\t%d\t%d", f.ConflictCycles, f.Cycles, f.ExtraBytes)
}

func (r *Report) writeLayouts(w io.Writer) {
	fmt.Fprintln(w, "layout\tkind\tconflict cycles\tcycles\textra bytes\taddress")
	row := func(label string, d *Described) {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", label, d.Kind, d.columns(), d.Address)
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

	fmt.Fprintln(w, "\naccess\tconflict cycles\tcycles\tevidence")
	for i, after := range best.Accesses {
		before := r.Baseline.Accesses[i]
		fmt.Fprintf(w, "%d\t%d -> %d\t%d -> %d\t%s\n", i, before.ConflictCycles, after.ConflictCycles, before.Cycles, after.Cycles, after.Evidence)
	}
}

func (r *Report) writeCandidates(w io.Writer) {
	fmt.Fprintln(w, "candidate\tid\tconflict cycles\tcycles\textra bytes\tverdict")
	fmt.Fprintf(w, "baseline\t\t%s\trow-major\n", r.Baseline.columns())
	for i, v := range r.Candidates {
		// The id is still JSON, so it holds no tab or line break.
		switch {
		case !v.Valid:
			fmt.Fprintf(w, "%d\t%s\t-\t-\t-\t%s\n", i, []byte(v.ID), v.Reason)
		case i == *r.BestIndex:
			fmt.Fprintf(w, "%d\t%s\t%s\tbest\n", i, []byte(v.ID), v.columns())
		default:
			fmt.Fprintf(w, "%d\t%s\t%s\tvalid\n", i, []byte(v.ID), v.columns())
		}
	}
}

func (d *Described) writeBanks(w io.Writer, title string) {
	if d.Banks == nil {
		return
	}
	fmt.Fprintf(w, "\nBanks in %s, a line for each row\n", title)
	for row := range d.Banks.Rows {
		for _, bank := range row {
			fmt.Fprintf(w, "%3d", bank)
		}
		fmt.Fprintln(w)
	}
}
