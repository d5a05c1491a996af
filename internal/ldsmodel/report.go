package ldsmodel

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"ldsperf/internal/target"
)

// WriteText writes rocRoller's two reports, the cycles of each operation and the
// use of the banks, and then any warnings. The items must have been analyzed with detail.
func (b *Batch) WriteText(w io.Writer) {
	operations := byOperation(b.Results, func(Item) bool { return true })
	fmt.Fprintln(w, b.Arch)
	for _, members := range operations {
		b.writeOperation(w, members)
	}

	var imbalanced []int
	for _, members := range operations {
		tag := members[0].Tags.Operation
		if writeBanks(w, members) && (imbalanced == nil || imbalanced[len(imbalanced)-1] != tag) {
			imbalanced = append(imbalanced, tag)
		}
	}
	fmt.Fprintf(w, "  Imbalanced tags: {%s}\n", joinInts(imbalanced))

	for i, item := range b.Results {
		if item.Error == nil {
			for _, warning := range item.Warnings {
				fmt.Fprintf(w, "Warning: access %d: %s: %s\n", i, warning.Code, warning.Message)
			}
		}
	}
}

func (b *Batch) writeOperation(w io.Writer, members []Item) {
	operation := total(members)
	fmt.Fprintf(w, "Operation Tag: %d, LDS Tag: %d\n", operation.Operation, operation.LDS)
	for _, item := range members {
		if item.Error != nil {
			fmt.Fprintf(w, "  Error: %v\n", item.Error)
			continue
		}
		fmt.Fprintf(w, "  Instruction: %s\n", reportedName(b.Model, item.Opcode))
		for i, g := range item.Groups {
			fmt.Fprintf(w, "    Group %d: threads %s\n", i, laneRanges(g.Lanes))
			if len(g.ContendedBanks) > 0 {
				fmt.Fprintf(w, "      Max bank contention: %d addresses/bank for bank(s) %s\n", g.Cycles, joinInts(g.ContendedBanks))
			}
			fmt.Fprintf(w, "      Group cycles: %d\n", g.Cycles)
		}
		fmt.Fprintf(w, "    Instruction cycles: %d\n", item.DataCycles)
	}
	if operation.Error == nil {
		fmt.Fprintf(w, "  Operation cycles: %d\n", operation.DataCycles)
	}
	fmt.Fprintln(w)
}

// reportedName follows rocRoller in naming only the direction and width.
func reportedName(model target.Model, op *Opcode) string {
	if model == target.Hardware {
		return op.Name
	}
	return fmt.Sprintf("ds_%s_b%d", [...]string{Read: "read", Write: "write"}[op.Kind], 8*op.Bytes)
}

// writeBanks lists the banks that an operation uses, and reports whether any is imbalanced.
func writeBanks(w io.Writer, members []Item) (imbalanced bool) {
	var workItems []int
	for _, item := range members {
		if item.Error != nil {
			continue
		}
		for bank, use := range item.Banks {
			if bank == len(workItems) {
				workItems = append(workItems, 0)
			}
			workItems[bank] += use.WorkItems
		}
	}
	if workItems == nil {
		return false
	}
	fmt.Fprintf(w, "Operation tag %d accesses LDS %d:\n", members[0].Tags.Operation, members[0].Tags.LDS)
	for _, use := range bankUses(workItems) {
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
