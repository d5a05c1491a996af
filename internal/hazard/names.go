package hazard

// Name identifies a hazard. docs/hazards.md has a row for each.
type Name string

// The hazards of gfx9, which wait states cure.
const (
	SGPRThenVMEM          Name = "sgpr_then_vmem"
	SGPRThenLaneSelect    Name = "sgpr_then_lane_select"
	SGPRThenVALU          Name = "sgpr_then_valu"
	SGPRThenMask          Name = "sgpr_then_mask"
	VCCThenDivFMAS        Name = "vcc_then_div_fmas"
	ZeroFlag              Name = "zero_flag"
	EXECThenDPP           Name = "exec_then_dpp"
	EXECThenLaneAccess    Name = "exec_then_lane_access"
	EXECThenMFMA          Name = "exec_then_mfma"
	EXECThenPermlaneSwap  Name = "exec_then_permlane_swap"
	VGPRThenDPP           Name = "vgpr_then_dpp"
	VGPRThenDPPOperand    Name = "vgpr_then_dpp_operand"
	VGPRThenReadLane      Name = "vgpr_then_readlane"
	VGPRThenPermlaneSwap  Name = "vgpr_then_permlane_swap"
	VGPRThenMFMA          Name = "vgpr_then_mfma"
	VGPRThenMemory        Name = "vgpr_then_memory"
	M0Write               Name = "m0_write"
	M0ThenLDSLoad         Name = "m0_then_lds_load"
	HardwareRegisterWrite Name = "hardware_register_write"
	VSkip                 Name = "vskip"
	WideStoreData         Name = "wide_store_data"
	TransForwarding       Name = "trans_forwarding"
	PartialResult         Name = "partial_result"
	PackedResult          Name = "packed_result"
	DOTResult             Name = "dot_result"
	MFMAResult            Name = "mfma_result"
	MFMAResultAsAddend    Name = "mfma_result_as_addend"
	MFMAAddendOverwritten Name = "mfma_addend_overwritten"
	AccVGPRWrite          Name = "accvgpr_write"
	DGEMMThenFMA          Name = "dgemm_then_fma"
	XNACKClause           Name = "xnack_clause"
	Shift64Amount         Name = "shift64_amount"

	// RocRollerPadding is what rocRoller's table asks for beyond the hardware's needs. No audit reports it.
	RocRollerPadding Name = "rocroller_padding"
)

// The hazards of gfx10 and later, each of which has a workaround of its own.
const (
	VMEMThenScalarWrite  Name = "vmem_then_scalar_write"
	SMEMThenVectorWrite  Name = "smem_then_vector_write"
	EXECReadThenWrite    Name = "exec_read_then_write"
	LDSBranchVMEM        Name = "lds_branch_vmem"
	NSAThenBuffer        Name = "nsa_then_buffer"
	AtomicThenDenormMode Name = "atomic_then_denorm_mode"
	CmpxThenPermlane     Name = "cmpx_then_permlane"
	TransUse             Name = "trans_use"
	PartialForwarding    Name = "partial_forwarding"
	MaskWrite            Name = "mask_write"
	WMMAThenWMMA         Name = "wmma_then_wmma"
	WMMAThenVALU         Name = "wmma_then_valu"
	SGPRWrittenBySALU    Name = "sgpr_written_by_salu"
	SGPRWrittenByVALU    Name = "sgpr_written_by_valu"
	TransCoexecution     Name = "trans_coexecution"
	StatusRead           Name = "status_read"
	ModeWrite            Name = "mode_write"
	AsyncBarrierArrive   Name = "async_barrier_arrive"
	ScratchBase          Name = "scratch_base"
)

// HasNoProducer reports whether an instruction has the hazard whatever comes before it.
func (n Name) HasNoProducer() bool {
	return n == StatusRead || n == ModeWrite || n == AsyncBarrierArrive
}
