package ldsperf

import (
	"ldsperf/internal/check"
	"ldsperf/internal/ir"
)

// Resources are what a kernel takes of a compute unit, and how many of its workgroups fit. What the file does not say is nil or zero.
type Resources struct {
	VGPRs            *int `json:"vgprs,omitzero"` // with the AGPRs, where the two share a register file
	AGPRs            *int `json:"agprs,omitzero"`
	SGPRs            *int `json:"sgprs,omitzero"`
	LDSBytes         *int `json:"lds_bytes,omitzero"`     // of a workgroup, with what the launch adds
	ScratchBytes     *int `json:"scratch_bytes,omitzero"` // of a work-item
	SpilledRegisters *int `json:"spilled_registers,omitzero"`

	WavesPerSIMD    int            `json:"waves_per_simd,omitzero"`
	WorkgroupsPerCU *int           `json:"workgroups_per_cu,omitzero"` // 0 if not even one fits
	LimitedBy       OccupancyLimit `json:"limited_by,omitzero"`
	GiveUp          *GiveUp        `json:"give_up,omitzero"` // nil where there is no slot for another workgroup
}

// OccupancyLimit is what keeps another workgroup off a compute unit.
type OccupancyLimit string

// The limits.
const (
	LimitedByVGPRs      OccupancyLimit = "vgprs"
	LimitedBySGPRs      OccupancyLimit = "sgprs"
	LimitedByLDS        OccupancyLimit = "lds"
	LimitedByWaves      OccupancyLimit = "waves"      // the SIMDs have no more slots
	LimitedByWorkgroups OccupancyLimit = "workgroups" // the unit has no more barriers
)

// GiveUp is how much less of each resource a kernel must take for one more workgroup to fit.
type GiveUp struct {
	VGPRs    int `json:"vgprs,omitzero"`
	SGPRs    int `json:"sgprs,omitzero"`
	LDSBytes int `json:"lds_bytes,omitzero"`
}

func newResources(r *check.Result) Resources {
	stated := func(resource ir.Resource) *int {
		if amount, isStated := r.Uses(resource); isStated {
			return &amount
		}
		return nil
	}
	use := r.Residency.Usage
	resources := Resources{
		VGPRs: stated(ir.VGPRs), AGPRs: stated(ir.AGPRs), SGPRs: stated(ir.SGPRs),
		ScratchBytes: stated(ir.ScratchBytes), SpilledRegisters: stated(ir.SpilledVGPRs),
	}
	if use.LDSBytes > 0 || stated(ir.LDSBytes) != nil {
		resources.LDSBytes = &use.LDSBytes
	}
	if sgprs := stated(ir.SpilledSGPRs); sgprs != nil {
		resources.SpilledRegisters = new(*sgprs + valueOr(resources.SpilledRegisters, 0))
	}
	switch o := r.Residency.Occupancy; {
	case r.Residency.IsGiven:
		workgroups, simds := r.Residency.Workgroups, r.Residency.SIMDs
		resources.WavesPerSIMD, resources.WorkgroupsPerCU = (workgroups*use.Waves+simds-1)/simds, &workgroups
	case o != nil:
		resources.WavesPerSIMD, resources.WorkgroupsPerCU, resources.LimitedBy = o.WavesPerSIMD, &o.Workgroups, OccupancyLimit(o.LimitedBy)
		if most := o.OneMore; most != nil {
			resources.GiveUp = &GiveUp{VGPRs: use.VGPRs - most.VGPRs, SGPRs: use.SGPRs - most.SGPRs, LDSBytes: use.LDSBytes - most.LDSBytes}
		}
	}
	return resources
}
