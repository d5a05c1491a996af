package isa

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ldsperf/internal/target"
)

// allOperations parses every row of the table, on every GPU at every wave size.
var allOperations = sync.OnceValue(func() map[Operation]*Form {
	operations := map[Operation]*Form{}
	for _, gpu := range target.All() {
		for _, gpu.WaveSize = range gpu.WaveSizes() {
			set := For(gpu)
			for _, name := range set.Mnemonics("") {
				if opcode := set.Opcode(name); opcode != nil {
					operations[opcode.Forms[0].Operation] = opcode.Forms[0]
				}
			}
		}
	}
	return operations
})

func TestEveryGPUHasAColumn(t *testing.T) {
	for _, gpu := range target.All() {
		for _, waveSize := range gpu.WaveSizes() {
			if _, found := loadTable().columns[gpu.InstructionSet()+" "+strconv.Itoa(waveSize)]; !found {
				t.Errorf("the table lacks %s at wave size %d; run go generate", gpu, waveSize)
			}
		}
	}
}

func TestEveryPatternOfTheOverlayMatches(t *testing.T) {
	groups := slices.Concat(slices.Collect(maps.Values(tagged)), slices.Collect(maps.Values(copiedBytes)), []Group{
		writesFirstOperand, formsNoAddress, unmodelled, accessesByte, accessesShort, transposes, addressesByTID, stridesBy64, loadsScales,
	})
	for _, c := range corrections {
		groups = append(groups, c.operations)
	}
	operations := slices.Collect(maps.Keys(allOperations()))
	for _, group := range groups {
		for pattern := range strings.FieldsSeq(string(group)) {
			if !slices.ContainsFunc(operations, Group(pattern).Has) {
				t.Errorf("no operation matches %s", pattern)
			}
		}
	}
}

func TestEveryNamedOperationExists(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "tags.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	named := 0
	ast.Inspect(file, func(node ast.Node) bool {
		if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && spec.Type.(*ast.Ident).Name == "Operation" {
			name, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			if named++; allOperations()[Operation(name)] == nil {
				t.Errorf("there is no operation %s", name)
			}
		}
		return true
	})
	if named == 0 {
		t.Error("tags.go names no operation")
	}
}

func TestEveryOperationHasAUnit(t *testing.T) {
	const units = SALU | Vector | VectorMemory | LDS | SMEM | Export | Tensor | Interpolation | Branch | EndProgram | Barrier | Wait | Nop
	for name, form := range allOperations() {
		if !form.Traits.Has(units) && name != "v_illegal" {
			t.Errorf("%s has no unit", name)
		}
	}
}

func TestEveryMatrixInstructionHasPasses(t *testing.T) {
	for _, gpu := range target.All() {
		set := For(gpu)
		for _, name := range set.Mnemonics("v_") {
			for _, form := range set.Opcode(name).Forms {
				if form.Traits.Has(MFMA|WMMA) && min(form.Passes[target.Hardware], form.Rate.MatrixCycles, form.Rate.Flops) == 0 && !loadsScales.Has(form.Operation) {
					t.Errorf("%s has no passes on %s", name, gpu)
				}
			}
		}
	}
}

func TestSpellingsOfOneOperation(t *testing.T) {
	for _, c := range []struct {
		gpu      target.ID
		spelling string
		want     Operation
	}{
		{target.GFX1201, "ds_load_b32", "ds_read_b32"},
		{target.GFX1201, "ds_read_b32", "ds_read_b32"},
		{target.GFX1201, "s_add_co_u32", "s_add_u32"},
		{target.GFX1201, "v_mov_b16_e32", "v_mov_b16"},
		{target.GFX1100, "v_add_nc_u32_e64_dpp", "v_add_u32"},
		{target.GFX1100, "v_dual_add_nc_u32", "v_add_u32"},
		{target.GFX942, "v_mfma_f32_16x16x16_f16", "v_mfma_f32_16x16x16f16"},
		{target.GFX942, "v_accvgpr_read", "v_accvgpr_read_b32"},
		{target.GFX942, "ds_load_b32", ""},
		{target.GFX942, "v_mul_lo_u32_e32", ""},
	} {
		var got Operation
		if opcode := For(target.Of(c.gpu)).Opcode(c.spelling); opcode != nil {
			got = opcode.Forms[0].Operation
		}
		if got != c.want {
			t.Errorf("%s on %s is %q, want %q", c.spelling, c.gpu, got, c.want)
		}
	}
}
