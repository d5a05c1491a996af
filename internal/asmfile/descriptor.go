package asmfile

import (
	"maps"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
)

// descriptor is an .amdhsa_kernel block.
type descriptor struct {
	values      ir.Descriptor
	expressions map[string]string // of the fields that have no value yet
	lines       map[string]int    // of the fields, by their directives
	version     int               // of the symbols, when it was read
}

// launchFields decide what a wave's registers hold when it starts, so each must have a value where it is written.
var launchFields = map[string]bool{
	"user_sgpr_count": true, "user_sgpr_private_segment_buffer": true, "user_sgpr_dispatch_ptr": true, "user_sgpr_queue_ptr": true,
	"user_sgpr_kernarg_segment_ptr": true, "user_sgpr_dispatch_id": true, "user_sgpr_flat_scratch_init": true,
	"user_sgpr_private_segment_size": true, "user_sgpr_kernarg_preload_length": true, "user_sgpr_kernarg_preload_offset": true,
	"system_sgpr_workgroup_id_x": true, "system_sgpr_workgroup_id_y": true, "system_sgpr_workgroup_id_z": true,
	"system_vgpr_workitem_id": true, "wavefront_size32": true, "float_round_mode_32": true,
}

func (x *expansion) readDescriptor(source lines, kernel string) error {
	if len(x.descriptors) == MaxKernels+x.limits.extraLines {
		return ErrTooManyKernels
	}
	d := &descriptor{values: ir.Descriptor{}, expressions: map[string]string{}, lines: map[string]int{}, version: x.symbols.freeze()}
	x.descriptors[kernel], x.functions[kernel] = d, true
	return x.block(source, ".amdhsa_kernel", func(l line) (err error) {
		name, expression := cutName(l.code)
		name = strings.ToLower(name)
		if isConditional, err := x.conditional(name, expression, l.number); isConditional || x.skipping() {
			return err
		}
		field, isField := strings.CutPrefix(name, ".amdhsa_")
		if isField && l.position.Origin == ir.Written {
			d.lines[name] = l.number
		}
		switch {
		case launchFields[field]:
			d.values[field], err = x.symbols.constant(expression)
		case isField && field != "":
			d.expressions[field] = expression
		}
		return err
	})
}

// settleDescriptors evaluates the other fields once the file is read, since compilers set the symbols
// for register counts after the descriptor. What rests on the assembler's own symbols stays as text.
func (x *expansion) settleDescriptors() {
	for _, kernel := range slices.Sorted(maps.Keys(x.descriptors)) {
		d := x.descriptors[kernel]
		x.symbols.version = d.version
		x.functionWaveSize = max(x.functionWaveSize, d.values.WaveSize())
		for _, field := range slices.Sorted(maps.Keys(d.expressions)) {
			if value, unresolved, err := asm.Evaluate(d.expressions[field], x.symbols.lookup); err == nil && unresolved == "" {
				d.values[field] = value
				delete(d.expressions, field)
			}
		}
	}
}
