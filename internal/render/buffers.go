package render

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"ldsperf"
)

// writeBuffers writes each buffer with a table of its layouts, and the first of them in full.
func (k kernel) writeBuffers(w io.Writer) {
	for i := range k.Buffers {
		b := &k.Buffers[i]
		shape := fmt.Sprintf("%s of %d", counted(b.Rows, "row"), b.PitchBytes)
		if b.Stages > 1 {
			shape = fmt.Sprintf("%d stages of %s", b.Stages, shape)
		}
		fmt.Fprintf(w, "\nBuffer at %d: %d bytes in %s, %s from line %d to %d: %s\n", b.Start, b.Bytes, shape,
			counted(len(b.Lines), "instruction"), slices.Min(b.Lines), slices.Max(b.Lines), counted(b.ConflictCycles, "conflict cycle"))
		if b.Reason != "" {
			fmt.Fprintf(w, "  No layouts: %s.\n", b.Reason)
		}
		if len(b.Layouts) > 0 {
			writeBufferLayouts(w, b)
		}
		if n := b.Narrower; n != nil {
			fmt.Fprintf(w, "  Narrower accesses: %s.\n    remap   %s%s\n", n.Message, n.Layout.Remap, ifMerged(&n.Layout.Layout))
			writeNotes(w, "    ", n.Layout.Warnings)
		}
		if len(b.Layouts) > 0 || b.Narrower != nil {
			writeNotes(w, "  ", b.Warnings)
		}
	}
}

func writeBufferLayouts(w io.Writer, b *ldsperf.Buffer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  layout\tconflict cycles\tsaves\textra bytes\tworkgroups\tremap")
	fmt.Fprintf(table, "  now\t%d\t\t\t%d\toffset\n", b.ConflictCycles, b.WorkgroupsPerCU)
	for i := range b.Layouts {
		l := &b.Layouts[i]
		fmt.Fprintf(table, "  %d\t%d\t%d\t%d\t%d\t%s%s\n", i+1, l.ConflictCycles, *l.SavingCycles, l.ExtraBytes, l.WorkgroupsPerCU, l.Remap, ifMerged(&l.Layout))
	}
	table.Flush()

	best := &b.Layouts[0]
	fmt.Fprintf(w, "  Layout 1, for %d x %d elements of %s\n    C       %s\n    Python  %s\n", b.Rows, b.Cols, counted(b.ElementBytes, "byte"), best.Address, best.AddressPython)
	if best.Triton != "" {
		fmt.Fprintf(w, "    Triton  %s\n    in place of %s\n", best.Triton, b.Triton)
	}
	for _, loop := range best.Loops {
		fmt.Fprintf(w, "    Each iteration of %s has %d fewer conflict cycles, and is predicted to take %s less.\n",
			plain(loop.Label), loop.SavedConflictCycles, counted(loop.SavingCycles, "cycle"))
	}
	writeNotes(w, "    ", best.Warnings)
}

func writeNotes(w io.Writer, indent string, warnings []ldsperf.Warning) {
	for _, warning := range warnings {
		fmt.Fprintf(w, "%sWarning: %s.\n", indent, warning.Message)
	}
}
