package tritonlayout_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/tritonlayout"
)

const (
	blocked  = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
	mfma     = "#ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [16, 16, 16], isTransposed = true}>"
	operand  = "#ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 4}>"
	swizzled = "#ttg.swizzled_shared<{vec = 8, perPhase = 2, maxPhase = 8, order = [1, 0]}>"
	padded   = "#ttg.padded_shared<[64:+8] {order = [1, 0], shape = [64, 64]}>"
)

var (
	tile        = tritonlayout.Tile{Rows: 64, Cols: 64, ElementBytes: 2}
	definitions = must(tritonlayout.ParseDefinitions("\ufeff#blocked = " + blocked + "\r\n\r\n#loc = loc(\"a.py\":1:0)\r\n  #mma =\n" + mfma +
		"\n#loop = #loop\n#smem = #ttg.shared_memory\nmodule attributes {} {\n"))
)

func with(layout, fields string) string { return strings.Replace(layout, "}>", ", "+fields+"}>", 1) }

func TestOtherSpellingsOfARegisterLayout(t *testing.T) {
	for _, test := range [][2]string{
		{blocked, "#blocked"},
		{blocked, "\ufeff #blocked1 = " + strings.ToUpper(strings.ReplaceAll(blocked, ", ", ",\r\n")) + "\n"},
		{blocked, strings.Replace(with(blocked, "CTAsPerCGA = [1, 1], CTASplitNum = [1, 1], CTAOrder = [1, 0]"), "ttg", "triton_gpu", 1)},
		{blocked, with(blocked, "CGALayout = [[0, 0]]")},
		{blocked, "#ttg.linear<{register = [[0, 1], [0, 2], [0, 4]], lane = [[0, 8], [0, 16], [0, 32], [1, 0], [2, 0], [4, 0]], warp = [[8, 0], [16, 0]], block = []}>"},
		{blocked, "#ttg.slice<{dim = 0, parent = #ttg.blocked<{sizePerThread = [2, 1, 8], threadsPerWarp = [1, 8, 8], warpsPerCTA = [1, 4, 1], order = [2, 1, 0]}>}>"},
		{mfma, with(mfma, "tilesPerWarp = [1, 1], elementBitWidth = 32")},
		{mfma, "#ttg.amd_mfma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 16], isTransposed = true}>"},
		{operand, strings.Replace(operand, "#mma", mfma, 1)},
	} {
		got, err := tritonlayout.ParseRegisters(test[1], definitions, tile)
		if want := must(tritonlayout.ParseRegisters(test[0], definitions, tile)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v, want %v", test[1], got, err, want)
		}
	}
}

// The compiled trips do not have these kinds. But for the slice, the bases are those that Triton 3.6 reports, cut to a smaller tile.
func TestRarerRegisterLayouts(t *testing.T) {
	const (
		narrow = "#ttg.amd_mfma<{version = 3, warpsPerCTA = [2, 2], instrShape = [%s, 16], isTransposed = true, tilesPerWarp = [2, 2]}>"
		fma    = "#ttg.dot_op<{opIdx = %d, parent = #ttg.blocked<{sizePerThread = [2, 4], threadsPerWarp = [8, 8], warpsPerCTA = [2, 2], order = [1, 0]}>}>"
	)
	for _, test := range []struct {
		layout               string
		rows, cols           int
		register, lane, warp string
	}{
		{fmt.Sprintf(narrow, "4, 64"), 32, 512, "[0,1],[0,2],[0,64],[0,256],[4,0],[16,0]", "[1,0],[2,0],[0,4],[0,8],[0,16],[0,32]", "[0,128],[8,0]"},
		{fmt.Sprintf(narrow, "64, 4"), 512, 32, "[0,1],[0,2],[0,4],[0,16],[64,0],[256,0]", "[1,0],[2,0],[4,0],[8,0],[16,0],[32,0]", "[0,8],[128,0]"},
		{strings.Replace(operand, "#mma", fmt.Sprintf(narrow, "4, 64"), 1), 32, 256, "[0,1],[0,2],[0,64],[0,128],[4,0],[16,0]", "[1,0],[2,0],[0,4],[0,8],[0,16],[0,32]", "[0,0],[8,0]"},
		{fmt.Sprintf(fma, 0), 64, 16, "[0,1],[0,2],[0,4],[0,8],[1,0],[32,0]", "[0,0],[0,0],[0,0],[2,0],[4,0],[8,0]", "[0,0],[16,0]"},
		{fmt.Sprintf(fma, 1), 16, 128, "[0,1],[0,2],[1,0],[2,0],[4,0],[8,0],[0,64]", "[0,4],[0,8],[0,16],[0,0],[0,0],[0,0]", "[0,32],[0,0]"},
		{"#ttg.slice<{dim = 1, parent = #blocked}>", 1, 64, "[32]", "[0],[0],[0],[1],[2],[4]", "[8],[16]"},
	} {
		tile := tritonlayout.Tile{Rows: test.rows, Cols: test.cols, ElementBytes: 2}
		want := must(tritonlayout.ParseRegisters(fmt.Sprintf("#ttg.linear<{register = [%s], lane = [%s], warp = [%s]}>", test.register, test.lane, test.warp), nil, tile))
		if got, err := tritonlayout.ParseRegisters(test.layout, definitions, tile); err != nil || !reflect.DeepEqual(got.Bases(), want.Bases()) {
			t.Errorf("%s: got %v, %v, want %v", test.layout, got, err, want)
		}
	}
}

func TestSharedLayoutsPlaceElements(t *testing.T) {
	xor := func(row, col int) int { return row*64 + (col ^ row/2%8*8) }
	pad := func(row, col int) int { return row*72 + col }
	for text, want := range map[string]func(row, col int) int{
		swizzled: xor,
		"SwizzledSharedLayout(vec=8, per_phase=2, max_phase=8, order=[1, 0])": xor,
		"gl.SwizzledSharedLayout(8, 2, 8, [1, 0])":                            xor,
		"Swizzle<3,3,4>":           xor,
		"cute::Swizzle<3, 3, 4>{}": xor,
		"Sw<3,3,4>":                xor,
		"Swizzle<0,4,3>":           func(row, col int) int { return row*64 + col },
		"Swizzle<2,1,-5>":          func(row, col int) int { return (row^col/2%4)*64 + col },
		padded:                     pad,
		"PaddedSharedLayout.with_identity_for([[64, 8]], [64, 64], [1, 0])":       pad,
		"#ttg.padded_shared<[64:+8, 256:+16] {order = [0, 1], shape = [64, 64]}>": func(row, col int) int { return col*72 + col/4*16 + row },
	} {
		shared, err := tritonlayout.ParseShared(text, nil, tile)
		for element := 0; err == nil && element < 64*64; element++ {
			if got := shared.Address(element); got != 2*want(element/64, element%64) {
				err = fmt.Errorf("element %d is at %d", element, got)
			}
		}
		if err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestARefusalNamesThePart(t *testing.T) {
	replace := func(layout, from, to string) string { return strings.Replace(layout, from, to, 1) }
	check := func(text, want string, err error) {
		t.Helper()
		if refusal := (*diag.Error)(nil); !errors.As(err, &refusal) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s: got %v, want %q", text, err, want)
		}
	}
	for text, want := range map[string]string{
		"#ttg.nvidia_mma<{versionMajor = 2, warpsPerCTA = [2, 2]}>": `"#ttg.nvidia_mma" is not a supported register layout`,
		swizzled:  `"#ttg.swizzled_shared" is not a supported register layout`,
		"#absent": `"#absent" is not defined`,
		"#loop":   "refers to itself",
		"#loc":    "want a layout",
		"7":       "want a layout",
		replace(operand, "#mma", "#ttg.nvidia_mma<{versionMajor = 2}>"): `the parent "#ttg.nvidia_mma"`,
		replace(operand, "#mma", "3"):                                   "parent must be a layout",
		replace(operand, "opIdx = 0", "opIdx = 2"):                      "opIdx must be one of [0 1]",
		replace(operand, ", kWidth = 4", ""):                            "kWidth is missing",
		replace(mfma, "version = 3", "version = 9"):                     "version must be one of",
		replace(mfma, "16, 16, 16", "8, 8, 16"):                         "instrShape must begin with",
		replace(mfma, "[2, 2]", "[1, 2, 2]"):                            "3 dimensions",
		replace(blocked, "[1, 8]", "[1, 6]"):                            "sizePerThread must be a power of two",
		replace(blocked, "[1, 0]", "[1, 1]"):                            "order must list each",
		replace(blocked, "[4, 1]", "[32, 1]"):                           "1024 work-items",
		replace(blocked, "[4, 1]", "[4]"):                               "warpsPerCTA must be a list of 2",
		replace(blocked, "[4, 1]", "[99999999999999999999, 1]"):         "99999",
		with(blocked, "CGALayout = [[1, 0]]"):                           "CGALayout divides the tile",
		with(blocked, "CTASplitNum = [2, 1]"):                           "CTASplitNum divides the tile",
		with(blocked, "colour = 1"):                                     `the field "colour"`,
		with(blocked, "order = [0, 1]"):                                 `"order" twice`,
		"#ttg.amd_wmma<{version = 2, ctaLayout = {warp = [[0, 1]]}}>":   `the field "ctaLayout"`,
		"#ttg.linear<{register = [[0, 32]], lane = [], warp = []}>":     "do not reach every element",
		"#ttg.slice<{dim = 0, parent = #blocked}>":                      "rows or cols must be 1",
		blocked[:60]:              "the layout ends",
		blocked + ">":             "the end of the layout",
		strings.Repeat("[", 100):  "nested",
		strings.Repeat(" ", 5000): "may have 4096",
	} {
		_, err := tritonlayout.ParseRegisters(text, definitions, tile)
		check(text, want, err)
	}
	for text, want := range map[string]string{
		"#ttg.nvmma_shared<{swizzlingByteWidth = 128}>": `"#ttg.nvmma_shared" is not a supported shared layout`,
		"#blocked":                                        `"#ttg.blocked" is not a supported shared layout`,
		replace(swizzled, "vec = 8", "vec = 0"):           "vec must be a power of two",
		replace(padded, "+8", "+6"):                       "pad must be a power of two",
		replace(padded, "[64:+8]", ""):                    "a list of 1 to 8 pads",
		replace(padded, "[64, 64]", "[64, 32]"):           "its shape is not the tile's",
		"#ttg.shared_linear<{offset = [[0, 1], [0, 1]]}>": "offset must have 12 bases",
		"Swizzle<3,3>":                                    "a list of 3 numbers",
		"Swizzle<3,3,2>":                                  "|S| must be at least B",
	} {
		_, err := tritonlayout.ParseShared(text, definitions, tile)
		check(text, want, err)
	}
	_, err := tritonlayout.ParseShared(swizzled, nil, tritonlayout.Tile{Rows: 96, Cols: 64, ElementBytes: 2})
	check(swizzled, "powers of two", err)
	_, err = tritonlayout.ParseDefinitions("#a = " + blocked + "\n#a = " + mfma)
	check("two definitions", `"#a" is defined twice`, err)

	doubling := "#a0 = 1\n"
	for i := range 7 {
		doubling += fmt.Sprintf("#a%d = [%s]\n", i+1, strings.Repeat(fmt.Sprintf("#a%d,", i), 100))
	}
	_, err = tritonlayout.ParseRegisters("#a7", must(tritonlayout.ParseDefinitions(doubling)), tile)
	check("aliases that multiply", "more than 4096 bytes", err)
}

func FuzzLayouts(f *testing.F) {
	for _, registers := range []string{blocked, operand, mfma, "#ttg.slice<{dim = 0, parent = #mma}>", "#ttg.linear<{register = [[0, 1]], lane = [[1, 0]], warp = []}>"} {
		for _, shared := range []string{swizzled, padded, "Swizzle<3,3,3>", "SharedLinearLayout([[0, 1], [1, 1]])"} {
			f.Add(registers, shared, uint8(6), uint8(6))
			f.Add(registers, shared, uint8(0), uint8(2))
		}
	}
	f.Fuzz(func(t *testing.T, registers, shared string, rowBits, colBits uint8) {
		tile := tritonlayout.Tile{Rows: 1 << (rowBits % 7), Cols: 1 << (colBits % 7), ElementBytes: 1 << (rowBits / 7 % 5)}
		r, registersErr := tritonlayout.ParseRegisters(registers, definitions, tile)
		s, sharedErr := tritonlayout.ParseShared(shared, definitions, tile)
		if registersErr != nil || sharedErr != nil || r.WaveSize() != 64 {
			return
		}
		transfer := tritonlayout.Lower(target.Of(target.GFX950), ldsmodel.Read, r, s, tritonlayout.MaxVectorBytes)
		if cost, _ := transfer.Cost(); cost.Cycles < transfer.LeastCycles() {
			t.Errorf("it takes %d cycles, and the least is %d", cost.Cycles, transfer.LeastCycles())
		}
	})
}
