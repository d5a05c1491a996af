package ldsmodel

import (
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// Analysis is an access's cost with what a reader should know about it.
type Analysis struct {
	Cost
	Warnings []diag.Warning
	Groups   []Group
	Banks    []BankUse
}

// Analyze prices an access and warns of what the price hides. With detail it also says where the cycles go.
func Analyze(gpu target.Target, model target.Model, a Access, detail bool) (Analysis, error) {
	cost, err := CostOf(gpu, model, a)
	if err != nil {
		return Analysis{}, err
	}
	analysis := Analysis{Cost: cost, Warnings: addressWarnings(gpu, a)}
	if model == target.RocRoller {
		analysis.Warnings = append(analysis.Warnings, disagreement(gpu, a, cost)...)
	}
	if detail {
		analysis.Groups, analysis.Banks = explain(gpu, model, a)
	}
	return analysis, nil
}

func addressWarnings(gpu target.Target, a Access) []diag.Warning {
	op := a.Opcode
	alignment := int64(fastAlignment(gpu.ID, op))
	last := int64(gpu.LDSBytes()-op.Bytes) - max(a.Offsets[0], a.Offsets[1])

	var warnings []diag.Warning
	for i, address := range a.Addresses {
		if address != Inactive && (address+a.Offsets[0])&(alignment-1) != 0 {
			warnings = append(warnings, diag.Warningf("misaligned", "work-item %d's address is not a multiple of %d, so the hardware serves its wave one lane a cycle", i, alignment))
			break
		}
	}
	for i, address := range a.Addresses {
		if address > last {
			warnings = append(warnings, diag.Warningf("beyond_lds", "work-item %d reaches past the %d bytes of LDS", i, gpu.LDSBytes()))
			break
		}
	}
	if op.Transposed && (len(a.Addresses)%gpu.WaveSize != 0 || slices.Contains(a.Addresses, Inactive)) {
		warnings = append(warnings, diag.Warningf("inactive_lanes", "%s needs every lane of a wave to be active", op.Name))
	}
	return warnings
}

// disagreement warns where one model finds a bank conflict and the other finds none.
func disagreement(gpu target.Target, a Access, rocRoller Cost) []diag.Warning {
	const code = "models_disagree"
	switch hardware := HardwareCost(gpu, a); {
	case rocRoller.ConflictCycles > 0 && hardware.ConflictCycles == 0:
		return []diag.Warning{{Code: code, Message: "the hardware model finds no bank conflict here"}}
	case rocRoller.ConflictCycles == 0 && hardware.ConflictCycles > 0:
		return []diag.Warning{diag.Warningf(code, "the hardware model finds a %d-way bank conflict here", hardware.Ways)}
	}
	return nil
}
