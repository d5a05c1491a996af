package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"ldsperf"
)

// Fix says what became of each kernel of a file, in the manner of a compiler's messages.
func Fix(w io.Writer, path string, reply *ldsperf.FixReply) {
	say := func(line int, format string, args ...any) {
		place := path
		if line > 0 {
			place = fmt.Sprint(path, ":", line)
		}
		fmt.Fprintln(w, plain(place+": "+fmt.Sprintf(format, args...)))
	}
	for _, warning := range reply.Warnings {
		say(warning.Line, "warning: %s", warning.Message)
	}
	for i := range reply.Kernels {
		k := &reply.Kernels[i]
		say(0, "%s on %s: %s", cmp.Or(k.DemangledName, k.Name, "the code"), k.Arch, outcomeOf(k))
		for i, before := range k.Before.Loops {
			if after := k.After.Loops[i].CyclesPerIteration; after != before.CyclesPerIteration {
				say(before.FirstLine, "loop %s: %d predicted cycles an iteration, from %d", before.Label, after, before.CyclesPerIteration)
			}
		}
		for _, d := range k.Declined {
			say(d.Line, "declined: %s [%s]", d.Reason, cmp.Or(string(d.Rule), string(d.Fix)))
		}
		for _, warning := range k.Warnings {
			say(0, "warning: %s", warning.Message)
		}
	}
}

func outcomeOf(k *ldsperf.FixedKernel) string {
	errors := counted(k.After.Summary.Errors, "error")
	if len(k.Applied) == 0 {
		return "unchanged; " + errors
	}
	applied := make([]string, len(k.Applied))
	for i, kind := range k.Applied {
		applied[i] = string(kind)
	}
	outcome := fmt.Sprintf("applied %s; %s, from %d", strings.Join(applied, ", "), errors, k.Before.Summary.Errors)
	if before, after := k.Before.Resources.VGPRs, k.After.Resources.VGPRs; before != nil && after != nil && *before != *after {
		outcome += fmt.Sprintf("; %d VGPRs, from %d", *after, *before)
	}
	return outcome
}
