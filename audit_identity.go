package ldsperf

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// This file has what tells one kernel from another.

// ShortName is the kernel's name for a line of text: demangled, with no parameters, and
// with the arguments of a template only if that keeps it within so many bytes.
func (k *Kernel) ShortName(longest int) string {
	if name := ir.InstanceName(k.Name); len(name) <= longest || k.DemangledName == "" {
		return name
	}
	return ir.ShortName(k.Name) + "<…>"
}

func demangledName(k *ir.Kernel) string {
	if name := ir.Demangle(k.Name); name != k.Name {
		return name
	}
	return ""
}

// featuredTargetID is the file's target id, if it says more than the GPU's name does.
func featuredTargetID(k *ir.Kernel) string {
	if strings.HasPrefix(k.TargetID, k.GPU.String()+":") {
		return k.TargetID
	}
	return ""
}

// codeDigest hashes a kernel's name and instructions. It leaves out what assembling and
// linking change: labels, padding, and the distances that are added to the program counter.
func codeDigest(k *ir.Kernel) string {
	const longestSum = 3
	text := []byte(k.Name + "\x00" + k.GPU.String())
	sinceGetPC := longestSum
	for _, in := range k.Code {
		if in.Kind != asm.Operation || in.Has(isa.Nop) {
			continue
		}
		text = appendInstruction(text, in, sinceGetPC >= longestSum && !in.Has(isa.Branch))
		sinceGetPC++
		if in.Has(isa.GetPC) {
			sinceGetPC = 0
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func appendInstruction(text []byte, in *asm.Instruction, withValues bool) []byte {
	text = append(append(append(text, 0), in.Op()...), in.Wait[:]...)
	for _, operand := range in.Operands {
		text = binary.AppendUvarint(text, uint64(operand.Registers.First))
		if withValues {
			text = binary.AppendVarint(text, operand.Value)
		}
	}
	for _, m := range in.Modifiers {
		if m.Value != 0 {
			text = binary.AppendVarint(append(text, m.Name...), m.Value)
		}
	}
	if in.Second != nil {
		return appendInstruction(text, in.Second, withValues)
	}
	return text
}
