package asm

import (
	"cmp"
	"regexp"
	"strings"
)

// Traits are the classes that an instruction belongs to.
type Traits uint64

// The traits.
const (
	Unknown Traits = 1 << iota // the target has no such mnemonic

	SALU
	VALU // any vector arithmetic but MFMA and DOT
	MFMA // the sparse forms too
	WMMA // the sparse forms too
	DOT
	DGEMM
	Transcendental
	AccRead
	AccWrite
	Compare
	ReadLane // and v_readfirstlane
	WriteLane
	Permlane
	DPP
	SDWA

	Buffer
	Global
	Scratch
	Flat
	Image
	LDS
	SMEM
	Export
	Tensor
	Async // counted by asynccnt, or a cluster load
	Message

	Load
	Store
	Atomic
	Returns // an atomic that writes a register
	IntoLDS // a load that has no destination register
	CacheControl

	Branch
	Conditional
	Call
	Jump // to an address in registers: a return or a long branch
	GetPC
	EndProgram
	Barrier
	Wait
	Nop

	Accumulates // its destination is also a source
	Merges      // it leaves part of its destination as it was
	writesNothing
	writesTwo
	swaps
	readsSCC
	writesSCC
	readsVCC
	readsM0
	writesM0
	readsEXEC
	writesEXEC

	// Vector is arithmetic on all lanes.
	Vector = VALU | MFMA | DOT
	// VectorMemory is what goes through the texture path.
	VectorMemory = Buffer | Global | Scratch | Flat | Image
	// Control may leave the straight line.
	Control = Branch | Call | Jump | EndProgram
)

// traitRules give traits by mnemonic. Each pattern is anchored at the start, and the second excepts from the first.
var traitRules = []struct {
	traits          Traits
	pattern, except string
}{
	{VALU | readsEXEC, `v_`, `v_(s?mfma|dot)`},
	{MFMA | readsEXEC, `v_s?mfma`, ``},
	{DOT | readsEXEC, `v_dot`, ``},
	{WMMA, `v_s?wmma`, ``},
	{DGEMM, `v_mfma_f64`, ``},
	{Transcendental, `v_(exp|log|rcp|rsq|sqrt|sin|cos|tanh)_`, ``},
	{AccRead, `v_accvgpr_read`, ``},
	{AccWrite, `v_accvgpr_write`, ``},
	{Compare, `v_cmp`, ``},
	{writesEXEC, `v_cmpx|s_.*_(saveexec|wrexec)`, ``},
	{ReadLane, `v_read(first)?lane`, ``},
	{WriteLane | Merges, `v_writelane`, ``},
	{Permlane, `v_permlane`, ``},

	{Buffer | readsEXEC, `t?buffer_`, ``},
	{Global | readsEXEC, `global_|cluster_`, ``},
	{Scratch | readsEXEC, `scratch_`, ``},
	{Flat | readsEXEC, `flat_`, ``},
	{Image | readsEXEC, `image_`, ``},
	{LDS | readsEXEC, `ds_`, ``},
	{SMEM, `s_(load|store|buffer_|scratch_|atomic|dcache|memtime|memrealtime|gl1_inv|get_waveid|get_barrier_state)`, `s_buffer_prefetch`},
	{Export | writesNothing | readsEXEC, `exp(ort)?$`, ``},
	{Tensor | writesNothing, `tensor_`, ``},
	{Async, `cluster_|(global|ds)_.*async`, ``},
	{Message | readsM0, `s_sendmsg`, ``},

	{Load, `[a-z]+_(buffer_|scratch_|param_|direct_)?(load|read)|image_(sample|gather|get|bvh|msaa)`, `v_`},
	{Store, `[a-z]+_(buffer_|scratch_)?(store|write)`, `v_|ds_storexchg`},
	{Atomic, `[a-z]+_(buffer_)?atomic`, `ds_`},
	{IntoLDS | writesNothing, `.*_load_(lds|.*to_lds)`, ``},
	{CacheControl | writesNothing, `(buffer|global)_(wb|inv|gl\d)|s_([di]cache|gl1)_`, ``},

	{Branch | writesNothing, `s_c?branch`, ``},
	{Conditional, `s_cbranch`, ``},
	{Call, `s_(call|swap_?pc)`, ``},
	{Jump | writesNothing, `s_(set_?pc|add_pc|rfe)`, ``},
	{GetPC, `s_get_?pc`, ``},
	{EndProgram | writesNothing, `s_endpgm|s_code_end`, ``},
	{Barrier | writesNothing, `s_barrier`, ``},
	{Wait | writesNothing, `s_waitcnt|s_wait_.*cnt|s_wait_idle`, `s_waitcnt_depctr`},
	{Nop | writesNothing, `s_nop`, ``},

	{Accumulates, `v_(dual_|pk_)?(fmac|mac|dot\d+a?c?c)_|v_smfmac|v_swmmac|s_(addk|mulk|fmac|bitset|cmov)`, ``},
	{Merges, `.*(load|read).*d16|v_cvt_(scalef32_)?(pk|sr|sr_pk)_(fp|bf)[48]|v_cvt_(scalef32_f16|sr_b?f16)_|v_(fma|mad)_mix(lo|hi)|v_permlanex?16_(b32|var)`, ``},
	{writesNothing, `v_.*_ld_scale|s_(cmp|bitcmp|set|sendmsg|sleep|trap|ttrace|atc_probe|alloc_vgpr|wakeup)|.*prefetch|ds_`,
		`s_sendmsg_rtn|ds_(read|load|param|direct|.*_rtn|b?permute|swizzle|append|consume|ordered_count|bvh)`},
	{writesTwo, `v_.*_co_|v_(addc|subb|subbrev)_u32|v_div_scale|v_mad_[ui]64_[ui]32`, ``},
	{swaps, `v_swap|v_permlane.*_swap|ds_bvh_stack`, ``},
	{readsSCC, `s_(addc|subb|.*_co_ci|cselect|cmov|cbranch_scc)`, ``},
	{writesSCC, `s_(add|sub|min|max|and|or|xor|nand|nor|xnor|lsh|ashr|bfe|abs|not|wqm|bcnt|quadmask)`, `s_.*_f\d+$|s_(add|sub)_(nc_)?u64|s_add_pc|s_subvector`},
	{writesSCC, `s_(cmp|bitcmp|barrier_signal_isfirst|barrier_leave|alloc_vgpr)`, ``},
	{readsVCC, `v_div_fmas|s_cbranch_vcc|v_dual_cndmask`, ``},
	{readsEXEC, `s_cbranch_exec|s_.*_(saveexec|wrexec)`, ``},
	{readsM0, `[sv]_movrel|v_swaprel|v_interp_(p[12]|mov)|ds_.*(addtid|append|consume|gws|ordered)|s_ttracedata$|buffer_store_lds`, ``},
	{writesM0, `s_set_gpr_idx_(on|idx|mode)`, ``},
}

// classifier compiles the rules, and returns the function that applies them.
func classifier() func(name string) Traits {
	type rule struct {
		traits          Traits
		pattern, except *regexp.Regexp
	}
	var rules []rule
	for _, r := range traitRules {
		rules = append(rules, rule{r.traits, regexp.MustCompile(`^(?:` + r.pattern + `)`), regexp.MustCompile(`^(?:` + cmp.Or(r.except, `$`) + `)`)})
	}
	return func(name string) (traits Traits) {
		for _, r := range rules {
			if r.pattern.MatchString(name) && !r.except.MatchString(name) {
				traits |= r.traits
			}
		}
		if strings.HasPrefix(name, "s_") && traits&(SMEM|Branch|EndProgram|Barrier|Wait|Nop) == 0 {
			traits |= SALU
		}
		if traits&Store != 0 {
			traits |= writesNothing
		}
		return traits
	}
}
