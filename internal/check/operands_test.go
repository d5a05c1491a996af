package check

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Files are not checked before they are analysed, so every pass must survive any operands on any opcode.
func TestEveryOpcodeWithOddOperands(t *testing.T) {
	operands := strings.Fields("v0 v1 v1 v[0:1] v[224:255] a0 s2 s2 s[2:3] s[0:3] vcc exec exec_hi m0 scc off 1 -17 0.5 name -v0 v1.h")
	modifiers := []string{"", "", "", "offset:8", "offset:name", "lds", "op_sel:[1,0,1]", "dst_sel:BYTE_1", "src0_sel:7", "glc"}
	random := rand.New(rand.NewPCG(3, 4))
	for _, id := range []target.ID{target.GFX90A, target.GFX950, target.GFX1250} {
		options := optionsFor(t, id.String())
		analysed := 0
		for _, name := range append(isa.For(target.Of(id)).Mnemonics(""), "v_newer_b32", "ds_newer_b32", "s_newer_saveexec_b64") {
			code := "v_lshlrev_b32 v1, 2, v0\ns_mov_b64 s[2:3], 5\n"
			for count := range 6 {
				line := make([]string, count)
				for i := range line {
					line[i] = operands[random.IntN(len(operands))]
				}
				code += name + " " + strings.Join(line, ", ") + " " + modifiers[random.IntN(len(modifiers))] + "\n"
				code += "v_add3_u32 v2, v1, s2, v0\nds_write_b32 v2, a0\ns_cbranch_scc1 1f\n1:\n"
			}
			_, err := File(t.Context(), code, options)
			if _, isInputError := errors.AsType[*diag.Error](err); err != nil && !isInputError {
				t.Fatalf("%s: %v", code, err)
			}
			if err == nil {
				analysed++
			}
		}
		if analysed < 1000 {
			t.Errorf("%s: only %d programs were analysed", id, analysed)
		}
	}
}
