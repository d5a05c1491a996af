package ldsperf

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
	"ldsperf/internal/testenv/compiled"
)

var alignedLoop = regexp.MustCompile(`\.p2align\s+[56].*\n\.LBB`)

var linesAndLabels = regexp.MustCompile(`lines? \d+|\.LBB\w+|0x[0-9a-f]+|; there is no edit.*`)

// comparableFindings lists what an audit says, without the lines and labels that a binary does not have.
//
// A binary also has the nops that align a loop, which take a cycle. So stalls are compared only where the instructions are the same.
func comparableFindings(reply AuditReply, rowsOfText map[string]int) (lines []string) {
	for _, k := range reply.Kernels {
		lines = append(lines, fmt.Sprintf("%s %s %v %d %+v", k.Name, k.Arch, k.Workgroup, k.WaveSize, k.Summary))
		for _, f := range k.Findings {
			if f.Rule != RuleStall || rowsOfText[k.Name] == len(k.Rows) {
				lines = append(lines, fmt.Sprint(k.Name, " ", f.Rule, f.Severity, f.CostCycles, f.Source, linesAndLabels.ReplaceAllString(f.Message, ""), f.Fingerprint))
			}
		}
	}
	return append(lines, reply.UncalledFunctions...)
}

// checkBinaries compares the audit of some assembly with those of the object and the shared object that are built from it.
func checkBinaries(t *testing.T, assembly, gpu string, flags ...string) (kernels []Kernel) {
	t.Helper()
	ofText, err := Audit(t.Context(), AuditRequest{Assembly: assembly})
	if err != nil {
		t.Fatal(err)
	}
	object := binaries.Assemble(t, assembly, gpu, flags...)
	for name, binary := range map[string][]byte{"object": object, "shared object": binaries.Link(t, object)} {
		reply, err := Audit(t.Context(), AuditRequest{Binary: binary})
		if err != nil {
			t.Fatal(name, err)
		}
		rows := map[string]int{}
		for i, k := range ofText.Kernels[:min(len(ofText.Kernels), len(reply.Kernels))] {
			isPadded := len(reply.Kernels[i].Rows) > len(k.Rows) && alignedLoop.MatchString(assembly)
			rows[k.Name] = len(k.Rows)
			if isPadded {
				rows[k.Name] = -1
			}
		}
		if diff := cmp.Diff(comparableFindings(ofText, rows), comparableFindings(reply, rows)); diff != "" {
			t.Errorf("-text +%s:\n%.1500s", name, diff)
		}
		for _, k := range reply.Kernels {
			if slices.ContainsFunc(k.Rows, func(row KernelRow) bool { return row.CodeAddress == "" }) {
				t.Errorf("%s: an instruction of %s has no address", name, k.Name)
			}
		}
		kernels = reply.Kernels
	}
	return kernels
}

func TestBinariesOfVariedKernels(t *testing.T) {
	for name, flags := range map[string][]string{
		"gfx906": {"-g", "-gdwarf-4"}, "gfx90a": nil, "gfx950": {"-g", "-mllvm", "-amdgpu-kernarg-preload-count=8"},
		"gfx1030": {"-mwavefrontsize64"}, "gfx1100": {"-mcumode"}, "gfx1201": {"-g"}, "gfx1250": nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gpu, _ := target.Parse(name)
			var assemblerFlags []string
			if slices.Contains(flags, "-mwavefrontsize64") {
				gpu.WaveSize, assemblerFlags = 64, []string{"-mattr=+wavefrontsize64"}
			}
			if slices.Contains(flags, "-gdwarf-4") {
				assemblerFlags = []string{"-dwarf-version=4"}
			}
			checkBinaries(t, compiled.Assembly(t, gpu, flags...), name, assemblerFlags...)
		})
	}
}

func TestBinariesOfSharedCases(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "cases/compiled"), "*.gfx*.s"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			assembly, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			checkBinaries(t, string(assembly), strings.Split(filepath.Base(path), ".")[1])
		})
	}
}

const callsAndInlining = `#define DEVICE __attribute__((device))
DEVICE inline float column(float *tile, int i) { return tile[32 * i]; }
DEVICE inline float twice(float *tile, int i) { return 2 * column(tile, i); }
DEVICE __attribute__((noinline)) float called(float x) { return x * x + 1; }
DEVICE __attribute__((used)) float uncalled(float x) { return x + 3; }
namespace demo {
template <int N> __attribute__((global, amdgpu_flat_work_group_size(N, N))) void read(float *out) {
  __attribute__((shared)) float tile[32 * N];
  int i = __builtin_amdgcn_workitem_id_x();
  tile[i] = out[i];
  __builtin_amdgcn_s_barrier();
  out[i] = called(twice(tile, i));
}
template __attribute__((global)) void read<64>(float *);
}`

func TestCallsNamesAndInlining(t *testing.T) {
	for _, gpu := range []string{"gfx942", "gfx1201", "gfx1250"} {
		source := binaries.Write(t, t.TempDir(), "demo.hip", callsAndInlining)
		assembly := compiled.HIP(t, gpu, "", "-O3", "-g", source)
		kernels := checkBinaries(t, assembly, gpu)
		if len(kernels) != 2 || kernels[0].DemangledName != "void demo::read<64>(float*)" || kernels[1].ShortName(80) != "called" {
			t.Fatalf("%s: got %d kernels, the first being %q", gpu, len(kernels), kernels[0].DemangledName)
		}
		want := &Source{File: source, Line: 2, InlinedAt: []Caller{{File: source, Line: 3}, {File: source, Line: 12}}}
		if diff := cmp.Diff(want, kernels[0].LDS[1].Source); diff != "" {
			t.Errorf("%s: %s", gpu, diff)
		}
		for _, pattern := range []string{"read", "demo::read<64>", "*re?d*", kernels[0].Name} {
			if reply, err := Audit(t.Context(), AuditRequest{Assembly: assembly, Kernel: pattern}); err != nil || len(reply.Kernels) != 1 {
				t.Errorf("%s picks %d kernels: %v", pattern, len(reply.Kernels), err)
			}
		}
	}
}

// The address of LDS that another object defines is 0 in the file, until it is linked.
func TestARelocationIsNotAKnownValue(t *testing.T) {
	object := binaries.Assemble(t, "v_mov_b32 v1, tile@abs32@lo\nds_read_b32 v2, v1\ns_endpgm", "gfx942")
	reply, err := Audit(t.Context(), AuditRequest{Binary: object})
	if err != nil || reply.Kernels[0].LDS[0].Status != AddressUnknown {
		t.Errorf("got %+v, %v", reply.Kernels, err)
	}
}

func exampleKernel(t *testing.T) string { return testenv.Run(t, "", "cat", "examples/kernel.s") }

func TestEveryFormOfTextGivesTheSameAudit(t *testing.T) {
	assembly := exampleKernel(t)
	path := binaries.Write(t, t.TempDir(), "kernel.hsaco", binaries.Link(t, binaries.Assemble(t, assembly, "gfx942")))
	object := binaries.Write(t, t.TempDir(), "kernel.o", binaries.Assemble(t, assembly, "gfx942"))
	forms := map[string]string{"assembly": assembly}
	for _, flags := range []string{"-d", "-d -t", "-d -h", "-d -x", "-d -s", "-d -x -s -l -r"} {
		for _, file := range []string{path, object} {
			forms[flags+file] = testenv.Run(t, "", "llvm-objdump-22", append(strings.Fields(flags), file)...)
		}
	}
	forms["a relative path"] = strings.Replace(forms["-d -x"+path], path, "../lib.so#offset=4096", 1)
	words := "neighbour_sums:\n"
	for _, encoding := range regexp.MustCompile(`// \w{12}:((?: \w{8})+)`).FindAllStringSubmatch(forms["-d"+path], -1) {
		words += strings.ReplaceAll(encoding[1], " ", "\n.long 0x") + "\n"
	}
	forms["words"] = words
	var want string
	for _, name := range append([]string{"assembly"}, slices.Sorted(maps.Keys(forms))...) {
		reply, err := Audit(t.Context(), AuditRequest{Assembly: forms[name], Arch: "gfx942", Workgroup: Shape{64}})
		if err != nil || len(reply.Kernels) != 1 {
			t.Fatalf("%s: %d kernels, %v", name, len(reply.Kernels), err)
		}
		k := reply.Kernels[0]
		got := fmt.Sprint(k.Summary.ConflictCycles, k.Summary.MissingWaits, k.Summary.Complete, len(k.Rows), len(k.Loops), k.TotalCycles)
		if name == "assembly" {
			want = got
		} else if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	_, err := Audit(t.Context(), AuditRequest{Assembly: words, Arch: "gfx942", Objdump: "/no/such/program"})
	if err == nil || !strings.Contains(err.Error(), "data words") || !strings.Contains(err.Error(), "/no/such/program") {
		t.Errorf("with no disassembler: %v", err)
	}
}

func TestDisassemblyGivesSourceLinesAndNoPadding(t *testing.T) {
	object := binaries.Assemble(t, "k:\nv_nop\ns_endpgm\npadding:\ns_nop 0\ns_code_end\nnext:\ns_endpgm", "gfx1100", "-g", "-main-file-name=k.s")
	listing := testenv.Run(t, "", "llvm-objdump-22", "-d", "-l", binaries.Write(t, t.TempDir(), "k.o", object))
	reply, err := Audit(t.Context(), AuditRequest{Assembly: listing, Arch: "gfx1100"})
	if err != nil || len(reply.Kernels) != 2 || reply.Kernels[1].Name != "next" {
		t.Fatalf("%+v, %v", reply.Kernels, err)
	}
	if got := reply.Kernels[0].Rows[1]; got.Source == nil || got.Source.Line != 3 || got.CodeAddress != "0x4" {
		t.Errorf("got %+v in\n%s", got, listing)
	}
}

func TestATextWithSeveralTargets(t *testing.T) {
	one := exampleKernel(t)
	all := one + strings.ReplaceAll(one, "gfx942", "gfx803") + strings.ReplaceAll(one, "gfx942", "gfx950")
	lines := strings.Count(one, "\n")
	for arch, want := range map[string]string{
		"": fmt.Sprint("gfx942:25 gfx950:", 25+2*lines, " unsupported_target"), "MI355X": fmt.Sprint("gfx950:", 25+2*lines),
	} {
		reply, err := Audit(t.Context(), AuditRequest{Assembly: all, Arch: arch})
		var got []string
		for _, k := range reply.Kernels {
			got = append(got, fmt.Sprint(k.Arch, ":", k.Waits[0].Line))
		}
		for _, warning := range reply.Warnings {
			got = append(got, warning.Code)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("arch %q: got %s, %v; want %s", arch, got, err, want)
		}
	}
}

func TestGuessesAndContradictionsAreFindings(t *testing.T) {
	const kernel = `.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
k:
  s_load_b32 s2, s[0:1], 8
  s_waitcnt lgkmcnt(0)
  v_mul_lo_u32 v1, s2, v0
  ds_load_b32 v2, v1
  s_endpgm
.amdhsa_kernel k
  .amdhsa_wavefront_size32 1
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_vgpr_workitem_id 0
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
- .name: k
  .max_flat_workgroup_size: 1024
  .args:
  - {.offset: 0, .size: 8, .value_kind: global_buffer}
  - {.name: pitch, .offset: 8, .size: 4, .value_kind: by_value}
.end_amdgpu_metadata`
	given := Kernargs{8: 4}
	for _, c := range []struct {
		request  AuditRequest
		old, new string
		want     string
	}{
		{request: AuditRequest{Kernargs: given}},
		{request: AuditRequest{KernargsByName: NamedKernargs{"pitch": 4}}},
		{AuditRequest{Kernargs: given}, "workitem_id 0", "workitem_id 1", "workgroup_assumed"},
		{AuditRequest{Kernargs: given}, ".max_flat", ".other", "workgroup_assumed"},
		{AuditRequest{Kernargs: given, Workgroup: Shape{512}}, "1024", "256", "workgroup_overridden"},
		{request: AuditRequest{Kernargs: given, Arch: "gfx1101"}, want: "arch_overridden"},
		{request: AuditRequest{Kernargs: given, WaveSize: 64}, want: "wave_size_overridden"},
		{request: AuditRequest{Kernargs: Kernargs{8: 4, 16: 1}}, want: "unknown_argument"},
		{request: AuditRequest{Kernargs: given, KernargsByName: NamedKernargs{"stride": 4}}, want: "unknown_argument"},
		{request: AuditRequest{Kernargs: Kernargs{8: 1 << 32}}, want: "bad_argument unknown_address"},
	} {
		c.request.Assembly = strings.Replace(kernel, c.old, c.new, 1)
		reply, err := Audit(t.Context(), c.request)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range reply.Kernels[0].Findings {
			if f.Rule == RuleIncomplete && f.Severity == SeverityWarning {
				got = append(got, f.Code)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %v, want %q", got, c.want)
		}
	}
}
