package inspect

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

func (a *analysis) priceAccesses() {
	summary, buffer := &a.report.Summary, make([]int64, 0, target.MaxWorkgroupSize)
	a.costs = make([]*ldsmodel.Cost, len(a.kernel.Code))
	for i, in := range a.kernel.Code {
		if !strings.HasPrefix(in.Name, "ds_") {
			continue
		}
		access, site := Access{Place: a.place(i), Text: in.Text}, a.sites[i]
		access.Status, access.Reason = statusOf(in, site)
		if site != nil && a.options.Detail {
			access.Opcode = site.Opcode.Name
		}
		switch access.Status {
		case lanes.Unknown:
			summary.UnknownLDS, summary.Complete = summary.UnknownLDS+1, false
		case lanes.Known, lanes.Assumed:
			// The hardware model refuses no access.
			priced, _ := ldsmodel.Analyze(a.kernel.GPU, target.Hardware, site.Access(buffer), false)
			a.costs[i], access.Warnings = &priced.Cost, priced.Warnings
			access.Cost = &Cost{priced.Cycles, priced.ConflictCycles, priced.Ways}
			if summary.ConflictCycles += priced.ConflictCycles; a.options.Detail {
				access.Addresses = site
			}
		}
		a.report.LDS = append(a.report.LDS, access)
	}
}

func statusOf(in *asm.Instruction, site *lanes.Site) (lanes.Status, string) {
	switch {
	case site != nil:
		return site.Status()
	case lanes.FormsAddress(in):
		return lanes.Unknown, "the instruction, with these operands and modifiers, is not one that the bank model covers"
	}
	return lanes.NoAddress, ""
}
