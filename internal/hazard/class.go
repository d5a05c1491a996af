package hazard

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// A class is a set of instructions: those that have any of some traits and none of some others, and that pass a test.
type class struct {
	any, none isa.Traits
	tags      isa.Tags                    // of which it must have one, if there are any
	test      func(*asm.Instruction) bool // or nil
}

const (
	memory  = isa.VectorMemory | isa.LDS | isa.Export
	anyUnit = isa.Vector | memory | isa.SALU | isa.SMEM | isa.Control
)

// Classes by unit.
var (
	anyOpcode = class{any: anyUnit}
	salu      = class{any: isa.SALU}
	valu      = class{any: isa.VALU}
	dot       = class{any: isa.DOT}
	valuOrDOT = class{any: isa.VALU | isa.DOT}
	vector    = class{any: isa.Vector}
	vmem      = class{any: isa.VectorMemory}
	vmemOrLDS = class{any: isa.VectorMemory | isa.LDS}
	anyMemory = class{any: memory}
	notMatrix = class{any: isa.VALU | isa.DOT | memory}
	anyVector = class{any: isa.Vector | memory}
	// LLVM treats a load into LDS as arithmetic too.
	vectorOrLDSLoad = class{any: isa.Vector | isa.IntoLDS}
)

// Classes of matrix instruction.
var (
	mfma     = class{any: isa.MFMA}
	notDGEMM = class{any: isa.MFMA, none: isa.DGEMM}
	dgemm    = class{any: isa.DGEMM}
	dgemm4   = class{any: isa.DGEMM, tags: isa.Shape4x4}
	dgemm16  = class{any: isa.DGEMM, test: not(tagged(isa.Shape4x4))}
	twoPass  = class{any: isa.MFMA, none: isa.DGEMM, tags: isa.Shape4x4}
	// From gfx942 on, only inputs narrower than f32 go through the XDL pipeline.
	xdl    = class{any: isa.MFMA, none: isa.DGEMM, test: not(tagged(isa.TakesFloat32))}
	sgemm  = class{any: isa.MFMA, tags: isa.TakesFloat32}
	notXDL = class{any: isa.MFMA, test: func(in *asm.Instruction) bool { return in.Has(isa.DGEMM) || in.Tagged(isa.TakesFloat32) }}

	accRead        = class{any: isa.AccRead}
	accWrite       = class{any: isa.AccWrite}
	accMove        = class{any: isa.AccRead | isa.AccWrite}
	mfmaOrAccWrite = class{any: isa.MFMA | isa.AccWrite}
)

// Classes of particular instructions.
var (
	compare         = class{any: isa.Compare}
	dpp             = class{any: isa.DPP}
	transcendental  = class{any: isa.Transcendental}
	readLane        = class{any: isa.ReadLane}
	laneAccess      = class{any: isa.ReadLane | isa.WriteLane}
	permlane        = class{any: isa.Permlane}
	divFMAS         = class{any: isa.VALU, tags: isa.DivFMAS}
	fma64           = class{any: isa.VALU, tags: isa.FMA64}
	shiftsResult    = class{any: isa.VALU | isa.DOT, test: placesResult}
	returnFromTrap  = class{any: isa.Jump, tags: isa.ReturnsFromTrap}
	wideStore       = class{any: isa.VectorMemory, test: not(hasScalarOffset)}
	setsVSkip       = class{any: isa.SALU, test: func(in *asm.Instruction) bool { return in.Op() == isa.SetVSkip }}
	setsVSkipBit    = class{any: isa.SALU, tags: isa.SetsHardwareReg, test: reachesVSkip}
	getsHardwareReg = class{any: isa.SALU, test: func(in *asm.Instruction) bool { return in.Op() == isa.GetHardwareReg }}
	offsetStore     = class{any: isa.Buffer, test: hasScalarOffset}
)

func tagged(tags isa.Tags) func(*asm.Instruction) bool {
	return func(in *asm.Instruction) bool { return in.Tagged(tags) }
}

func not(test func(*asm.Instruction) bool) func(*asm.Instruction) bool {
	return func(in *asm.Instruction) bool { return !test(in) }
}

func reachesVSkip(in *asm.Instruction) bool {
	const vskipBit = 28
	return in.HardwareField().Overlaps(isa.MODE, vskipBit, 1)
}

func hasScalarOffset(in *asm.Instruction) bool { return in.Has(isa.Buffer) && in.Register(3).Count > 0 }

// placesResult reports whether the result is moved into place within its register, too late to be forwarded.
func placesResult(in *asm.Instruction) bool {
	// LLVM keeps the first bit of op_sel_hi where other instructions have their destination's, and pads for both alike.
	if high, given := in.Modifier("op_sel_hi"); given {
		return high.Value&1 != 0 || !high.Resolved
	}
	switch {
	case in.Tagged(isa.ReadsHighHalves) && !in.Has(isa.Accumulates):
		return true
	case in.Tagged(isa.PlacesResult):
		return true
	case in.Tagged(isa.PlacesByte): // two bits choose a byte
		selection, _ := in.Modifier("op_sel")
		return selection.Value>>2 != 0
	}
	return in.WritesPartOfDword()
}

// Conditions on a pair.

func sameAddend(producer, consumer *Op) bool { return producer.first(result) == consumer.first(addend) }

func otherAddend(producer, consumer *Op) bool { return !sameAddend(producer, consumer) }

func otherOpcode(producer, consumer *Op) bool { return producer.opcode != consumer.opcode }
