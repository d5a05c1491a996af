package tritonlayout

import (
	"slices"

	"ldsperf/internal/target"
)

// matrixCore is an MFMA or WMMA layout: how a warp holds one instruction's matrices, and how the warps tile the result.
type matrixCore struct {
	families     []target.Family
	lanes        int
	instruction  [2]int // M and N
	warps, tiles [2]int // in a workgroup, and for each warp
	isTransposed bool
	run          int  // a lane holds so many neighbouring elements of the result
	depth        int  // a WMMA instruction's K
	copiesHalves bool // both halves of a wave hold the whole of an operand, as on RDNA3
}

// The GPUs of each version of the two layouts.
var (
	mfmaFamilies = map[int][]target.Family{1: {target.CDNA1}, 2: {target.CDNA2}, 3: {target.CDNA3}, 4: {target.CDNA4}}
	wmmaFamilies = map[int][]target.Family{1: {target.RDNA3, target.RDNA35}, 2: {target.RDNA4}, 3: {target.CDNA5}}
)

// The dimensions of a result.
const (
	dimM = 0
	dimN = 1
)

func (a *attribute) matrixCore(s shape) *matrixCore {
	a.oneWorkgroup(s)
	m := &matrixCore{warps: [2]int(a.sizes("warpsPerCTA", 2)), tiles: [2]int{1, 1}, isTransposed: a.flag("isTransposed", "isTranspose")}
	if len(s) != 2 {
		a.fail(unsupported, "only matrices of 2 dimensions are supported")
	}
	if a.has("tilesPerWarp") {
		m.tiles = [2]int(a.sizes("tilesPerWarp", 2))
	}
	instruction := []int{16, 16, 16}
	if a.kind == "amd_mfma" || a.has("instrShape") {
		// Older releases leave K out.
		copy(instruction, a.sizes("instrShape", min(max(len(a.get("instrShape").list), 2), 3)))
	}
	m.instruction = [2]int(instruction)

	shapes := [][2]int{{16, 16}}
	if a.kind == "amd_wmma" {
		m.lanes, m.run, m.depth = 32, 8, instruction[2]
		version := a.among([]int{1, 2, 3}, "version")
		if m.families = wmmaFamilies[version]; version == 1 {
			m.run, m.copiesHalves = 1, true
		}
	} else {
		m.lanes, m.run, shapes = 64, 4, append(shapes, [2]int{32, 32}, [2]int{4, 64}, [2]int{64, 4})
		m.families = mfmaFamilies[a.among([]int{1, 2, 3, 4}, "version", "versionMajor")]
		a.ignore("versionMinor")
		if a.has("elementBitWidth") && a.among([]int{32, 64}, "elementBitWidth") == 64 {
			m.run = 1
		}
	}
	if !slices.Contains(shapes, m.instruction) {
		a.fail(unsupported, "instrShape must begin with one of %v", shapes)
		m.instruction = shapes[0]
	}
	return m
}

func (m *matrixCore) accumulator(s shape) *Registers {
	r, b := &Registers{families: m.families}, newBuilder(s)
	if len(s) != 2 {
		return r
	}
	// Neighbouring lanes lie along one dimension, and each lane's registers along the other.
	byLane, byRegister := dimN, dimM
	if m.isTransposed {
		byLane, byRegister = dimM, dimN
	}
	b.add(&r.register, byRegister, m.run)
	b.add(&r.lane, byLane, m.instruction[byLane])
	b.add(&r.lane, byRegister, m.lanes/m.instruction[byLane])
	b.add(&r.register, byRegister, m.instruction[dimM]*m.instruction[dimN]/(m.lanes*m.run))
	for _, dim := range []int{dimN, dimM} {
		b.add(&r.register, dim, m.tiles[dim])
		b.add(&r.warp, dim, m.warps[dim])
		b.fill(&r.register, dim)
	}
	return r
}

// operand gives each lane width neighbouring elements along K. Index is both the operand's and that of its other dimension.
func (m *matrixCore) operand(s shape, index, width int) *Registers {
	r, b, k := &Registers{families: m.families}, newBuilder(s), 1-index
	b.add(&r.register, k, width)
	b.add(&r.lane, index, m.instruction[index])
	if m.copiesHalves {
		r.lane = append(r.lane, 0)
	} else {
		b.add(&r.lane, k, m.lanes/m.instruction[index])
	}
	b.add(&r.register, k, m.depth/(2*width))
	b.fill(&r.register, k)
	b.add(&r.register, index, m.tiles[index])
	// Warps that differ only along the other operand's dimension hold copies, since K is used up.
	b.add(&r.warp, dimN, m.warps[dimN])
	b.add(&r.warp, dimM, m.warps[dimM])
	b.fill(&r.register, index)
	return r
}
