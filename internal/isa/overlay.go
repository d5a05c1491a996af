package isa

import (
	"path"
	"slices"
	"strings"
)

// The overlay is what LLVM's tables leave out, or say in a way that suits only a compiler. Its source is
// AMD's ISA guides. A pattern is a shell pattern for operations, and a test fails if one matches none.

// Group is some operations, as patterns with blanks between them.
type Group string

// Has reports whether the operation is in the group. It is too slow for an inner loop.
func (g Group) Has(operation Operation) bool {
	for pattern := range strings.FieldsSeq(string(g)) {
		if matches, _ := path.Match(pattern, string(operation)); matches {
			return true
		}
	}
	return false
}

// corrections are applied in order.
var corrections = []struct {
	add, remove Traits
	operations  Group
}{
	// LLVM counts the moves to and from AGPRs among the matrix instructions.
	{VALU | AccRead, MFMA, "v_accvgpr_read_b32"},
	{VALU | AccWrite, MFMA, "v_accvgpr_write_b32"},
	{VALU, MFMA, "v_accvgpr_mov_b32"},
	{Sparse, 0, "v_smfmac_*"},
	{0, Compare, "s_*"},
	{Compare, 0, "v_cmp_* v_cmpx_*"},
	{ReadLane, 0, "v_readlane_b32 v_readfirstlane_b32"},
	{WriteLane, 0, "v_writelane_b32"},
	{Permlane, 0, "v_permlane*"},

	// LLVM says that these load and store, to keep them in order with the instructions that do.
	{0, Load | Store, "*prefetch* exp ds_gws_*"},
	{Store, Atomic, "ds_write*"}, // LLVM describes some of them as it does the atomics that return nothing
	{IntoLDS | Load, Store, "*_load*_lds*"},
	{FromLDS | Store, Load, "*_store*_lds*"},
	{Load, 0, "image_get_* image_bvh* lds_*_load ds_*_load"},
	{Tensor, 0, "tensor_*"},
	{CacheControl, Load | Store, "buffer_wb* buffer_inv* buffer_gl?_inv global_inv global_wb* s_[di]cache_* s_gl1_inv"},
	{Shuffle, Load | Store, "ds_permute_* ds_bpermute_* ds_swizzle_*"},
	{SMEM, SALU, "s_get_barrier_state"}, // its result comes back as a scalar load's does

	{Branch, SALU, "s_branch s_cbranch_*"},
	{Conditional, 0, "s_cbranch_*"},
	{Jump, Branch, "s_setpc_b64 s_add_pc_i64 s_rfe_*"},
	{GetPC, 0, "s_getpc_b64"},
	{EndProgram, SALU, "s_endpgm* s_code_end"},
	{Barrier, SALU, "s_barrier*"},
	{Message, 0, "s_sendmsg*"},
	{Wait, SALU, "s_waitcnt s_waitcnt_*cnt s_wait_*cnt s_wait_idle"},
	{Nop, SALU, "s_nop"},

	{Accumulates, 0, "v_fmac_* v_mac_* v_pk_fmac_* v_dot?c_* v_dot2acc_* v_smfmac_* v_swmmac_* s_addk_* s_mulk_* s_fmac_* s_bitset* s_cmov*"},
	{Merges, 0, "v_cvt_scalef32_f16_* v_cvt_sr_f16_* v_cvt_sr_bf16_*"},
	{Indexed, 0, "s_movrel* v_movrel* v_swaprel_*"},
}

// writesFirstOperand are the indexed moves whose destination LLVM calls a source, since m0 moves it.
const writesFirstOperand Group = "s_movreld_* s_movrelsd_* v_movreld_* v_movrelsd_*"

func (f *Form) applyOverlay() {
	for _, c := range corrections {
		if c.operations.Has(f.Operation) {
			f.Traits = f.Traits&^c.remove | c.add
		}
	}
	switch {
	case f.Traits.Has(SALU):
		f.Traits &^= Load | Store
	case f.Traits.Has(Atomic), f.Traits&(Load|Store) == Load|Store:
		f.Traits = f.Traits&^(Load|Store) | Atomic
	}
	if writesFirstOperand.Has(f.Operation) {
		f.Operands[0].Written, f.Operands[0].Read = true, false
	}
	if f.Operation == SetVSkip {
		f.Writes = append(f.Writes, Register(MODE))
	}
	if f.Dests = slices.IndexFunc(f.Operands, func(o Operand) bool { return !o.Written }); f.Dests < 0 {
		f.Dests = len(f.Operands)
	}
	if f.Traits.Has(Atomic) && f.Dests > 0 {
		f.Traits |= Returns
	}
	f.separateMerging()
	f.findTags()
	f.findLDSAccess()
}

// separateMerging tells apart two things that LLVM ties alike. A destination whose old value is an input is read.
// One that is only written in part, or in some lanes, is not: it need not wait for a load into its other half.
func (f *Form) separateMerging() {
	switch {
	case f.Dests == 0:
	case f.Traits.Has(Accumulates):
		f.Operands[0].Read = true
	case f.Dests == 1 && f.Operands[0].Read && !f.Traits.Has(Atomic):
		f.Operands[0].Read = false
		f.Traits |= Merges
	}
	if f.Traits.Has(DPP) && f.Dests > 0 {
		f.Traits |= Merges
	}
}
