package render

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode"

	"ldsperf"
)

// kernel writes the parts of one kernel's report.
type kernel struct{ *ldsperf.Kernel }

// Audit writes, for each kernel, its summary, its worst lines, its loops and its listing.
func Audit(w io.Writer, r *ldsperf.AuditReply) {
	writeWarnings(w, r.Warnings)
	for i := range r.Kernels {
		k := kernel{&r.Kernels[i]}
		if i > 0 {
			fmt.Fprintln(w)
		}
		k.writeSummary(w, r.Arch)
		k.writeWorst(w)
		k.writeBuffers(w)
		k.writeTime(w)
		k.writeListing(w)
		k.writeMeasured(w)
	}
	fmt.Fprintln(w, "\nAssumptions")
	for _, assumption := range r.Kernels[0].Assumptions.Notes {
		fmt.Fprintf(w, "  %s\n", assumption)
	}
	fmt.Fprintf(w, "  Executions are counted on the path with the most work. A loop whose trips are neither known nor given runs %d times.\n", r.Kernels[0].Assumptions.DefaultTrips)
}

// plain keeps the caller's text from moving a terminal's cursor.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

func writeWarnings(w io.Writer, warnings []ldsperf.Warning) {
	for _, warning := range warnings {
		if fmt.Fprint(w, "Warning: "); warning.Line > 0 {
			fmt.Fprintf(w, "line %d: ", warning.Line)
		}
		fmt.Fprintln(w, warning.Message)
	}
}

func (k kernel) writeSummary(w io.Writer, arch string) {
	s := k.Summary
	fmt.Fprintf(w, "%s on %s, workgroup %dx%dx%d, wave size %d: %s\n", plain(cmp.Or(k.Name, "Fragment")), arch, k.Workgroup[0], k.Workgroup[1], k.Workgroup[2], k.WaveSize, counted(k.TotalCycles, "cycle"))
	fmt.Fprintf(w, "%s, %s, %s", counted(s.ConflictCycles, "conflict cycle"), counted(s.MissingWaits, "missing wait"), counted(s.Hazards, "hazard"))
	if s.Races > 0 {
		fmt.Fprintf(w, ", %s", counted(s.Races, "race"))
	}
	if s.OutOfBounds > 0 {
		fmt.Fprintf(w, ", %d out of bounds", s.OutOfBounds)
	}
	fmt.Fprintln(w)
	if s.TotalConflictCycles != s.ConflictCycles {
		fmt.Fprintf(w, "%s over all executions\n", counted(s.TotalConflictCycles, "conflict cycle"))
	}
	if !s.Complete {
		fmt.Fprintf(w, "Incomplete, so there may be more: %s with unknown addresses, %s\n", counted(s.UnknownLDS, "LDS instruction"), counted(s.UnknownInstructions, "unknown instruction"))
	}
	writeWarnings(w, k.Warnings)
}

func formatSource(source *ldsperf.Source) string {
	return fmt.Sprintf("%s:%d", plain(path.Base(source.File)), source.Line)
}

func (k kernel) writeListing(w io.Writer) {
	const columns = "%6v %7v %6v %-13s %6v  %s\n"
	fmt.Fprintf(w, "\n"+columns, "line", "cycle", "stall", "cause", "banks", "instruction")
	margin := func(text string) { fmt.Fprintf(w, columns, "", "", "", "", "", text) }
	var source ldsperf.Source
	accesses, loops, notes := k.LDS, k.Loops, k.notes()
	for i := range k.Rows {
		row := &k.Rows[i]
		for ; len(loops) > 0 && loops[0].Index < row.Index; loops = loops[1:] {
			margin(plain(loops[0].Label) + ":")
		}
		if row.Source != nil && (row.Source.File != source.File || row.Source.Line != source.Line) {
			source = *row.Source
			margin("; " + formatSource(row.Source))
		}
		var stalled, banks string
		if row.StallCycles > 0 {
			stalled = fmt.Sprint(row.StallCycles)
		}
		if len(accesses) > 0 && accesses[0].Index == row.Index {
			banks, accesses = describeBanks(&accesses[0]), accesses[1:]
		}
		fmt.Fprintf(w, columns, row.Line, row.StartCycle, stalled, row.Cause, banks, "  "+plain(row.Text))
		for ; len(notes) > 0 && notes[0].Index == row.Index; notes = notes[1:] {
			margin("  ^ " + describe(notes[0]))
		}
	}
}

func describeBanks(a *ldsperf.LDSAccess) string {
	switch {
	case a.Status == ldsperf.AddressUnknown:
		return "?"
	case a.AccessCost == nil:
		return ""
	case a.Worst.Ways == 1:
		return "ok"
	}
	return fmt.Sprint(a.Worst.Ways, "-way")
}
