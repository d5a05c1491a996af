package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/waitcount"
)

func (a *analysis) auditWaits(ctx context.Context) error {
	overlap := func(fill, access int) waitcount.Overlap {
		if ctx.Err() != nil { // one long block can ask very often
			return waitcount.Never
		}
		return a.overlap(fill, access)
	}
	findings, err := waitcount.Audit(ctx, a.kernel.GPU.ID, a.flow, waitcount.AuditOptions{Overlap: overlap, Function: a.kernel.Function})
	for len(findings) > 0 {
		f := findings[0]
		var alike int
		if findings, alike = a.withoutEchoes(findings); alike > 0 {
			f.Message += fmt.Sprintf("; the same holds for %s before the next barrier or label", counted(alike, "more LDS instruction"))
		}
		if a.report.Waits = append(a.report.Waits, Wait{a.place(f.Index), f.Kind, f.Message, strings.Join(f.Fix.Lines(a.kernel.GPU.ID), "\n")}); f.Kind == waitcount.Missing {
			a.report.Summary.MissingWaits++
		}
	}
	return err
}

// withoutEchoes drops the first finding and, if it is a doubt about an LDS access, the like
// ones that follow it directly. A pipelined kernel would otherwise get one for every read.
func (a *analysis) withoutEchoes(findings []waitcount.Finding) (rest []waitcount.Finding, echoes int) {
	code := a.kernel.Code
	doubtsAccess := func(f waitcount.Finding) bool { return f.Kind == waitcount.Suspect && code[f.Index].Has(asm.LDS) }
	divides := func(in *asm.Instruction) bool { return in.Kind == asm.Label || in.Has(asm.Barrier) }
	for echoes+1 < len(findings) {
		last, next := findings[echoes], findings[echoes+1]
		if !doubtsAccess(last) || !doubtsAccess(next) || slices.ContainsFunc(code[last.Index:next.Index], divides) {
			break
		}
		echoes++
	}
	return findings[1+echoes:], echoes
}

// overlap compares first executions. Those stand for all only where neither address ever changes,
// and are surely each other's partners only there or where the load comes first in the code.
func (a *analysis) overlap(fill, access int) waitcount.Overlap {
	if a.sites[fill] == nil || a.sites[access] == nil {
		return waitcount.Maybe
	}
	fillKnown, fillSteady := a.sites[fill].Exact()
	accessKnown, accessSteady := a.sites[access].Exact()
	steady := fillSteady && accessSteady
	if !fillKnown || !accessKnown || !steady && access < fill {
		return waitcount.Maybe
	}
	switch atAll, surely := a.sites[fill].Overlaps(a.sites[access]); {
	case surely:
		return waitcount.Surely
	case steady && !atAll:
		return waitcount.Never
	}
	return waitcount.Maybe
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
