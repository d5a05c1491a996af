package asm

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// alignsVectorTuples lists the GPUs on which a range of vector registers starts at an even one.
var alignsVectorTuples = [target.Count]bool{target.GFX90A: true, target.GFX942: true, target.GFX950: true, target.GFX1250: true}

// Check refuses what the assembler would: an unknown mnemonic or modifier, or operands
// of the wrong number, width or alignment. It does not know every constraint of every encoding.
func (in *Instruction) Check(gpu target.ID) error {
	if in.Second != nil {
		if err := in.Second.Check(gpu); err != nil {
			return err
		}
	}
	if in.Has(Unknown) {
		return diag.Invalidf("unknown_instruction", "%s has no instruction %s", gpu, diag.Quote(in.Name))
	}
	if in.Has(Wait|Image|Export) || in.Name == "s_waitcnt_depctr" || in.Name == "s_wait_alu" {
		return nil
	}
	if fewest, most := in.operandCounts(); in.counted && (len(in.Operands) < fewest || len(in.Operands) > most) {
		return diag.Invalidf("bad_operands", "%s has %d operands and takes %d", in.Name, len(in.Operands), min(max(len(in.Operands), fewest), most))
	}
	if in.Dests > 0 && in.Operands[0].Kind != RegisterOperand && in.Operands[0].Kind != Off {
		return diag.Invalidf("bad_operands", "the first operand of %s must be a register", in.Name)
	}
	for i, operand := range in.Operands {
		if problem := in.operandProblem(gpu, i, operand.Registers); problem != "" {
			return diag.Invalidf("bad_operands", "operand %d of %s, %s, %s", i+1, in.Name, operand.Registers, problem)
		}
	}
	for _, m := range in.Modifiers {
		if err := in.checkModifier(m); err != nil {
			return err
		}
	}
	return nil
}

// modifiersByClass has every modifier that some instruction of a class takes on some target.
var modifiersByClass = []struct {
	class Traits
	names map[string]bool
}{
	{LDS, wordSet(`offset offset0 offset1 gds wait_va_vdst wait_vm_vsrc`)},
	{VectorMemory | SMEM | Tensor, wordSet(`offset inst_offset offen idxen addr64 glc slc dlc scc sc0 sc1 nt nv noglc noslc nodlc nosc0 nosc1 nont
		lds tfe swz th scope scale_offset format dfmt nfmt r128`)},
	{Vector, wordSet(`clamp mul div high op_sel op_sel_hi neg neg_lo neg_hi dst_sel dst_unused src0_sel src1_sel byte_sel bitop3 scale_sel
		row_mask bank_mask bound_ctrl fi wait_exp cbsz abid blgp index_key matrix_a_fmt matrix_b_fmt matrix_a_scale matrix_b_scale
		matrix_a_scale_fmt matrix_b_scale_fmt matrix_a_reuse matrix_b_reuse`)},
	{Vector, dppControls},
}

var twoAddresses = regexp.MustCompile(`^ds_(read2|write2|wrxchg2|[a-z]+_2addr)`)

func (in *Instruction) checkModifier(m Modifier) error {
	known := !in.Has(LDS | VectorMemory | SMEM | Tensor | Vector) // the rest are too rare to list
	for _, row := range modifiersByClass {
		known = known || in.Has(row.class) && row.names[m.Name]
	}
	// A two-address opcode has two offsets of 8 bits, in place of one of 16.
	isPair := in.Has(LDS) && twoAddresses.MatchString(in.Name)
	most := int64(math.MaxUint16)
	if isPair {
		most = math.MaxUint8
	}
	switch isOffset := in.Has(LDS) && strings.HasPrefix(m.Name, "offset"); {
	case !known || isOffset && isPair == (m.Name == "offset"):
		return diag.Invalidf("bad_operands", "%s takes no modifier %s", in.Name, diag.Quote(m.Name))
	case isOffset && m.Resolved && (m.Value < 0 || m.Value > most):
		return diag.Invalidf("bad_operands", "%s of %s is %d; use 0 to %d", m.Name, in.Name, m.Value, most)
	}
	return nil
}

// operandCounts widens what the disassembler printed by the operands that may be left out or added.
func (in *Instruction) operandCounts() (fewest, most int) {
	switch {
	case in.Has(IntoLDS | SMEM | EndProgram), strings.HasPrefix(in.Name, "s_atc_probe"):
		return max(in.fewest-1, 0), in.most + 1
	case in.Has(Atomic | Flat), in.Name == "v_dual_cndmask_b32":
		return max(in.fewest-1, 2), in.most + 1
	case in.Has(CacheControl), in.Name == "v_nop", strings.HasPrefix(in.Name, "ds_gws"):
		return 0, in.most
	}
	return in.fewest, in.most
}

func (in *Instruction) operandProblem(gpu target.ID, index int, r Registers) string {
	switch {
	case r.Count == 0:
		return ""
	case !r.IsVector():
		if alignment := [...]uint16{1: 1, 2: 2, 3: 4}[min(r.Count, 3)]; (r.First-FirstSGPR)%alignment != 0 {
			return "is not aligned: pairs start at an even register, and longer ranges at a multiple of 4"
		}
		if in.Has(LDS) {
			return "must be a vector register"
		}
		return ""
	case in.Has(SALU | SMEM):
		return "must be a scalar register"
	case r.First >= FirstAGPR && gpu.Generation() != target.GFX9:
		return "is an accumulation register, which only CDNA has"
	case r.Count > 1 && r.First%2 != 0 && alignsVectorTuples[gpu] && !strings.Contains(in.Name, "b96_tr_b6"):
		return "must start at an even register"
	}
	// The widths of these depend on their modifiers or on the wave size.
	_, hasStatus := in.Modifier("tfe")
	varies := hasStatus || in.Has(WMMA|Atomic|IntoLDS) || in.Has(VectorMemory) && (index > 0 || !in.Has(Load)) || strings.HasSuffix(in.Name, "f8f6f4")
	// gfx942 gave the old names of the bf16 matrix instructions to wider ones.
	varies = varies || in.Has(MFMA) && strings.HasSuffix(in.Name, "bf16")
	if !varies && len(in.Operands) == len(in.widths) && in.widths[index] != 0 && in.widths[index] != r.Count {
		return fmt.Sprintf("must be %d registers wide", in.widths[index])
	}
	return ""
}
