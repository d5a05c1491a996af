package check

import (
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Resources works out the occupancy.
var Resources = &Analyzer{
	Name:     "resources",
	Doc:      "finds how many workgroups fit on a compute unit, and what limits them",
	Requires: []*Analyzer{Launch},
	Run:      findOccupancy,
}

// Residency is what a workgroup takes of its compute unit, and how many fit.
type Residency struct {
	Usage target.Usage
	// Occupancy is nil if the file does not say how many registers the kernel takes.
	Occupancy *target.Occupancy
	SIMDs     int
	// Workgroups are those that the prediction takes to be resident: the caller's number, or else the occupancy, or else 1.
	Workgroups int
	IsGiven    bool // Workgroups is the caller's
}

// Uses returns how much of a resource the kernel's code needs. That can be less than
// it reserves, since a compiler pads the descriptor's registers to match a lower occupancy.
func (r *Result) Uses(resource ir.Resource) (amount int, stated bool) {
	if amount, stated := r.Kernel.Counts(resource); stated {
		return max(amount, 0), true
	}
	amount, stated = r.Kernel.Reserves(resource)
	amount = max(amount, 0)
	d := r.Kernel.Descriptor
	switch firstAGPR, hasAGPRs := d["accum_offset"]; {
	case resource == ir.AGPRs && hasAGPRs:
		// The padding cannot be told from AGPRs, so the code decides.
		return min(usedAGPRs(r.Kernel), max(int(d["next_free_vgpr"]-firstAGPR), 0)), true
	case resource == ir.SGPRs && stated:
		return amount + reservedSGPRs(r.Kernel), true
	}
	return amount, stated
}

func usedAGPRs(k *ir.Kernel) (count int) {
	for _, in := range k.Code {
		for _, operand := range in.Operands {
			if r := operand.Registers; r.IsVector() {
				count = max(count, int(r.End())-isa.FirstAGPR)
			}
		}
	}
	return count
}

// reservedSGPRs are those that the descriptor's count leaves out. They lie in the order vcc, xnack_mask, flat_scratch.
func reservedSGPRs(k *ir.Kernel) int {
	reserves := func(field string) bool {
		value, given := k.Descriptor["reserve_"+field]
		return value != 0 || !given
	}
	switch isGFX9 := k.GPU.Generation() == target.GFX9; {
	case isGFX9 && (k.GPU.Family() >= target.CDNA3 || reserves("flat_scratch")):
		return 6
	case isGFX9 && reserves("xnack_mask"):
		return 4
	case reserves("vcc"):
		return 2
	}
	return 0
}

func findOccupancy(_ context.Context, p *Pass) error {
	k, r := p.Kernel, &p.Residency
	r.Usage.Waves = k.GPU.Waves(p.Launch.WorkItems())
	if mode, given := k.Descriptor["workgroup_processor_mode"]; given {
		r.Usage.CUMode = mode == 0
	}
	r.Usage.SGPRs, _ = p.Uses(ir.SGPRs)
	r.Usage.LDSBytes, _ = p.Uses(ir.LDSBytes)
	if dynamic := p.Options.DynamicLDSBytes; dynamic != nil {
		r.Usage.LDSBytes += *dynamic
	}
	unit := k.GPU.ComputeUnit(r.Usage.CUMode)
	r.SIMDs, r.Workgroups = unit.SIMDs, 1

	if vgprs, stated := p.Uses(ir.VGPRs); stated && !k.Function {
		r.Usage.VGPRs = vgprs
		r.Occupancy = new(p.occupancy())
		r.Workgroups = max(r.Occupancy.Workgroups, 1)
	}
	if given := p.Options.Workgroups; given > 0 {
		if most := max(unit.SIMDs*unit.WavesPerSIMD/r.Usage.Waves, 1); given > most {
			return diag.At(diag.Invalidf("bad_value", "a compute unit of %s holds at most %s of %s",
				k.GPU, counted(most, "workgroup"), counted(r.Usage.Waves, "wave")), "workgroups_per_cu")
		}
		r.Workgroups, r.IsGiven = given, true
	}
	return nil
}

// occupancy blames the descriptor's padding only where that is what keeps a workgroup out.
func (p *Pass) occupancy() target.Occupancy {
	gpu, use := p.Kernel.GPU, &p.Residency.Usage
	o, padded := gpu.Occupancy(*use), *use
	reserved, _ := p.Kernel.Reserves(ir.VGPRs)
	padded.VGPRs = max(reserved, use.VGPRs)
	if actual := gpu.Occupancy(padded); actual.Workgroups < o.Workgroups || actual.WavesPerSIMD < o.WavesPerSIMD {
		o, *use = actual, padded
	}
	// Given only a bound on the workgroup, the compiler states the better of its smallest and its largest size.
	if p.Launch.SizeGuessed {
		padded.Waves = 1
		o.WavesPerSIMD = max(o.WavesPerSIMD, gpu.Occupancy(padded).WavesPerSIMD)
	}
	return o
}
