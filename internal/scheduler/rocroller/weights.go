package rocroller

import "ldsperf/internal/target"

// weights are the coefficients that rocRoller tuned for LinearWeighted. Their last digits decide ties, so none is rounded.
type weights struct {
	nops                     float32 // for each nop that an op needs
	vmPressure, lgkmPressure float32 // for each step by which its wait is stricter than none
	vmExcess, lgkmExcess     float32 // for each pending operation beyond the queue's length
	vmLength, lgkmLength     int
	classes                  [weightedClasses]float32 // for being in each class, in the order of their bits
}

// stallWeight is for each issue slot that the observers expect an op to stall, on every GPU.
const stallWeight = 1000

var (
	gfx908Weights = weights{
		nops: 620.4482, vmPressure: 203.68521, lgkmPressure: 318.37308,
		vmExcess: 35.20837, lgkmExcess: 26.945053, vmLength: 12, lgkmLength: 15,
		classes: [...]float32{117.913734, 82.61123, 159.00194, 86.74764, 161.75424, 128.64699, 144.1002, 66.836685, 204.34499, 59.743294, 90.37657},
	}
	gfx90aWeights = weights{
		nops: 102.160645, vmPressure: 175.18015, lgkmPressure: 57.4279,
		vmExcess: 28.444962, lgkmExcess: 514.00305, vmLength: 4, lgkmLength: 8,
		classes: [...]float32{1126.0098, 51.73436, 52.20563, 187.61842, 132.5154, 211.77882, 305.8035, 374.8771, 34.887047, 66.943596, 518.21796},
	}
	gfx942Weights = weights{
		nops: 194.43895, vmPressure: 71.87968, lgkmPressure: 57.99317,
		vmExcess: 194.99142, lgkmExcess: 70.66604, vmLength: 6, lgkmLength: 5,
		classes: [...]float32{33.415268, 12.841718, 110.2016, 159.16039, 187.4233, 122.30684, 35.02311, 103.59301, 81.08374, 113.17367, 605.57874},
	}
	gfx950Weights = weights{
		nops: 1001.4279, vmPressure: 526.09393, lgkmPressure: 885.6074,
		vmExcess: 1435.1211, lgkmExcess: 134.22253, vmLength: 35, lgkmLength: 35,
		classes: [...]float32{10986.3955, 199.72403, 137.84122, 30.872084, 85.95884, 251.36047, 48.219524, 84.55912, 89.04422, 71.32847, 58.89402},
	}

	// rocRoller tuned four sets, and uses gfx90a's wherever it has no other.
	tunedWeights = [target.Families]*weights{target.CDNA1: &gfx908Weights, target.CDNA3: &gfx942Weights, target.CDNA4: &gfx950Weights}
)
