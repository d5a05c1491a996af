package render

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	"ldsperf"
)

// severity ranks notes: what can give wrong results, what costs cycles, and the rest.
type severity uint8

const (
	wrong severity = iota
	conflict
	stall
	remark
)

// mostShown is how many notes of each severity open a kernel's report.
var mostShown = [...]int{wrong: 20, conflict: 10, stall: 5, remark: 0}

// causeOrder is the order in which a loop's stalls are listed.
var causeOrder = []ldsperf.Cause{
	ldsperf.CauseCommandQueue, ldsperf.CauseDataQueue, ldsperf.CauseWaitLDS, ldsperf.CauseWaitVMEM, ldsperf.CauseWaitSMEM, ldsperf.CauseMatrix, ldsperf.CauseNop,
}

// kernel writes the parts of one kernel's report.
type kernel struct{ *ldsperf.Kernel }

// note is a finding about one instruction.
type note struct {
	ldsperf.Place
	severity severity
	cycles   int
	text     string
}

// Audit writes, for each kernel, its summary, its worst lines, its loops and its listing.
func Audit(w io.Writer, r *ldsperf.AuditReply) {
	writeWarnings(w, r.Warnings)
	for i := range r.Kernels {
		k := kernel{&r.Kernels[i]}
		if i > 0 {
			fmt.Fprintln(w)
		}
		k.writeSummary(w, r.Arch)
		notes := k.notes()
		k.writeWorst(w, notes)
		k.writeLoops(w)
		k.writeListing(w, notes)
	}
	fmt.Fprintln(w, "\nAssumptions")
	for _, assumption := range r.Kernels[0].Assumptions.Notes {
		fmt.Fprintf(w, "  %s\n", assumption)
	}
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
	fmt.Fprintf(w, "%s, %s, %s\n", counted(s.ConflictCycles, "conflict cycle"), counted(s.MissingWaits, "missing wait"), counted(s.Hazards, "hazard"))
	if !s.Complete {
		fmt.Fprintf(w, "Incomplete, so there may be more: %s with unknown addresses, %s\n", counted(s.UnknownLDS, "LDS instruction"), counted(s.UnknownInstructions, "unknown instruction"))
	}
	writeWarnings(w, k.Warnings)
}

func withFix(text, fix string) string {
	if fix == "" {
		return text
	}
	return text + "; fix: " + strings.ReplaceAll(fix, "\n", " + ")
}

// notes lists all but the stalls, in the order of the code.
func (k kernel) notes() (notes []note) {
	for _, wait := range k.Waits {
		n := note{wait.Place, remark, 0, withFix(fmt.Sprintf("%s wait: %s", strings.ReplaceAll(string(wait.Kind), "_", " "), wait.Message), wait.Fix)}
		if wait.Kind == ldsperf.WaitMissing {
			n.severity = wrong
		}
		notes = append(notes, n)
	}
	for _, h := range k.Hazards {
		n := note{h.Place, wrong, 0, withFix("hazard: "+h.Message, cmp.Or(h.Fix, h.FixAfter))}
		if h.Nops > 0 {
			n.text = withFix(fmt.Sprintf("hazard: %s too few after line %d", counted(h.Nops, "wait state"), h.ProducerLine), h.Fix)
		}
		notes = append(notes, n)
	}
	for _, access := range k.LDS {
		if access.AccessCost != nil && access.ConflictCycles > 0 {
			text := fmt.Sprintf("%d-way conflict, %s", access.Ways, counted(access.ConflictCycles, "conflict cycle"))
			if access.Status == ldsperf.AddressAssumed {
				text += " (assumed)"
			}
			notes = append(notes, note{access.Place, conflict, access.ConflictCycles, text})
		}
		for _, warning := range access.Warnings {
			notes = append(notes, note{access.Place, conflict, access.Cycles, warning.Code + ": " + warning.Message})
		}
		if access.Reason != "" {
			notes = append(notes, note{access.Place, remark, 0, string(access.Status) + ": " + access.Reason})
		}
	}
	slices.SortStableFunc(notes, func(a, b note) int { return a.Index - b.Index })
	return notes
}

func describeStall(r *ldsperf.KernelRow) string {
	if r.WaitsForLine > 0 {
		return fmt.Sprintf("%s, for line %d", r.Cause, r.WaitsForLine)
	}
	return string(r.Cause)
}

func formatSource(source *ldsperf.Source) string {
	return fmt.Sprintf("%s:%d", plain(path.Base(source.File)), source.Line)
}

func (k kernel) writeWorst(w io.Writer, notes []note) {
	notes = slices.Clone(notes)
	for i := range k.Rows {
		if row := &k.Rows[i]; row.StallCycles > 0 {
			notes = append(notes, note{row.Place, stall, row.StallCycles, fmt.Sprintf("stall of %s: %s", counted(row.StallCycles, "cycle"), describeStall(row))})
		}
	}
	slices.SortFunc(notes, func(a, b note) int {
		return cmp.Or(cmp.Compare(a.severity, b.severity), b.cycles-a.cycles, a.Index-b.Index, cmp.Compare(a.text, b.text))
	})
	var shown [len(mostShown)]int
	for i, n := range notes {
		if shown[n.severity]++; shown[n.severity] > mostShown[n.severity] {
			continue
		}
		if i == 0 {
			fmt.Fprintln(w, "\nWorst lines")
		}
		row, _ := slices.BinarySearchFunc(k.Rows, n.Index, func(r ldsperf.KernelRow, index int) int { return r.Index - index })
		if fmt.Fprintf(w, "%6d  %s", n.Line, plain(k.Rows[row].Text)); n.Source != nil {
			fmt.Fprintf(w, "  (%s)", formatSource(n.Source))
		}
		fmt.Fprintf(w, "\n          %s\n", n.text)
	}
}

func (k kernel) writeLoops(w io.Writer) {
	if len(k.Loops) > 0 {
		fmt.Fprintln(w, "\nLoops")
	}
	for _, loop := range k.Loops {
		fmt.Fprintf(w, "  %s, lines %d-%d: %s an iteration", plain(loop.Label), loop.FirstLine, loop.LastLine, counted(loop.CyclesPerIteration, "cycle"))
		for _, cause := range causeOrder {
			if cycles, stalls := loop.StallCyclesByCause[cause]; stalls {
				fmt.Fprintf(w, ", %d %s", cycles, cause)
			}
		}
		fmt.Fprintln(w)
	}
}

func (k kernel) writeListing(w io.Writer, notes []note) {
	const columns = "%6v %7v %6v %-13s %6v  %s\n"
	fmt.Fprintf(w, "\n"+columns, "line", "cycle", "stall", "cause", "banks", "instruction")
	margin := func(text string) { fmt.Fprintf(w, columns, "", "", "", "", "", text) }
	var source ldsperf.Source
	accesses, loops := k.LDS, k.Loops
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
			margin("  ^ " + notes[0].text)
		}
	}
}

func describeBanks(a *ldsperf.LDSAccess) string {
	switch {
	case a.Status == ldsperf.AddressUnknown:
		return "?"
	case a.AccessCost == nil:
		return ""
	case a.Ways == 1:
		return "ok"
	}
	return fmt.Sprint(a.Ways, "-way")
}
