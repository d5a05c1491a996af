package scheduler

import (
	"fmt"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// On gfx1250 an operand names one of 256 VGPRs, and s_set_vgpr_msb chooses their bank for all the instructions
// that follow, as a write of MODE can. Ops that were written under different settings may end up side by side, so each records its own.

// bankKeeper copies an order, adding an s_set_vgpr_msb wherever an op would run under another setting than its own.
type bankKeeper struct {
	machine *Machine
	decoder *asm.Decoder
	order   []*Op
	current uint8
}

// keepBanks returns the order with the switches that it needs, and the setting at its end. It starts from 0.
func (m *Machine) keepBanks(order []*Op) ([]*Op, uint8, error) {
	if !m.GPU.Has(target.VGPRBanks) || !slices.ContainsFunc(order, func(op *Op) bool { return op.SetsBanks.Any() }) {
		return order, 0, nil
	}
	flow, err := FlowOf(order)
	if err != nil {
		return nil, 0, err
	}
	k := bankKeeper{machine: m, decoder: asm.NewDecoder(m.GPU, nil), order: make([]*Op, 0, len(order))}
	for b, block := range flow.Blocks {
		// Every path into a block arrives with the setting of its first op, so that the setting is always known.
		if b > 0 && flow.Blocks[b-1].Next == ir.Nowhere && len(block.Predecessors) > 0 {
			k.current = order[block.First].Banks
		}
		for i := block.First; i < block.End; i++ {
			switch op := order[i]; {
			case op.Kind == asm.Label:
				k.switchTo(op.Banks, op)
			case i == block.End-1 && block.Taken != ir.Nowhere:
				k.switchTo(order[flow.Blocks[block.Taken].First].Banks, op)
			case op.DependsOnBanks():
				k.switchTo(op.Banks, op)
			}
			k.add(order[i])
		}
	}
	return k.order, k.current, nil
}

// DependsOnBanks reports whether an op must run under its own setting. Code that is out of sight may
// expect that, a write of MODE may keep some of it, and a clause must not have to be broken for it.
func (op *Op) DependsOnBanks() bool {
	return op.UsesVGPRs() || op.Has(isa.Branch|isa.Jump|isa.Call) || op.setsMode() && !op.SetsBanks.All() || op.ClauseLength() > 0
}

func (op *Op) setsMode() bool {
	return op.Tagged(isa.SetsHardwareReg) && isa.Register(isa.MODE).OverlapsAny(op.Writes)
}

// switchTo adds a switch before an op, if the setting is not already the one given.
func (k *bankKeeper) switchTo(banks uint8, before *Op) {
	if banks != k.current {
		op := k.newOp(k.spell(banks), before)
		op.Inserted = true
		k.add(op)
	}
}

// add appends an op. A switch names the setting that it replaces in its high byte, for trap handlers, and that is kept true.
func (k *bankKeeper) add(op *Op) {
	if op.Op.Op() != isa.SetVGPRMSB {
		k.order, k.current = append(k.order, op), op.SetsBanks.Apply(k.current)
		return
	}
	operand := op.Operands[0].Value
	if replaced := uint8(operand >> 8); replaced == op.Banks && replaced != k.current {
		respelled := k.newOp(k.spell(uint8(operand)), op)
		respelled.Explicit = op.Explicit
		op = respelled
	}
	if k.followsModeWrite() { // the hardware would drop the switch
		nop := k.newOp("s_nop 0", op)
		nop.Inserted = true
		k.order = append(k.order, nop)
	}
	k.order, k.current = append(k.order, op), uint8(operand)
}

func (k *bankKeeper) followsModeWrite() bool {
	for _, op := range slices.Backward(k.order) {
		if op.Kind == asm.Operation {
			return op.setsMode()
		}
	}
	return false
}

func (k *bankKeeper) spell(banks uint8) string {
	return fmt.Sprintf("s_set_vgpr_msb %#x", int(k.current)<<8|int(banks))
}

// newOp makes an op that belongs to the same entry as another.
func (k *bankKeeper) newOp(text string, owner *Op) *Op {
	in, _ := k.decoder.Decode(text) // the text is our own
	op := k.machine.Prepare(in)
	op.ID, op.Chain, op.Banks = owner.ID, owner.Chain, k.current
	return &op
}
