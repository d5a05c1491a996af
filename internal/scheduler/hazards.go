package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/waitcount"
)

// HazardError refuses code with a hazard that cannot be cured by adding instructions.
type HazardError struct {
	Op     *Op
	Reason string
}

func (e *HazardError) Error() string { return e.Op.Text + ": " + e.Reason }

// PadHazards returns the fixes that an order needs, given its waits.
func (m *Machine) PadHazards(ctx context.Context, flow *ir.Flow, order []*Op, waits []waitcount.Placed) (hazard.Padding, error) {
	if shifts := m.hazards.RiskyShifts(flow.Code); len(shifts) > 0 {
		op := order[shifts[0]]
		reason := fmt.Sprintf("on %s a 64-bit shift goes wrong if its amount is in the last allocated VGPR, and nothing here uses the one after %s (hazard %s); "+
			"keep the amount in a register whose number is not 8n+7", m.GPU.ID, op.Register(1), hazard.Shift64Amount)
		return hazard.Padding{}, &HazardError{Op: op, Reason: reason}
	}
	ops, before := make([]*hazard.Op, len(order)), make([]hazard.Wait, len(order))
	for i, op := range order {
		ops[i] = op.hazard
		if wait := waits[i].Final(); !wait.Empty() {
			before[i] = hazard.WaitOf(asm.WaitFields(wait), wait.LineCount(m.GPU.ID))
		}
	}
	padding, err := m.hazards.Pad(ctx, hazard.Code{Flow: flow, Ops: ops}, before)
	if err != nil {
		return hazard.Padding{}, err
	}
	return padding, checkRelocations(order, padding.Fixes)
}

// checkRelocations refuses a fix between s_getpc_b64 and a term such as f@rel32@lo+4, whose number counts the bytes between the two.
func checkRelocations(order []*Op, fixes []hazard.Fix) error {
	const longestSum = 8
	isRelocation := func(o asm.Operand) bool { return o.Kind == asm.Symbol && strings.Contains(o.Text, "@") }
	for getPC, op := range order {
		if !op.Has(isa.GetPC) {
			continue
		}
		moved := false
		for i := getPC + 1; i < min(getPC+1+longestSum, len(order)) && !order[i].Has(isa.Control|isa.GetPC); i++ {
			before := fixes[i]
			before.DrainAfter = 0
			moved = moved || fixes[i-1].DrainAfter != 0 || !before.Empty()
			if moved && slices.ContainsFunc(order[i].Operands, isRelocation) {
				const reason = "a hazard needs a wait between s_getpc_b64 and this line, which would make its offset wrong; " +
					"put a wait for depctr_sa_sdst(0) there, and count its 4 bytes in the offsets"
				return &HazardError{Op: order[i], Reason: reason}
			}
		}
	}
	return nil
}
