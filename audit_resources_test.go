package ldsperf

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

func auditKernels(t *testing.T, request AuditRequest) []Kernel {
	t.Helper()
	reply, err := Audit(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return reply.Kernels
}

// occupancyKernels use many amounts of registers and LDS. Their LDS is a multiple of every target's granule, which clang ignores.
func occupancyKernels() string {
	var source strings.Builder
	for i, vgprs := range []int{2, 25, 41, 49, 65, 73, 85, 97, 121, 129, 169, 193, 250} {
		for j, size := range []int{64, 192, 256, 1024} {
			if size == 1024 && vgprs > 64 {
				continue
			}
			attribute := fmt.Sprintf("reqd_work_group_size(%d, 1, 1)", size)
			if (i+j)%5 == 0 {
				attribute = fmt.Sprintf("amdgpu_flat_work_group_size(1, %d)", size)
			}
			fmt.Fprintf(&source, "kernel __attribute__((%s)) void k%d_%d() {\n", attribute, vgprs, size)
			if bytes := 10240 * ((i + 2*j) % 4); bytes > 0 {
				fmt.Fprintf(&source, "local char tile[%d]; __asm volatile(\"\" :: \"s\"(tile));\n", bytes)
			}
			fmt.Fprintf(&source, "__asm volatile(\"\" ::: \"v%d\", \"s%d\");\n}\n", vgprs-1, []int{10, 78, 90, 99}[(i+j)%4])
		}
	}
	return source.String()
}

func TestOccupancyIsClangs(t *testing.T) {
	check := func(gpu target.Target, flags ...string) {
		text := testenv.Run(t, occupancyKernels(), "clang-22", append(flags, "-xcl", "-target", "amdgcn-amd-amdhsa", "-mcpu="+gpu.String(),
			"-mllvm", "-amdgpu-internalize-symbols", "-nogpulib", "-O1", "-S", "-o", "-", "-")...)
		stated := regexp.MustCompile(`; Occupancy: (\d+)`).FindAllStringSubmatch(text, -1)
		kernels := auditKernels(t, AuditRequest{Assembly: text})
		if len(kernels) != len(stated) {
			t.Fatalf("%s: %d kernels, and %d figures", gpu, len(kernels), len(stated))
		}
		for i, k := range kernels {
			if got := fmt.Sprint(k.Resources.WavesPerSIMD); got != stated[i][1] {
				resources, _ := json.Marshal(k.Resources)
				t.Errorf("%s %v %s: clang says %s waves; got %s", gpu, flags, k.Name, stated[i][1], resources)
			}
		}
	}
	for _, gpu := range target.All() {
		check(gpu)
	}
	for _, id := range []target.ID{target.GFX1012, target.GFX1030, target.GFX1100, target.GFX1201} {
		check(target.Of(id), "-mwavefrontsize64")
		check(target.Of(id), "-mcumode")
	}
}

func describedKernel(fields, code string) string {
	return "k:\n" + code + "\ns_endpgm\n.amdhsa_kernel k\n.amdhsa_" + strings.ReplaceAll(fields, ", ", "\n.amdhsa_") + "\n.end_amdhsa_kernel\n"
}

func TestWhatLimitsOccupancy(t *testing.T) {
	for _, c := range []struct {
		arch, fields string
		workItems    int
		want         string
	}{
		{"gfx942", "next_free_vgpr 130", 256, `{"waves_per_simd": 3, "workgroups_per_cu": 3, "limited_by": "vgprs", "give_up": {"vgprs": 2}}`},
		{"gfx942", "next_free_vgpr 8, group_segment_fixed_size 33000", 256, `{"workgroups_per_cu": 1, "limited_by": "lds", "give_up": {"lds_bytes": 232}}`},
		{"gfx942", "next_free_vgpr 200, group_segment_fixed_size 32768", 256, `{"workgroups_per_cu": 2, "give_up": {"vgprs": 32, "lds_bytes": 11264}}`},
		{"gfx950", "next_free_vgpr 8, group_segment_fixed_size 32768", 256, `{"waves_per_simd": 4, "limited_by": "lds", "give_up": {"lds_bytes": 768}}`},
		{"gfx942", "next_free_vgpr 8, next_free_sgpr 96", 256, `{"sgprs": 102, "waves_per_simd": 7, "limited_by": "sgprs", "give_up": {"sgprs": 2}}`},
		{"gfx942", "next_free_vgpr 8", 256, `{"waves_per_simd": 8, "workgroups_per_cu": 8, "limited_by": "waves"}`},
		{"gfx908", "next_free_vgpr 8", 128, `{"workgroups_per_cu": 16, "limited_by": "workgroups"}`},
		{"gfx942", "next_free_vgpr 200", 1024, `{"workgroups_per_cu": 0, "limited_by": "vgprs", "give_up": {"vgprs": 72}}`},
	} {
		k := auditKernels(t, AuditRequest{Assembly: describedKernel(c.fields, ""), Arch: c.arch, Workgroup: Shape{c.workItems}})[0]
		got, _ := json.Marshal(k.Resources)
		if err := testenv.HoldsJSON(string(got), c.want); err != nil {
			t.Errorf("%s: %v", c.fields, err)
		}
	}
}

func TestOptionsChangeOccupancy(t *testing.T) {
	request := AuditRequest{Assembly: describedKernel("next_free_vgpr 8", ""), Arch: "gfx942", Workgroup: Shape{256}, DynamicLDSBytes: new(20_000)}
	if r := auditKernels(t, request)[0].Resources; *r.LDSBytes != 20_000 || *r.WorkgroupsPerCU != 3 {
		t.Errorf("got %+v", r)
	}
	request.WorkgroupsPerCU = new(2)
	if k := auditKernels(t, request)[0]; *k.Resources.WorkgroupsPerCU != 2 || k.Prediction.WorkgroupsPerCU != 2 {
		t.Errorf("got %+v", k.Resources)
	}
	request.WorkgroupsPerCU = new(9)
	if _, err := Audit(t.Context(), request); err == nil || !strings.Contains(err.Error(), "at most 8 workgroups") {
		t.Errorf("got %v", err)
	}
	if k := auditKernels(t, AuditRequest{Assembly: "s_nop 0", Arch: "gfx942"})[0]; k.Resources != (Resources{}) || k.Prediction.WorkgroupsPerCU != 1 {
		t.Errorf("a fragment has %+v", k.Resources)
	}
}

func spillOf(k Kernel) *Finding {
	for i, f := range k.Findings {
		if f.Rule == RuleSpill {
			return &k.Findings[i]
		}
	}
	return nil
}

func TestASpillCostsMoreInALoop(t *testing.T) {
	const (
		reload   = "scratch_load_dword v1, off, off\ns_waitcnt vmcnt(0)\n"
		loop     = "top:\n%sv_nop\ns_sub_u32 s20, s20, 1\ns_cbranch_scc0 top"
		metadata = ".amdgpu_metadata\namdhsa.kernels:\n  - .name: k\n    .vgpr_spill_count: %d\n.end_amdgpu_metadata\n"
	)
	spill := func(code string, count int) *Finding {
		return spillOf(auditKernels(t, AuditRequest{Assembly: describedKernel("next_free_vgpr 512", code) + fmt.Sprintf(metadata, count), Arch: "gfx942"})[0])
	}
	outside, inside := spill(reload+fmt.Sprintf(loop, ""), 1), spill(fmt.Sprintf(loop, reload), 1)
	if outside.CostCycles < 400 || inside.CostCycles < 20*outside.CostCycles || len(outside.Related) != 0 || inside.Related[0].Line != 3 {
		t.Errorf("outside: %+v\ninside: %+v", outside, inside)
	}
	if f := spill(fmt.Sprintf(loop, reload), 0); f != nil {
		t.Errorf("a private array gives %+v", f)
	}
}

func TestTheRealKernelThatSpills(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "cases/real"), "*"))
	for _, path := range paths {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), ".vgpr_spill_count: 98") {
			k := auditKernels(t, AuditRequest{Assembly: string(text)})[0]
			if f := spillOf(k); *k.Resources.SpilledRegisters != 98 || f == nil || !strings.Contains(f.Message, "98 VGPRs") || f.CostCycles == 0 {
				t.Errorf("got %+v", f)
			}
			return
		}
	}
	t.Error("no file spills 98 registers")
}

func TestPreloadedArgumentsSkipThePreamble(t *testing.T) {
	for _, preamble := range []string{
		"s_load_dwordx2 s[2:3], s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_branch body\n.p2align 8\nbody:\n",
		"s_trap 2\n" + strings.Repeat("s_nop 0\n", 63),
		"s_trap 2\n.fill 63, 4, 0xbf800000\n",
	} {
		text := describedKernel("user_sgpr_kernarg_preload_length 2", preamble+"v_nop")
		if k := auditKernels(t, AuditRequest{Assembly: text, Arch: "gfx942"})[0]; k.TotalCycles != 8 || k.Prediction.Cycles != 8 {
			t.Errorf("%.30q: %d and %d cycles, want 8", preamble, k.TotalCycles, k.Prediction.Cycles)
		}
	}
}
