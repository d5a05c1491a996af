package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ldsperf"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// operation is the accesses that share tags. Those with none make one operation.
type operation struct {
	tag, lds int
	accesses []answeredAccess
}

type answeredAccess struct {
	opcode string
	ldsperf.AccessResult
}

// Analyze writes rocRoller's two reports, the cycles of each operation and the use
// of the banks, and then any warnings. The request must have asked for detail.
func Analyze(w io.Writer, request *ldsperf.AnalyzeRequest, reply *ldsperf.AnalyzeReply) {
	operations := groupByOperation(request, reply)
	fmt.Fprintln(w, reply.Arch)
	for _, o := range operations {
		o.writeCycles(w, reply)
	}

	var imbalancedTags []int
	for _, o := range operations {
		if o.writeBanks(w) {
			imbalancedTags = append(imbalancedTags, o.tag)
		}
	}
	fmt.Fprintf(w, "  Imbalanced tags: {%s}\n", joinInts(slices.Compact(imbalancedTags)))

	for i, result := range reply.Results {
		if result.Error == nil {
			for _, warning := range result.Warnings {
				fmt.Fprintf(w, "Warning: access %d: %s: %s\n", i, warning.Code, warning.Message)
			}
		}
	}
}

// groupByOperation returns the operations in order of their tags.
func groupByOperation(request *ldsperf.AnalyzeRequest, reply *ldsperf.AnalyzeReply) []operation {
	byTags := map[[2]int]operation{}
	for i, access := range request.Accesses {
		tag, lds := access.Tags()
		earlier := byTags[[2]int{tag, lds}].accesses
		byTags[[2]int{tag, lds}] = operation{tag, lds, append(earlier, answeredAccess{access.Opcode, reply.Results[i]})}
	}
	return slices.SortedFunc(maps.Values(byTags), func(a, b operation) int {
		return cmp.Or(cmp.Compare(a.tag, b.tag), cmp.Compare(a.lds, b.lds))
	})
}

func (o operation) writeCycles(w io.Writer, reply *ldsperf.AnalyzeReply) {
	fmt.Fprintf(w, "Operation Tag: %d, LDS Tag: %d\n", o.tag, o.lds)
	cycles, complete := 0, true
	for _, access := range o.accesses {
		if access.Error != nil {
			fmt.Fprintf(w, "  Error: %v\n", access.Error)
			complete = false
			continue
		}
		fmt.Fprintf(w, "  Instruction: %s\n", reportedName(reply.Model, findOpcode(reply.Arch, access.opcode)))
		for i, g := range access.Groups {
			fmt.Fprintf(w, "    Group %d: threads %s\n", i, laneRanges(g.Lanes))
			if len(g.ContendedBanks) > 0 {
				fmt.Fprintf(w, "      Max bank contention: %d addresses/bank for bank(s) %s\n", g.Cycles, joinInts(g.ContendedBanks))
			}
			fmt.Fprintf(w, "      Group cycles: %d\n", g.Cycles)
		}
		fmt.Fprintf(w, "    Instruction cycles: %d\n", access.DataCycles)
		cycles += access.DataCycles
	}
	if complete {
		fmt.Fprintf(w, "  Operation cycles: %d\n", cycles)
	}
	fmt.Fprintln(w)
}

// findOpcode looks up an opcode that the library has accepted for a reply's GPU.
func findOpcode(arch, name string) *ldsmodel.Opcode {
	gpu, _ := target.Parse(arch)
	op, _ := ldsmodel.FindOpcode(gpu.ID, name)
	return op
}

// reportedName follows rocRoller, under its model, in naming only the direction and width.
func reportedName(model ldsperf.Model, op *ldsmodel.Opcode) string {
	switch {
	case model == ldsperf.ModelHardware:
		return op.Name
	case op.Kind == ldsmodel.Write:
		return fmt.Sprintf("ds_write_b%d", 8*op.Bytes)
	}
	return fmt.Sprintf("ds_read_b%d", 8*op.Bytes)
}

// writeBanks lists the banks that the operation uses, and reports whether any is imbalanced.
func (o operation) writeBanks(w io.Writer) (imbalanced bool) {
	var workItems []int // by bank
	for _, access := range o.accesses {
		if access.Error != nil {
			continue
		}
		for bank, use := range access.Banks {
			if bank == len(workItems) {
				workItems = append(workItems, 0)
			}
			workItems[bank] += use.WorkItems
		}
	}
	if workItems == nil {
		return false
	}
	fmt.Fprintf(w, "Operation tag %d accesses LDS %d:\n", o.tag, o.lds)
	for _, use := range ldsmodel.BankUses(workItems) {
		mark := ""
		if use.Imbalanced {
			mark, imbalanced = "(imbalanced)", true
		}
		if use.WorkItems > 0 {
			fmt.Fprintf(w, "  Bank %d: %d workitems %s\n", use.Bank, use.WorkItems, mark)
		}
	}
	return imbalanced
}

// laneRanges writes ascending lanes as "0-3, 20-23".
func laneRanges(lanes []int) string {
	if len(lanes) == 0 {
		return "none"
	}
	var ranges []string
	for first := 0; first < len(lanes); {
		last := first
		for last+1 < len(lanes) && lanes[last+1] == lanes[last]+1 {
			last++
		}
		text := strconv.Itoa(lanes[first])
		if last > first {
			text += "-" + strconv.Itoa(lanes[last])
		}
		ranges, first = append(ranges, text), last+1
	}
	return strings.Join(ranges, ", ")
}

func joinInts(values []int) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.Itoa(value)
	}
	return strings.Join(texts, ", ")
}
