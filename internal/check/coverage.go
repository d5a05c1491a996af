package check

import (
	"context"
	"fmt"

	"ldsperf/internal/asm"
	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// Coverage reports the code that the other analyzers cannot see through.
var Coverage = &Analyzer{
	Name: "coverage",
	Doc:  "reports unknown instructions, bad operands, data words, calls and branches that cannot be followed",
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
	}
	return "", ""
}
