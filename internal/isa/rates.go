package isa

import (
	"strings"

	"ldsperf/internal/target"
)

// Rate is what an instruction asks of the units that run it. It is part of the overlay.
type Rate struct {
	// Cycles is how long it keeps its SIMD's vector port from other vector instructions.
	Cycles int
	// Latency is the cycles until an instruction can use its result, where the hardware stalls for that: from gfx10 on.
	Latency int
	// MatrixCycles is how long it keeps the matrix unit busy, before any doubling for 8-bit inputs.
	MatrixCycles int
	// ExcludesVALU says that no vector instruction issues while the matrix unit works on it.
	ExcludesVALU bool
	Flops        int // for the whole wave; a multiply and an add are two
	Bytes        int // that a vector memory instruction moves for each lane
}

// rateColumn is families whose vector instructions run alike.
type rateColumn uint8

const (
	gcnRates rateColumn = iota
	cdna2Rates
	cdna3Rates
	cdna4Rates
	gfx10Rates
	gfx11Rates
	gfx125Rates
	rateColumns
)

var rateColumnOf = [target.Families]rateColumn{
	target.Vega: gcnRates, target.CDNA1: gcnRates, target.CDNA2: cdna2Rates, target.CDNA3: cdna3Rates, target.CDNA4: cdna4Rates,
	target.RDNA1: gfx10Rates, target.RDNA2: gfx10Rates, target.RDNA3: gfx11Rates, target.RDNA35: gfx11Rates, target.RDNA4: gfx11Rates,
	target.CDNA5: gfx125Rates,
}

// vectorRates are for the default wave size. The first row whose operations or traits match applies.
//
// Latencies, and CDNA's cycles, are those of LLVM's scheduling model, and RDNA's cycles are those of Mesa's ACO.
// Thread traces overrule them for the transcendentals and conversions of CDNA3 and CDNA4, and for RDNA's transcendentals.
var vectorRates = []struct {
	operations      Group
	traits          Traits
	cycles, latency [rateColumns]int
}{
	{"v_rcp_f64 v_rsq_f64 v_sqrt_f64", 0, [...]int{64, 16, 16, 16, 16, 16, 16}, [...]int{gfx10Rates: 24, 40, 38}},
	{"v_*_f64 v_cvt_f64_*", 0, [...]int{32, 4, 4, 4, 16, 16, 16}, [...]int{gfx10Rates: 22, 38, 32}},
	{"", Transcendental, [...]int{16, 16, 16, 8, 4, 4, 4}, [...]int{gfx10Rates: 10, 10, 7}},
	{"v_mul_lo_[iu]32 v_mul_hi_[iu]32 v_mad_[iu]64_[iu]32", 0, [...]int{16, 4, 4, 4, 4, 4, 4}, [...]int{gfx10Rates: 8, 8, 11}},
	{"v_lshlrev_b64 v_lshrrev_b64 v_ashrrev_i64", 0, [...]int{8, 4, 4, 4, 2, 2, 2}, [...]int{gfx10Rates: 6, 6, 7}},
	{"v_cvt_f32_[iu]32 v_cvt_[iu]32_f32", 0, [...]int{16, 16, 4, 4, 1, 1, 1}, [...]int{gfx10Rates: 5, 5, 5}},
	{"", Vector, [...]int{4, 4, 4, 4, 1, 1, 1}, [...]int{gfx10Rates: 5, 5, 5}},
}

// laneFlops gives the arithmetic that a vector instruction does in each lane. The first row that matches applies.
var laneFlops = []struct {
	operations Group
	flops      int
}{
	{"v_dot8*", 16},
	{"v_dot4*", 8},
	{"v_dot2* v_pk_fma*f[13][26]", 4},
	{"v_fma*_f[136][246] v_fma_mix* v_ma[cd]*_f[13][26] v_pk_add_*f[13][26] v_pk_mul_*f[13][26]", 2},
	{"v_add_f[136][246] v_sub*_f[13][26] v_mul_f[136][246]", 1},
}

// laneBytes gives the size of a memory access by how its operation is spelled. The first row that matches applies, and the rest move 4 bytes.
var laneBytes = []struct {
	operations Group
	bytes      int
}{
	{"*_dwordx4* *_b128* *_xyzw image_*", 16},
	{"*_dwordx3* *_b96* *_xyz", 12},
	{"*_dwordx2* *_[biuf]64* *_x2 *_xy", 8},
	{"*short* *_[biu]16", 2},
	{"*byte* *_[biu]8", 1},
}

func (f *Form) findRate(gpu target.Target) {
	switch {
	case f.Passes[target.Hardware] > 0:
		f.findMatrixRate(gpu)
	case f.Traits.Has(Vector):
		f.findVectorRate(gpu)
	case f.Traits.Has(SALU) && gpu.Generation() > target.GFX9:
		f.Rate.Latency = 2
		if strings.HasSuffix(string(f.Operation), "_f32") {
			f.Rate.Latency = 4
		}
	case f.Traits.Has(VectorMemory) && f.Traits.Has(Load|Store|Atomic):
		f.Rate.Bytes = 4
		for _, row := range laneBytes {
			if row.operations.Has(f.Operation) {
				f.Rate.Bytes = row.bytes
				break
			}
		}
	}
}

func (f *Form) findVectorRate(gpu target.Target) {
	column := rateColumnOf[gpu.Family()]
	for _, row := range vectorRates {
		if f.Traits.Has(row.traits) || row.operations.Has(f.Operation) {
			f.Rate.Cycles, f.Rate.Latency = row.cycles[column], row.latency[column]
			break
		}
	}
	for _, row := range laneFlops {
		if row.operations.Has(f.Operation) {
			f.Rate.Flops = row.flops * gpu.WaveSize
			break
		}
	}
	// RDNA issues a wave of 64 as two halves. From gfx11 on, its second ALU takes one half of a simple instruction.
	if gpu.WaveSize > gpu.WaveSizes()[0] && (column == gfx10Rates || !f.Tags.Has(SimpleALU)) {
		f.Rate.Cycles *= 2
	}
}
