package check

import (
	"context"
	"fmt"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// Coverage reports the code that the other analyzers cannot see through.
var Coverage = &Analyzer{
	Name: "coverage",
	Doc:  "reports unknown instructions, bad operands, data words, calls, branches that cannot be followed and code that is cut off",
	Run:  checkCoverage,
}

func checkCoverage(_ context.Context, p *Pass) error {
	for _, b := range p.Flow.Blocks {
		for i := b.First; i < b.End; i++ {
			if kind, message := obstacle(p.Kernel, &b, i); kind != "" {
				p.Report(diag.Finding{Rule: diag.Incomplete, Kind: kind, Severity: diag.SeverityWarning, Place: p.Kernel.Place(i), Message: message})
			}
		}
	}
	return nil
}

// obstacle says why an instruction of a block is not understood. Its kind is empty if the instruction is.
func obstacle(k *ir.Kernel, b *ir.Block, index int) (kind, message string) {
	in := k.Code[index]
	if in.Kind != asm.Operation {
		return "", ""
	}
	switch err := in.Verify(); {
	case in.IsWords() && (k.Positions[index].Origin == ir.FromWords || k.Positions[index].Origin == ir.FromBinary):
		return "raw_words", "llvm-objdump does not know this instruction, and every register is unknown after it; a newer one may"
	case in.WordEffects() != nil:
		return "raw_words", "data words among the code are not decoded, and what they may write is unknown after them; " + asmfile.Disassembling(k.GPU.ID)
	case in.IsWords():
		return "raw_words", "data words among the code are not decoded, and every register is unknown after them; " + asmfile.Disassembling(k.GPU.ID)
	case in.Has(isa.Unknown):
		return "unknown_instruction", fmt.Sprintf("%v; what it writes is unknown", err)
	case err != nil:
		return "bad_operands", fmt.Sprintf("the assembler would refuse this line: %v", err)
	case in.Has(isa.Export | isa.Interpolation):
		return "not_modelled", "the waits and hazards of exports and interpolation are only partly checked"
	case in.Has(isa.Call):
		return "call", "calls are not followed, and every register is unknown after one"
	case k.IsStrayJump(in), in.Has(isa.Branch) && b.Taken == ir.Nowhere:
		return "unknown_target", "the target of this branch is not among the kernel's labels, so that path is not followed"
	case isCutOff(k, b, index):
		return "cut_off", "the code stops here without ending the program, so the file may be cut off; the rest is not checked"
	}
	return "", ""
}

// isCutOff reports whether a kernel runs off its end after an instruction, and has no other end. A fragment needs none.
func isCutOff(k *ir.Kernel, b *ir.Block, index int) bool {
	if k.Name == "" || b.End < len(k.Code) || !b.Leaves {
		return false
	}
	isOperation := func(in *asm.Instruction) bool { return in.Kind == asm.Operation }
	mayEnd := func(in *asm.Instruction) bool {
		return in.Has(isa.EndProgram|isa.Jump|isa.Call) || in.IsWords() || in.Op() == isa.Trap
	}
	return !slices.ContainsFunc(k.Code[index+1:], isOperation) && !slices.ContainsFunc(k.Code, mayEnd)
}
