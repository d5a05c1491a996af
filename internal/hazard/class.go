package hazard

import (
	"strings"

	"ldsperf/internal/asm"
)

// A class is the instructions that have any of some traits, none of some others, and pass a test.
type class struct {
	any, none asm.Traits
	test      func(*asm.Instruction) bool // or nil
}

const (
	memory  = asm.VectorMemory | asm.LDS | asm.Export
	anyUnit = asm.Vector | memory | asm.SALU | asm.SMEM | asm.Control
)

// Classes by unit.
var (
	anyOpcode = class{any: anyUnit}
	salu      = class{any: asm.SALU}
	valu      = class{any: asm.VALU}
	dot       = class{any: asm.DOT}
	valuOrDOT = class{any: asm.VALU | asm.DOT}
	vector    = class{any: asm.Vector}
	vmem      = class{any: asm.VectorMemory}
	vmemOrLDS = class{any: asm.VectorMemory | asm.LDS}
	anyMemory = class{any: memory}
	notMatrix = class{any: asm.VALU | asm.DOT | memory}
	anyVector = class{any: asm.Vector | memory}
	// LLVM treats a load into LDS as arithmetic too.
	vectorOrLDSLoad = class{any: asm.Vector | asm.IntoLDS}
)

// Classes of matrix instruction.
var (
	mfma     = class{any: asm.MFMA}
	notDGEMM = class{any: asm.MFMA, none: asm.DGEMM}
	dgemm    = class{any: asm.DGEMM}
	dgemm4   = class{any: asm.DGEMM, test: named("v_mfma_f64_4x4")}
	dgemm16  = class{any: asm.DGEMM, test: named("v_mfma_f64_16x16")}
	twoPass  = class{any: asm.MFMA, none: asm.DGEMM, test: named("v_mfma_f32_4x4", "v_mfma_i32_4x4")}
	// From gfx942 on, only inputs narrower than f32 go through the XDL pipeline.
	xdl    = class{any: asm.MFMA, none: asm.DGEMM, test: not(takesF32)}
	sgemm  = class{any: asm.MFMA, test: takesF32}
	notXDL = class{any: asm.MFMA, test: func(in *asm.Instruction) bool { return in.Has(asm.DGEMM) || takesF32(in) }}

	accRead        = class{any: asm.AccRead}
	accWrite       = class{any: asm.AccWrite}
	accMove        = class{any: asm.AccRead | asm.AccWrite}
	mfmaOrAccWrite = class{any: asm.MFMA | asm.AccWrite}
)

// Classes of particular instructions.
var (
	compare        = class{any: asm.Compare}
	dpp            = class{any: asm.DPP}
	transcendental = class{any: asm.Transcendental}
	readLane       = class{any: asm.ReadLane}
	laneAccess     = class{any: asm.ReadLane | asm.WriteLane}
	permlane       = class{any: asm.Permlane}
	divFMAS        = class{any: asm.VALU, test: named("v_div_fmas")}
	fma64          = class{any: asm.VALU, test: named("v_fma_f64", "v_fmac_f64")}
	shiftsResult   = class{any: asm.VALU | asm.DOT, test: placesResult}
	returnFromTrap = class{any: asm.Jump, test: named("s_rfe")}
	wideStore      = class{any: asm.VectorMemory, test: not(hasScalarOffset)}
	offsetStore    = class{any: asm.Buffer, test: hasScalarOffset}
)

// named tests whether the mnemonic starts with any of the prefixes.
func named(prefixes ...string) func(*asm.Instruction) bool {
	return func(in *asm.Instruction) bool { return hasPrefix(in.Name, prefixes...) }
}

func hasPrefix(name string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

func not(test func(*asm.Instruction) bool) func(*asm.Instruction) bool {
	return func(in *asm.Instruction) bool { return !test(in) }
}

func takesF32(in *asm.Instruction) bool {
	return strings.HasSuffix(in.Name, "f32") && !strings.HasSuffix(in.Name, "xf32")
}

func hasScalarOffset(in *asm.Instruction) bool { return in.Has(asm.Buffer) && in.Register(3).Count > 0 }

// placesResult reports whether the result is moved into place within its register, too late to be forwarded.
func placesResult(in *asm.Instruction) bool {
	// LLVM keeps the first bit of op_sel_hi where other instructions have their destination's, and pads for both alike.
	if high, given := in.Modifier("op_sel_hi"); given {
		return high.Value&1 != 0 || !high.Resolved
	}
	switch {
	case hasPrefix(in.Name, "v_pk_", "v_dot2_") && !in.Has(asm.Accumulates): // op_sel_hi is all ones unless given
		return true
	case hasPrefix(in.Name, "v_cvt_scalef32_sr_pk_fp4"):
		return true
	case hasPrefix(in.Name, "v_cvt_scalef32_pk_fp4", "v_cvt_scalef32_sr_fp8", "v_cvt_scalef32_sr_bf8"): // two bits choose a byte
		selection, _ := in.Modifier("op_sel")
		return selection.Value>>2 != 0
	}
	return in.WritesPartOfDword()
}

// Conditions on a pair.

func sameAddend(producer, consumer *Op) bool { return producer.first(result) == consumer.first(addend) }

func otherAddend(producer, consumer *Op) bool { return !sameAddend(producer, consumer) }

func otherOpcode(producer, consumer *Op) bool { return producer.opcode != consumer.opcode }
