package asmfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/work"
)

var on942 = Options{GPU: new(target.Of(target.GFX942))}

func mustRead(t *testing.T, text string, options Options) *File {
	t.Helper()
	file, err := Read(t.Context(), text, options)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// meaning is all that later passes see of a file's instructions.
func meaning(file *File) (lines []string) {
	for _, k := range file.Kernels {
		for _, in := range k.Code {
			if in.Kind != asm.Operation {
				continue
			}
			line := fmt.Sprint(in.Writes, in.Reads, in.Is)
			for counter, count := range in.Wait {
				if 0 < count && int(count) <= asm.Counter(counter).Maximum(file.GPU) { // llvm-mc prints the maxima as it likes
					line += fmt.Sprint(" ", counter, count)
				}
			}
			for _, operand := range in.Operands {
				if operand.Kind == asm.Integer && in.Name == "s_mov_b32" {
					line += fmt.Sprint(" ", uint32(operand.Value))
				}
			}
			for _, m := range in.Modifiers {
				if strings.HasPrefix(m.Name, "offset") && m.Value != 0 {
					line += fmt.Sprint(" ", m.Name, m.Value)
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func checkAgainstLLVM(t *testing.T, text string, options Options, flags ...string) {
	t.Helper()
	file := mustRead(t, text, options)
	expanded := testenv.Run(t, text, "llvm-mc-22", append(flags, "-triple=amdgcn-amd-amdhsa", "-mcpu="+file.GPU.String())...)
	got, want := meaning(file), meaning(mustRead(t, expanded, options))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("instruction %d: got %s, want %s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d instructions, want %d", len(got), len(want))
	}
}

const handWritten = `
.set base, 4
step = base * 2
.equ later_sum, later + 1
.macro load dst:req, address=v0 offset=0
  ds_read_b32 v[\dst], \address offset:\offset
.endm
.macro put value
  s_mov_b32 s0, \value
.endmacro
.macro all first, rest:vararg
  put \first
  .ifnb \rest
    all \rest
  .endif
.endm
.macro countdown n
  .if \n == 0
    .exitm
  .endif
  put \n
  countdown (\n-1)
.endm
.macro maker name
  .macro \name\()_twice x
    put 2*\x
  .endm
skip\@: s_cbranch_scc1 skip\@
.endm
/* a comment
   s_mov_b32 s1, 1 */ load base
load base + 1 v2 step
load 3, offset=16
load 3,, 32
all 1, 2, 3
countdown 3
maker put
maker other
put_twice 21
.rept 3
  .set base, base + 1
  .rept 2
    load base, v1, \+
  .endr
.endr
.rept 0
  put 99
.endr
.irp reg, v1, v2 v3
  v_mov_b32 \reg, 0
.endr
.irpc digit, 57
  put \digit
.endr
.if base > 100
  .if undefined
  .else
    put 1
  .endif
.elseif base == 7
  put 2
.elseif 1
  put 3
.else
  put 4
.endif
here: there: put 5 ; two labels
.ifdef here
  put 6
.endif
.ifndef later
  put 7
.endif
.ifc a, a
  put 8
.endif
.ifle base - 7
  put .amdgcn.gfx_generation_number * 100 + .amdgcn.gfx_generation_minor * 10 + .amdgcn.gfx_generation_stepping
.endif
.purgem put
.set later, 40
s_mov_b32 s0, later_sum
S_WAITCNT vmcnt(base) & lgkmcnt(1), expcnt(0)
s_endpgm
.end
not read
`

func TestDirectivesAgainstLLVM(t *testing.T) {
	checkAgainstLLVM(t, handWritten, on942)
}

func TestRealFilesAgainstLLVM(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "cases/real"), "*.gfx*"))
	for _, path := range paths {
		if filepath.Ext(path) == ".txt" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, _ := os.ReadFile(path)
			var flags []string
			if strings.Contains(string(text), `:sramecc+"`) {
				flags = []string{"-mattr=+sramecc"}
			}
			checkAgainstLLVM(t, string(text), Options{}, flags...)
		})
	}
}

// outline shows each kernel's lines, with where its branches go.
func outline(t *testing.T, file *File) string {
	t.Helper()
	var parts []string
	for _, k := range file.Kernels {
		flow, err := ir.NewFlow(k.Code)
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, k.Name+":")
		for _, b := range flow.Blocks {
			for _, in := range k.Code[b.First:b.End] {
				if in.Kind == asm.Operation {
					parts = append(parts, fmt.Sprint(in.Line))
				}
			}
			if b.Taken != ir.Nowhere {
				parts[len(parts)-1] += fmt.Sprint(">", k.Code[flow.Blocks[b.Taken].First].Line)
			}
		}
	}
	return strings.Join(append(parts, file.Uncalled...), " ")
}

func TestOutlines(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a macro has its call's line, a repetition its own": {".macro m|s_nop 0|s_nop 1|.endm|m|.rept 2|s_nop 0|m|.endr", ": 5 5 7 8 8 7 8 8"},
		"old line ends":         {"s_nop 0\r\rs_nop 0\r\ns_nop 0", ": 1 3 4"},
		"LLVM's long branch":    {"s_getpc_b64 s[0:1]|.Lpost:|s_add_u32 s0, s0, (.Lfar-.Lpost)&4294967295|s_addc_u32 s1, s1, (.Lfar-.Lpost)>>32|s_setpc_b64 s[0:1]|.Lfar:|s_endpgm", ": 1 3 4 5>6 7"},
		"Tensile's long branch": {"far:|s_getpc_B64 s[60:61]|s_add_i32 s62, far, 0x4|s_add_u32 s60, s60, s62|s_addc_u32 s61, s61, 0|s_setpc_b64 s[60:61]", ": 2 3 4 5 6>1"},
		"padding and data":      {"s_nop 0|.fill 3, 4, 0xbf800000|s_endpgm|.long 1|s_code_end|.rodata|.long 2", ": 1 3"},
		"words among code":      {"v_nop|.long 1|.long 2|s_endpgm", ": 1 2 4"},
		"functions":             {".type f,@function|.type g,@function|.type k,@function|f:|s_setpc_b64 s[30:31]|g:|s_setpc_b64 s[30:31]|k:|s_add_u32 s0, s0, f@rel32@lo+4|s_endpgm", "k: 9 10 f: 5 g"},
		"preload guard":         {"k:|s_endpgm|.fill 63, 4, 0xbf800000|v_nop|s_endpgm|.amdhsa_kernel k|.amdhsa_user_sgpr_kernarg_preload_length 2|.end_amdhsa_kernel", "k: 4 5"},
		"a bundle":              {"s_endpgm|" + hostStart + "-x86_64|movq %rax, (%rsp)|" + hostEnd + "-x86_64", ": 1"},
	} {
		if got := outline(t, mustRead(t, strings.ReplaceAll(c.text, "|", "\n"), on942)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDisassemblyHasTheSameBranches(t *testing.T) {
	const code = `
first:
  s_cbranch_scc1 .Lout
inner:
other_name:
  v_mov_b32 v0, 0x12345
  s_cbranch_scc0 inner
  s_getpc_b64 s[0:1]
.Lpost:
  s_add_u32 s0, s0, .Lout-.Lpost
  s_addc_u32 s1, s1, 0
  s_setpc_b64 s[0:1]
unnamed:
  v_nop
.Lout:
  s_endpgm
second:
  s_endpgm
.rodata
.long 0x7e000280
`
	object := filepath.Join(t.TempDir(), "k.o")
	testenv.Run(t, code, "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", "-o", object)
	// -D also decodes data as if it were code.
	for _, sections := range [][]string{{"-d"}, {"-D", "-j", ".text", "-j", ".rodata"}} {
		file := mustRead(t, testenv.Run(t, "", "llvm-objdump-22", append(sections, object)...), on942)
		if got := outline(t, file); got != "first: 7>19 10 11>10 12 13 14 15>19 18 19 second: 22" {
			t.Error(sections, got)
		}
	}
}

func TestDeclarations(t *testing.T) {
	file := mustRead(t, `.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"
.file 1 "/src" "a.py"
.file 2 "b;.h"
narrow:
  .loc 1 7 3
  v_nop
  .loc 2 9
  v_nop
  .loc 2 0
  s_endpgm
wide:
  s_endpgm
.amdhsa_kernel wide
  .amdhsa_wavefront_size32 0
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
- .graph:
    nodes: [not, even: {yaml
  .symbol: 'narrow.kd'
  .args:
  - {.offset: 0x10, .size: 4, .value_kind: by_value}
  .reqd_workgroup_size: [8, 4, 2]
.end_amdgpu_metadata`, Options{})
	narrow, wide := file.Kernels[0], file.Kernels[1]
	got := fmt.Sprint(narrow.GPU.WaveSize, wide.GPU.WaveSize, narrow.Workgroup, narrow.Arguments, narrow.Positions[0].Source, narrow.Positions[1].Source, narrow.Positions[2].Source, file.Warnings)
	if want := "32 64 [8 4 2] [{ 16 4 by_value}] &{/src/a.py 7 []} &{b;.h 9 []} <nil> []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func doubling(levels int, leaf string) string {
	text := ".macro m0|" + leaf + "|.endm|"
	for i := range levels {
		text += fmt.Sprintf(".macro m%d|m%d|m%[2]d|.endm|", i+1, i)
	}
	return text + fmt.Sprint("m", levels)
}

func TestRefusals(t *testing.T) {
	var deferred string
	for i := range 60 {
		deferred += fmt.Sprintf("x%d = x%d + x%[2]d|", i, i+1)
	}
	for _, c := range []struct {
		text  string
		kind  diag.Kind
		line  int
		words string
	}{
		{"", diag.Invalid, 0, "no AMDGPU instructions"},
		{"hello world", diag.Invalid, 0, "no AMDGPU instructions"},
		{"\x7fELF\x02\x00", diag.Malformed, 0, "neither text nor"},
		{"k:|.long 0xbe800080|.long 0xbf810000", diag.Invalid, 2, "-mcpu=gfx942 -filetype=obj"},
		{".long 1, 2|s_endpgm", diag.Invalid, 1, "data words"},
		{"v_nop|v_mov_b32 v[0:999999], 0", diag.Invalid, 2, "out of range"},
		{"v_nop|/* open|v_nop", diag.Invalid, 2, "no */"},
		{"v_nop|.if 1|v_nop", diag.Invalid, 2, "no .endif"},
		{".if what|.endif", diag.Invalid, 1, "has no value"},
		{".if 1|.else|.else", diag.Invalid, 3, "no .if"},
		{"v_nop|.macro m|v_nop", diag.Invalid, 2, "no .endm"},
		{"v_nop|.endr", diag.Invalid, 2, "nothing to end"},
		{"v_nop|.exitm", diag.Invalid, 2, "outside any macro"},
		{".macro m a:req|.endm|m", diag.Invalid, 3, "needs a value"},
		{".macro m a|.endm|m 1, 2", diag.Invalid, 3, "one too many"},
		{".rept -1|.endr", diag.Invalid, 1, "negative"},
		{`.include "other.s"`, diag.Invalid, 1, "not supported"},
		{`.error "stop"`, diag.Invalid, 1, "stop"},
		{"v_nop|.amdhsa_kernel k", diag.Invalid, 2, "no .end_amdhsa_kernel"},
		{`.amdgcn_target "gfx90a"|v_nop|.amdgcn_target "gfx950"|v_nop`, diag.Invalid, 0, `it has "gfx90a", "gfx950"`},
		{"a = b|b = a|v_mov_b32 v0, a", diag.Invalid, 3, "defined by itself"},
		{".macro m|m|.endm|m", diag.TooLarge, 4, "calls itself"},
		{`.macro m x|m \x\x|.endm|m a`, diag.TooLarge, 4, "may expand"},
		{".rept 200001|v_nop|.endr", diag.TooLarge, 2, "200000 instructions"},
		{doubling(40, "v_nop"), diag.TooLarge, 164, "200000 instructions"},
		{doubling(40, ""), diag.TooLarge, 164, "may expand"},
		{".rept 1000000000000|.endr", diag.TooLarge, 1, "may expand"},
		{".rept 100000|.rept 100000|.endr|.endr", diag.TooLarge, 2, "may expand"},
		{".rept 300000|1:|.endr", diag.TooLarge, 2, "labels"},
		{deferred + "v_mov_b32 v0, x0", diag.TooLarge, 61, "may expand"},
		{strings.Repeat(".if 1|", 201), diag.TooLarge, 201, "may nest"},
	} {
		_, err := Read(t.Context(), strings.ReplaceAll(c.text, "|", "\n"), on942)
		if fault, ok := errors.AsType[*diag.Error](err); !ok || fault.Kind != c.kind || fault.Line != c.line || !strings.Contains(fault.Detail, c.words) {
			t.Errorf("%.60q: got %v, want %q on line %d", c.text, err, c.words, c.line)
		}
	}
}

// refusingMeter allows no work.
type refusingMeter struct{ err error }

func (m refusingMeter) Spend(int) error     { return m.err }
func (m refusingMeter) Reserve(int64) error { return m.err }

func TestTheMeterStopsTheReading(t *testing.T) {
	stop := errors.New("stop")
	if _, err := Read(work.WithMeter(t.Context(), refusingMeter{stop}), ".rept 5000\nv_nop\n.endr", on942); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

func TestLimitsAreInclusive(t *testing.T) {
	numbered := func(format string) func(int) string {
		return func(count int) string {
			var text strings.Builder
			for i := range count {
				fmt.Fprintf(&text, format, i)
			}
			return text.String() + "s_endpgm"
		}
	}
	for name, c := range map[string]struct {
		limit int
		file  func(count int) string
	}{
		"symbols":        {MaxSymbols, numbered("x%d = 1\n")},
		"labels":         {MaxSymbols, numbered("x%d:\n")},
		"macros":         {MaxSymbols, numbered(".macro m%d\n.endm\n")},
		"functions":      {MaxSymbols, numbered(".type f%d,@function\n")},
		"source files":   {MaxSymbols, numbered(".file %d \"a\"\n")},
		"descriptors":    {MaxKernels, numbered(".amdhsa_kernel k%d\n.end_amdhsa_kernel\n")},
		"kernels":        {MaxKernels, numbered(".type k%d,@function\nk%[1]d: s_endpgm\n")},
		"instructions":   {ir.MaxInstructions, func(n int) string { return strings.Repeat("v_nop\n", n) }},
		"lines":          {MaxExpandedLines, func(n int) string { return strings.Repeat(".x\n", n-1) + "s_endpgm" }},
		"repeated lines": {MaxExpandedLines, func(n int) string { return fmt.Sprintf(".rept %d\n.x\n.endr\ns_endpgm", n-4) }},
		"bytes":          {MaxExpandedBytes, func(n int) string { return ".x " + strings.Repeat("x", n-len(".x s_endpgm")) + "\ns_endpgm" }},
		"conditionals":   {asm.MaxNesting, func(n int) string { return strings.Repeat(".if 1\n", n) + "v_nop\n" + strings.Repeat(".endif\n", n) }},
		"repetitions":    {asm.MaxNesting, func(n int) string { return strings.Repeat(".rept 1\n", n) + "v_nop\n" + strings.Repeat(".endr\n", n) }},
	} {
		if _, err := Read(t.Context(), c.file(c.limit), on942); err != nil {
			t.Errorf("%s, at the limit: %v", name, err)
		}
		_, err := Read(t.Context(), c.file(c.limit+1), on942)
		if fault, ok := errors.AsType[*diag.Error](err); !ok || fault.Kind != diag.TooLarge {
			t.Errorf("%s, past the limit: got %v", name, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(handWritten)
	f.Add("0000 <k>:\n s_cbranch_scc1 65535 // 000000001714: BF82003A\n s_endpgm")
	f.Add("k:\n.loc 1 2\nv_nop\n.amdhsa_kernel k\n.end_amdhsa_kernel\n.amdgpu_metadata\namdhsa.kernels:\n- .name: k\n.end_amdgpu_metadata")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(t.Context(), text, on942)
		if _, isInputError := errors.AsType[*diag.Error](err); err != nil && !isInputError {
			t.Fatal(err)
		}
		if err == nil && slices.ContainsFunc(file.Kernels, func(k *ir.Kernel) bool { return len(k.Code) == 0 || len(k.Positions) != len(k.Code) }) {
			t.Error("a kernel has no code, or no positions for it")
		}
	})
}
