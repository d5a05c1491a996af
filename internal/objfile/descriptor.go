package objfile

import (
	"encoding/binary"

	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// descriptorBytes is the size of a kernel descriptor.
const descriptorBytes = 64

// The offsets of the descriptor's words. That of the properties has the preloaded arguments in its upper half.
const (
	rsrc3      = 44
	rsrc1      = 48
	rsrc2      = 52
	properties = 56
)

// descriptorField is a field that an .amdhsa_ directive sets as it is.
type descriptorField struct {
	name              string
	word, shift, bits int
	exists            func(target.ID) bool // nil if every GPU has it
}

func from(first target.Generation) func(target.ID) bool {
	return func(gpu target.ID) bool { return gpu.Generation() >= first }
}

func between(first, last target.Generation) func(target.ID) bool {
	return func(gpu target.ID) bool { return first <= gpu.Generation() && gpu.Generation() <= last }
}

// sharesRegisterFile reports whether the GPU's AGPRs follow its VGPRs in one file.
func sharesRegisterFile(gpu target.ID) bool {
	return gpu.Has(target.AGPRs) && gpu.Family() != target.CDNA1
}

// hasArchitectedScratch reports whether the hardware sets up scratch, so that no user registers do.
func hasArchitectedScratch(gpu target.ID) bool {
	return gpu.Generation() >= target.GFX11 || gpu.Family() == target.CDNA3 || gpu.Family() == target.CDNA4
}

func lacksArchitectedScratch(gpu target.ID) bool { return !hasArchitectedScratch(gpu) }

var descriptorFields = []descriptorField{
	{"group_segment_fixed_size", 0, 0, 32, nil},
	{"private_segment_fixed_size", 4, 0, 32, nil},
	{"kernarg_size", 8, 0, 32, nil},

	{"tg_split", rsrc3, 16, 1, sharesRegisterFile},

	{"float_round_mode_32", rsrc1, 12, 2, nil},
	{"float_round_mode_16_64", rsrc1, 14, 2, nil},
	{"float_denorm_mode_32", rsrc1, 16, 2, nil},
	{"float_denorm_mode_16_64", rsrc1, 18, 2, nil},
	{"dx10_clamp", rsrc1, 21, 1, between(target.GFX9, target.GFX11)},
	{"round_robin_scheduling", rsrc1, 21, 1, from(target.GFX12)},
	{"ieee_mode", rsrc1, 23, 1, between(target.GFX9, target.GFX11)},
	{"fp16_overflow", rsrc1, 26, 1, nil},
	{"workgroup_processor_mode", rsrc1, 29, 1, between(target.GFX10, target.GFX12)},
	{"memory_ordered", rsrc1, 30, 1, from(target.GFX10)},
	{"forward_progress", rsrc1, 31, 1, from(target.GFX10)},

	{"enable_private_segment", rsrc2, 0, 1, hasArchitectedScratch},
	{"system_sgpr_private_segment_wavefront_offset", rsrc2, 0, 1, lacksArchitectedScratch},
	{"user_sgpr_count", rsrc2, 1, 5, between(target.GFX9, target.GFX12)},
	{"user_sgpr_count", rsrc2, 1, 6, from(target.GFX125)},
	{"system_sgpr_workgroup_id_x", rsrc2, 7, 1, nil},
	{"system_sgpr_workgroup_id_y", rsrc2, 8, 1, nil},
	{"system_sgpr_workgroup_id_z", rsrc2, 9, 1, nil},
	{"system_sgpr_workgroup_info", rsrc2, 10, 1, nil},
	{"system_vgpr_workitem_id", rsrc2, 11, 2, nil},

	{"user_sgpr_private_segment_buffer", properties, 0, 1, lacksArchitectedScratch},
	{"user_sgpr_dispatch_ptr", properties, 1, 1, nil},
	{"user_sgpr_queue_ptr", properties, 2, 1, nil},
	{"user_sgpr_kernarg_segment_ptr", properties, 3, 1, nil},
	{"user_sgpr_dispatch_id", properties, 4, 1, nil},
	{"user_sgpr_flat_scratch_init", properties, 5, 1, lacksArchitectedScratch},
	{"user_sgpr_private_segment_size", properties, 6, 1, nil},
	{"wavefront_size32", properties, 10, 1, from(target.GFX10)},
	{"uses_dynamic_stack", properties, 11, 1, nil},
	{"user_sgpr_kernarg_preload_length", properties, 16, 7, nil},
	{"user_sgpr_kernarg_preload_offset", properties, 23, 9, nil},
}

// readDescriptor turns a descriptor's bytes back into the directives that give them.
func readDescriptor(raw []byte, gpu target.ID, metadata *ir.Metadata) ir.Descriptor {
	bitsAt := func(word, shift, bits int) int64 {
		return int64(binary.LittleEndian.Uint32(raw[word:])) >> shift & (1<<bits - 1)
	}
	d := make(ir.Descriptor, len(descriptorFields))
	for _, field := range descriptorFields {
		if field.exists == nil || field.exists(gpu) {
			d[field.name] = bitsAt(field.word, field.shift, field.bits)
		}
	}
	if sharesRegisterFile(gpu) {
		d["accum_offset"] = 4 * (bitsAt(rsrc3, 0, 6) + 1)
	}
	// The descriptor counts VGPRs in blocks. The metadata has the exact count, unless the compiler
	// reserved more than it uses. The count of SGPRs is left to the metadata altogether.
	block := vgprBlock(gpu, d.WaveSize())
	d["next_free_vgpr"] = block * (bitsAt(rsrc1, 0, 6) + 1)
	if used := int64(metadata.Numbers["vgpr_count"]); d["next_free_vgpr"]-block < used && used < d["next_free_vgpr"] {
		d["next_free_vgpr"] = used
	}
	return d
}

func vgprBlock(gpu target.ID, waveSize int) int64 {
	switch {
	case gpu.Has(target.VGPRBanks):
		return 16
	case waveSize == 32 || sharesRegisterFile(gpu):
		return 8
	}
	return 4
}
