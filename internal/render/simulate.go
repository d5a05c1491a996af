package render

import (
	"fmt"
	"io"
	"text/tabwriter"

	"ldsperf"
)

// Simulate writes the stall table.
func Simulate(w io.Writer, request *ldsperf.SimulateRequest, reply *ldsperf.SimulateReply) {
	fmt.Fprintf(w, "%s, %s model: %d cycles, %d of them stalled\n\n", reply.Arch, reply.Model, reply.TotalCycles, reply.StallCycles)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "step\twhat\tend\tstall")
	for i, row := range reply.Rows {
		stall := "0"
		if row.StallCycles > 0 {
			stall = fmt.Sprint(row.StallCycles, " ", row.Cause)
		}
		fmt.Fprintf(table, "%d\t%s\t%d\t%s\n", i, describeStep(reply.Arch, &request.Steps[i]), row.EndCycle, stall)
	}
	table.Flush()
	for i, row := range reply.Rows {
		for _, warning := range row.Warnings {
			fmt.Fprintf(w, "Warning: step %d: %s: %s\n", i, warning.Code, warning.Message)
		}
	}
}

func describeStep(arch string, step *ldsperf.Step) string {
	switch {
	case step.Wait != nil:
		return fmt.Sprint("wait ", *step.Wait)
	case step.Idle != nil:
		return fmt.Sprint("idle ", *step.Idle)
	}
	return findOpcode(arch, step.Opcode).Name
}
