package lanes

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// packedOperations name the 16-bit operation that each packed one applies to both halves.
var packedOperations = map[isa.Operation]isa.Operation{
	"v_pk_add_u16": "v_add_u16", "v_pk_add_i16": "v_add_i16", "v_pk_sub_u16": "v_sub_u16", "v_pk_sub_i16": "v_sub_i16",
	"v_pk_mul_lo_u16": "v_mul_lo_u16", "v_pk_mad_u16": "v_mad_u16", "v_pk_mad_i16": "v_mad_i16",
	"v_pk_lshlrev_b16": "v_lshlrev_b16", "v_pk_lshrrev_b16": "v_lshrrev_b16", "v_pk_ashrrev_i16": "v_ashrrev_i16",
	"v_pk_min_u16": "v_min_u16", "v_pk_min_i16": "v_min_i16", "v_pk_max_u16": "v_max_u16", "v_pk_max_i16": "v_max_i16",
}

// packedStep returns nil unless the instruction is a packed one that is understood in full.
func packedStep(in *asm.Instruction) func(*wave) {
	name, found := packedOperations[in.Op()]
	op, selections := operations[name], [2]int64{0, -1}
	if !found || len(in.Sources()) != op.sources || slices.ContainsFunc(in.Operands, func(o asm.Operand) bool { return o.Needs.Has(asm.Alterations) }) {
		return nil
	}
	for _, m := range in.Modifiers {
		switch {
		case m.Name == "op_sel" && m.Resolved:
			selections[0] = m.Value
		case m.Name == "op_sel_hi" && m.Resolved:
			selections[1] = m.Value
		case m.Name == "clamp" && clampedOperations[name] != nil:
			op = clampedOperations[name]
		default:
			return nil
		}
	}
	return func(w *wave) {
		var halves [2]value
		for half, selection := range selections {
			var sources [3]value
			for i := range op.sources {
				operand, first := &w.in.Operands[1+i], uint32(selection>>i&1)*16
				sources[i] = field(w.word(operand, 0), first, 16, op.dataType == signedShort)
				if first != 0 && operand.Kind == asm.Float {
					sources[i] = unknown(w.here(unmodelled))
				}
			}
			halves[half] = op.apply(w, sources[0], sources[1], sources[2])
		}
		w.write(w.in.Register(0), 0, insert(halves[0], halves[1], 16, 16))
	}
}
