package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"ldsperf"
)

// writeTime writes a kernel's occupancy, its predicted time, and its loops.
func (k kernel) writeTime(w io.Writer) {
	fmt.Fprintln(w, "\nTime")
	writeOccupancy(w, &k.Resources)
	p := &k.Prediction
	fmt.Fprintf(w, "  a workgroup takes %s, %s", counted(p.Cycles, "cycle"), describeBottleneck(&p.Breakdown))
	if p.Seconds > 0 {
		fmt.Fprintf(w, "; the grid takes %.3g s", p.Seconds)
	}
	fmt.Fprintln(w)
	if len(k.Loops) > 0 {
		fmt.Fprintln(w, "\nLoops")
	}
	for i := range k.Loops {
		writeLoop(w, &k.Loops[i])
	}
	writeCalibration(w, k.Calibration)
}

func writeOccupancy(w io.Writer, r *ldsperf.Resources) {
	if r.LimitedBy == "" {
		return
	}
	fmt.Fprintf(w, "  %s a SIMD and %s a compute unit, limited by %s", counted(r.WavesPerSIMD, "wave"), counted(*r.WorkgroupsPerCU, "workgroup"), r.LimitedBy)
	if g := r.GiveUp; g != nil {
		var parts []string
		for i, amount := range []int{g.VGPRs, g.SGPRs, g.LDSBytes} {
			if amount > 0 {
				parts = append(parts, counted(amount, []string{"VGPR", "SGPR", "LDS byte"}[i]))
			}
		}
		fmt.Fprintf(w, "; for one more, give up %s", strings.Join(parts, " and "))
	}
	fmt.Fprintln(w)
}

func describeBottleneck(b *ldsperf.Breakdown) string {
	text := "bound by " + string(b.Bottleneck)
	if b.MatrixFlops > 0 {
		text += fmt.Sprintf(", at %.0f%% of the matrix unit's peak", 100*b.MatrixUtilization)
	}
	return text
}

func writeLoop(w io.Writer, loop *ldsperf.Loop) {
	fmt.Fprintf(w, "  %s, lines %d-%d: %s an iteration", plain(loop.Label), loop.FirstLine, loop.LastLine, counted(loop.CyclesPerIteration, "cycle"))
	if loop.MeasuredCycles > 0 {
		fmt.Fprintf(w, " (measured %.0f)", loop.MeasuredCycles)
	}
	fmt.Fprintf(w, ", %s; %s", describeBottleneck(&loop.Breakdown), counted(loop.Trips, "trip"))
	if loop.TripsAssumed {
		fmt.Fprint(w, " (assumed)")
	}
	b, stalls := loop.Bounds, loop.StallCyclesByCause
	fmt.Fprintf(w, "\n      each alone needs: %d matrix, %d valu, %d lds, %d memory, %d issue\n", b.Matrix, b.VALU, b.LDS, b.Memory, b.Issue)
	var parts []string
	for _, cause := range slices.SortedFunc(maps.Keys(stalls), func(a, b ldsperf.Cause) int { return cmp.Or(stalls[b]-stalls[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprint(stalls[cause], " ", cause))
	}
	if parts != nil {
		fmt.Fprintf(w, "      a wave stalls for: %s\n", strings.Join(parts, ", "))
	}
}

// writeMeasured lists the instructions of a trace that ran.
func (k kernel) writeMeasured(w io.Writer) {
	if !slices.ContainsFunc(k.Rows, func(row ldsperf.KernelRow) bool { return row.MeasuredCycles != nil }) {
		return
	}
	const columns = "%6v %9v %9v  %s\n"
	fmt.Fprintf(w, "\n"+columns, "line", "measured", "predicted", "instruction")
	format := func(cycles *float64) string {
		if cycles == nil {
			return ""
		}
		return fmt.Sprintf("%.1f", *cycles)
	}
	for i := range k.Rows {
		if row := &k.Rows[i]; row.MeasuredCycles != nil {
			fmt.Fprintf(w, columns, row.Line, format(row.MeasuredCycles), format(row.PredictedCycles), plain(row.Text))
		}
	}
}

func writeCalibration(w io.Writer, c *ldsperf.Calibration) {
	if c != nil {
		fmt.Fprintf(w, "\nCalibration: memory_latency_cycles %d and memory_bytes_per_cycle %g fit the trace best\n", c.MemoryLatencyCycles, c.MemoryBytesPerCycle)
	}
}

// Comparison writes a ranking, best first.
func Comparison(w io.Writer, c *ldsperf.Comparison) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "rank\tvariant\ttime\t%s a cycle\tcycles\tof\tworkgroups\tbound by\tnote\n", strings.ReplaceAll(string(c.Work), "_", " "))
	for i, v := range c.Variants {
		var notes []string
		if i > 0 && len(v.TooCloseToCall) > 0 && v.TooCloseToCall[0] == c.Variants[i-1].Name {
			notes = append(notes, "too close to call against "+plain(v.TooCloseToCall[0]))
		}
		if v.Errors > 0 {
			notes = append(notes, "the audit finds "+counted(v.Errors, "error"))
		}
		fmt.Fprintf(table, "%d\t%s\t%.2fx\t%.4g\t%d\t%s\t%d\t%s\t%s\n", v.Rank, plain(v.Name), v.RelativeTime, v.WorkPerCUCycle,
			v.Cycles, cmp.Or(plain(v.Loop), "kernel"), v.WorkgroupsPerCU, v.Bottleneck, strings.Join(notes, "; "))
	}
	table.Flush()
}
