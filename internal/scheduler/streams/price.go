package streams

import (
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/scheduler/rocroller"
	"ldsperf/internal/target"
)

// price works out what an entry costs the timeline and the observers, so that its addresses need not be kept.
func (r *Reader) price(e *entry, addresses []int64) error {
	e.profile.Passes = int32(e.Passes(r.options.Model))
	if e.profile.Passes == 0 && e.Has(isa.MFMA|isa.WMMA) && r.options.Model == target.RocRoller {
		return diag.Invalidf("not_modelled", "rocRoller has no latency for %s on %s; use %s", e.Name, r.options.GPU, diag.HardwareModel)
	}
	if addresses == nil {
		if r.options.Model == target.Hardware {
			e.profile.LDS = e.Step.LDS
		}
		return nil
	}
	op, found := ldsmodel.OpcodeOf(r.options.GPU.ID, e.Instruction.Op())
	if !found {
		return diag.At(diag.Invalidf("unexpected_field", "only an LDS instruction that forms addresses takes them, and %s is none", diag.Quote(e.Text)), "addresses")
	}
	a := ldsmodel.Access{Opcode: op, Addresses: addresses}
	if op.Addresses() == 2 {
		a.Offsets, _ = e.LDSOffsets() // one that the request does not define counts as 0
	}
	r.hasAddresses = true
	analysis, err := ldsmodel.Analyze(r.options.GPU, target.Hardware, a, false)
	e.Step = r.machine.StepOf(e.Instruction, &analysis.Cost)
	e.warnings = append(e.warnings, analysis.Warnings...)
	switch {
	case r.options.Model == target.Hardware:
		e.profile.LDS = e.Step.LDS
	case r.options.DSObserver == rocroller.Queue: // which needs no request
	case op.InRocRoller():
		e.profile.LDS, err = ldsmodel.RocRollerRequest(r.options.GPU.ID, a)
	default:
		e.warnings = append(e.warnings, diag.Warningf("not_modelled", "rocRoller's LDS observer ignores %s; %s does not", e.Name, diag.HardwareModel))
	}
	return err
}
