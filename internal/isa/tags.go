package isa

// The operations that other packages single out.
const (
	SetHardwareImm   Operation = "s_setreg_imm32_b32"
	SetVGPRMSB       Operation = "s_set_vgpr_msb"
	SetVSkip         Operation = "s_setvskip"
	SetIndexOn       Operation = "s_set_gpr_idx_on"
	SetIndexOff      Operation = "s_set_gpr_idx_off"
	RoundMode        Operation = "s_round_mode"
	DenormMode       Operation = "s_denorm_mode"
	GetHardwareReg   Operation = "s_getreg_b32"
	WaitCounters     Operation = "s_waitcnt"
	WaitIdle         Operation = "s_wait_idle"
	WaitDependencies Operation = "s_waitcnt_depctr" // s_wait_alu from gfx12 on
	BarrierWait      Operation = "s_barrier_wait"
	SignalIsFirst    Operation = "s_barrier_signal_isfirst"
	BarrierLeave     Operation = "s_barrier_leave"
	AsyncArrive      Operation = "ds_atomic_async_barrier_arrive_b64"
	GetBarrierState  Operation = "s_get_barrier_state"
	Clause           Operation = "s_clause"
	SetPriority      Operation = "s_setprio"
	DelayALU         Operation = "s_delay_alu"
	SendMessage      Operation = "s_sendmsg"
	LDSNop           Operation = "ds_nop"
	LDSSwizzle       Operation = "ds_swizzle_b32"
	NarrowestRead    Operation = "ds_read_b32"
	EndOfCode        Operation = "s_code_end"
	Trap             Operation = "s_trap"
	AlignBit         Operation = "v_alignbit_b32"
	ShiftLeft64      Operation = "v_lshlrev_b64"
	PackedMove       Operation = "v_pk_mov_b32"
	VectorNop        Operation = "v_nop"
	VectorMove       Operation = "v_mov_b32"
)

// Tags are groups of operations that matter to one rule or two, and so are not traits. They are part of the overlay.
type Tags uint64

// The tags. tagged has their members.
const (
	SetsHardwareReg Tags = 1 << iota
	ArrivesAtBarrier
	OneScalarSource
	PackedFloat32
	SyncsWorkgroups
	Samples
	MaySamplePoints
	TracesRays
	CountsAsLoad
	CountsAsStore
	InvalidatesAfterLoads
	AlwaysGDS
	Steers
	AddressesByLane
	DoublePrecision
	Untrackable
	WritesIndexed
	HasCarryIn
	DivFMAS
	FMA64
	ReturnsFromTrap
	ReadsM0Late
	ReadsM0Early
	ScalarLoad
	ScalarStore
	ScalarMove
	ScalarAdd
	ScalarOr
	ScalarCompare
	SavesEXEC
	NarrowsEXEC
	FirstLane
	TypedBuffer
	MovesDwords
	ComparesAndSwaps
	StoresScratch
	Is16Bit
	Has64BitSource
	SignedWide
	Shape4x4
	TakesFloat32
	ChoosesFormats
	SlowWMMA
	PlacesResult
	ReadsHighHalves
	PlacesByte
	RocRollerScalarWriter
	RocRollerVMEM
	ProgramControl
	FloatAtomic
	ReadsMask
	SimpleALU
	Prefetches
	NarrowData
	ReadsClock
	AllocatesVGPRs
)

var tagged = map[Tags]Group{
	SetsHardwareReg:  "s_setreg_*",
	ArrivesAtBarrier: "s_barrier s_barrier_signal*",
	// Where other instructions may read two scalar values, these may read one.
	OneScalarSource: "v_lshlrev_b64 v_lshrrev_b64 v_ashrrev_i64",
	SyncsWorkgroups: "ds_gws_*",
	PackedFloat32:   "v_pk_add_f32 v_pk_mul_f32 v_pk_fma_f32",

	// What decides the counter that an instruction raises.
	Samples:         "image_sample* image_gather* image_get_lod image_msaa_load",
	MaySamplePoints: "image_sample image_sample_l image_sample_lz",
	TracesRays:      "image_bvh*",
	CountsAsLoad:    "buffer_wbl2 global_inv",
	CountsAsStore:   "global_wb global_wbinv",

	// What needs waits of its own.
	InvalidatesAfterLoads: "buffer_wbinvl1* buffer_gl?_inv",
	AlwaysGDS:             "ds_gws_* ds_ordered_count ds_*_gs_reg_rtn",
	DoublePrecision:       "v_*f64*",
	Prefetches:            "*_prefetch_*",

	// These move the registers that later operands name, or govern whichever instructions follow.
	Untrackable:   "s_set_vgpr_msb s_set_gpr_idx_* s_movrel* v_movrel* v_swaprel_* s_setvskip s_subvector_* s_cbranch_?_fork s_cbranch_join",
	WritesIndexed: writesFirstOperand + " v_swaprel_*",

	// These do no work, but say how the instructions after them are to be issued.
	Steers: "s_clause s_delay_alu s_set_vgpr_msb s_waitcnt_depctr",

	// These have no address among their VGPRs.
	AddressesByLane: "*_addtid*",

	// What hazards are about.
	HasCarryIn:      "v_addc_u32 v_subb_u32",
	DivFMAS:         "v_div_fmas_*",
	FMA64:           "v_fma_f64 v_fmac_f64",
	ReturnsFromTrap: "s_rfe_*",
	ReadsMask:       "v_cndmask_* v_addc_u32 v_subb_u32 v_subbrev_u32",
	FloatAtomic:     "*_atomic_fcmpswap* *_atomic_fm[ai][xn]*",
	// The scalar instructions that compute nothing, other than branches, waits and nops.
	ProgramControl: "s_clause s_denorm_mode s_round_mode s_icache_inv s_inst_prefetch s_??cperflevel s_sendmsg s_sendmsghalt " +
		"s_sethalt s_setkill s_setprio s_sleep s_trap s_ttracedata* s_version s_waitcnt_depctr s_wakeup",
	ReadsM0Late:     "ds_append ds_consume",
	ReadsM0Early:    "s_movrel* s_ttracedata v_interp_*",
	Shape4x4:        "v_mfma_*_4x4x*",
	TakesFloat32:    "v_mfma_*x?f32 v_wmma_f32_16x16x4_f32",
	ChoosesFormats:  "*_f8f6f4",
	SlowWMMA:        "v_*wmma*_iu[48] v_wmma_*_f4",
	PlacesResult:    "v_cvt_scalef32_sr_pk_fp4_*",
	ReadsHighHalves: "v_pk_* v_dot2_*", // op_sel_hi is all ones unless it is given
	PlacesByte:      "v_cvt_scalef32_pk_fp4_* v_cvt_scalef32_sr_[fb][pf]8_*",

	// What following values through registers and memory needs.
	ScalarLoad:       "s_load_*",
	ScalarStore:      "s_store_*",
	ScalarMove:       "s_mov_b32 s_mov_b64",
	ScalarAdd:        "s_add*",
	ScalarOr:         "s_or_b32 s_or_b64",
	ScalarCompare:    "s_cmp*",
	SavesEXEC:        "s_*_saveexec_*",
	NarrowsEXEC:      "s_and_saveexec_*",
	FirstLane:        "v_readfirstlane_b32",
	TypedBuffer:      "tbuffer_*",
	MovesDwords:      "*_load_dword *_load_dwordx[234] *_store_dword *_store_dwordx[234]",
	ComparesAndSwaps: "*_atomic_*cmpswap*",
	StoresScratch:    "s_scratch_store_*",
	Is16Bit:          "v_*16 v_*16_gfx9 s_*16",
	Has64BitSource:   "[sv]_*64*",
	SignedWide:       "[sv]_*i64*",

	// What moving instructions and renaming registers must know. Whether a narrow result keeps the
	// rest of its register varies with the GPU and the encoding, so this group errs on the large side.
	NarrowData:     "v_*_[fiub]16 v_*_[fiub]16_* v_*_bf16* v_*8* v_*fp4* *_d16*",
	ReadsClock:     "s_get_shader_cycles_u64 s_memtime s_memrealtime",
	AllocatesVGPRs: "s_alloc_vgpr",
	// What a SIMD's second vector ALU can run.
	SimpleALU: "v_mov_b32 v_add_f32 v_sub_f32 v_mul_f32 v_fma_f32 v_fmac_f32 v_fma[am]k_f32 v_add_u32 v_sub_u32 v_and_b32 v_or_b32 v_xor_b32",

	// rocRoller's own ideas of the vector instructions that write SGPRs, and of vector memory.
	RocRollerScalarWriter: "v_cmp_* v_readlane_b32 v_readfirstlane_b32 v_div_scale_* v_add* v_sub*",
	RocRollerVMEM:         "buffer_* global_*",
}

// Has reports whether any of the tags is in the set.
func (t Tags) Has(tags Tags) bool { return t&tags != 0 }

func (f *Form) findTags() {
	for tag, group := range tagged {
		if group.Has(f.Operation) {
			f.Tags |= tag
		}
	}
}
