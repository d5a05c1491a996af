package check

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"text/template"

	"ldsperf/internal/diag"
	"ldsperf/internal/testenv/compiled"
)

// auditHIP compiles kernels, and looks for races, overruns and missing waits in each.
func auditHIP(t *testing.T, source, gpu, level string) []*Result {
	report, err := Run(t.Context(), compiled.HIP(t, gpu, source, level, "-"), Options{}, []*Analyzer{Races, Bounds, Waits})
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Kernels) == 0 {
		t.Fatal("there are no kernels")
	}
	return report.Kernels
}

func TestOrdinaryKernelsHaveNoError(t *testing.T) {
	source, err := os.ReadFile("testdata/ordinary.hip")
	if err != nil {
		t.Fatal(err)
	}
	for gpu, level := range map[string]string{"gfx90a": "-O1", "gfx950": "-O3", "gfx1030": "-O2", "gfx1201": "-O3"} {
		for _, k := range auditHIP(t, string(source), gpu, level) {
			for _, f := range k.Findings {
				if f.Severity == diag.SeverityError {
					t.Errorf("%s on %s: line %d: %s", k.Kernel.Name, gpu, f.Line, f.Message)
				}
			}
		}
	}
}

func TestHowMuchOfAWalkIsKnown(t *testing.T) {
	// The loop reads 16 bytes a trip from the array at 0. Each work-item then writes its own word of the next one.
	kernel := func(count, first, next string, bytes int) string {
		return fmt.Sprintf("k:|%s|s_mov_b32 s6, 0|v_mov_b32 v1, %s|top:|ds_read_b128 v[4:7], v1|s_waitcnt lgkmcnt(0)|v_add_f32 v8, v4, v7|"+
			"v_add_u32 v1, 16, v1|s_add_u32 s6, s6, 4|s_cmp_lt_u32 s6, s5|s_cbranch_scc1 top|v_lshlrev_b32 v2, 2, v0|%s|s_endpgm|"+
			".amdhsa_kernel k|.amdhsa_group_segment_fixed_size %d|.end_amdhsa_kernel", count, first, next, bytes)
	}
	const unknown, unrolled = "s_mov_b32 s5, s20", "s_and_b32 s5, s20, -4"
	for _, c := range []struct{ name, code, want string }{
		{"an overrun in the second trip", kernel(unknown, "0", "", 16), "error out_of_bounds"},
		{"in the third", kernel(unknown, "0", "", 32), "warning out_of_bounds"},
		{"in the third of a known count", kernel("s_mov_b32 s5, 12", "0", "", 32), "error out_of_bounds"},
		{"in the third, inside a loop that repeats the walk", strings.Replace(kernel("s_mov_b32 s7, 0|outer:|"+unknown, "0", "NEXT", 32),
			"NEXT", "s_add_u32 s7, s7, 1|s_cmp_lt_u32 s7, 2|s_cbranch_scc1 outer", 1), "warning out_of_bounds"},
		{"in the second iteration of an unrolled trip", kernel(unrolled, "0", "", 4), "warning out_of_bounds"},
		{"the same with a mask in a register", kernel("s_mov_b32 s9, -4|s_and_b32 s5, s20, s9", "0", "", 4), "warning out_of_bounds"},
		{"in its first", kernel(unrolled, "16", "", 16), "error out_of_bounds"},
		{"a race in the first trip", kernel(unknown, "0", "ds_write_b32 v2, v8 offset:8", 1024), "error race"},
		{"in the third iteration of an unrolled one", kernel(unrolled, "0", "ds_write_b32 v2, v8 offset:8", 1024), "warning race"},
		{"in its first", kernel(unrolled, "0", "ds_write_b32 v2, v8", 1024), "error race"},
	} {
		if got := faultsIn(t, c.code, 128); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAnUnrolledTripThatRunsAgainWithAKnownCount(t *testing.T) {
	// The inner loop's first trip reads what the other wave writes, past its first element. Its count is unknown in the first round.
	kernel := func(rounds int) string {
		return "v_lshlrev_b32 v2, 2, v0|s_and_b32 s8, s20, -4|s_mov_b32 s7, 0|outer:|s_cmp_eq_u32 s7, 0|s_cselect_b32 s5, s8, 4|" +
			"s_mov_b32 s6, 0|v_mov_b32 v1, 0|top:|ds_read_b128 v[4:7], v1|s_waitcnt lgkmcnt(0)|v_add_f32 v8, v4, v7|" +
			"ds_write_b32 v2, v8 offset:8|s_waitcnt lgkmcnt(0)|s_barrier|v_add_u32 v1, 1024, v1|s_add_u32 s6, s6, 4|s_cmp_lt_u32 s6, s5|" +
			fmt.Sprintf("s_cbranch_scc1 top|s_add_u32 s7, s7, 1|s_cmp_lt_u32 s7, %d|s_cbranch_scc1 outer|s_endpgm", rounds)
	}
	for rounds, want := range map[int]string{1: "warning race", 2: "error race"} {
		if got := faultsIn(t, kernel(rounds), 128); got != want {
			t.Errorf("%d rounds: got %q, want %q", rounds, got, want)
		}
	}
}

// walker is a HIP kernel that sums n rows of an array, where n is an argument that the launch keeps within it.
type walker struct {
	Name, Element, Counter, Pragma string
	Rows, Width                    int // A row has one element, which all read, or one for each work-item.
	// With a neighbour, a walk past the array's end would look like a race, and without one like an overrun.
	HasNeighbour, IsNested, MayBreak bool

	LacksBarrier bool
	FirstRow     int
}

var walkerSource = template.Must(template.New("").Parse(`
#define SYNC __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); __builtin_amdgcn_s_barrier(); __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
{{range .}}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(128, 128)))
void {{.Name}}({{.Element}} *out, const {{.Element}} *in, {{.Counter}} n, int rounds) {
	__attribute__((shared)) struct { {{.Element}} a[{{.Rows}} * {{.Width}}]{{if .HasNeighbour}}, b[128]{{end}}; } lds;
	int x = __builtin_amdgcn_workitem_id_x();
	for (int round = 0; round < {{if .IsNested}}rounds{{else}}1{{end}}; round++, in += 4096, out += 128) {
		{{if eq .Width 1}}if (x < {{.Rows}}) lds.a[x] = in[x];
		{{else}}for ({{.Counter}} i = 0; i < n; i++) lds.a[i*128 + x] = in[i*128 + x];{{end}}
		{{if .LacksBarrier}}asm volatile("" ::: "memory");{{else}}SYNC{{end}}
		{{.Element}} sum = 0;
		{{.Pragma}}
		for ({{.Counter}} i = 0; i < n; i++) {
			sum += lds.a[({{.FirstRow}} + i) * {{.Width}} + (127 - x) % {{.Width}}];
			{{if .MayBreak}}if (i == rounds) break;{{end}}
		}
		{{if .HasNeighbour}}lds.b[x] = sum; SYNC sum = lds.b[127 - x];{{end}}
		out[x] = sum;
		SYNC
	}
}
{{end}}`))

func TestALoopOfUnknownLengthThatWalksThroughASmallArray(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for _, gpu := range []string{"gfx90a", "gfx950", "gfx1100", "gfx1201"} {
		var walkers []walker
		wants := map[string]diag.Rule{}
		for number := range 30 {
			w := walker{
				Name: fmt.Sprint("k", number), Rows: 4 + random.IntN(8), Width: 1 + 127*random.IntN(2),
				Element: pick("float", "double", "int"), Counter: pick("int", "unsigned", "unsigned short", "long"),
				Pragma:       pick("", "", "#pragma nounroll", "#pragma unroll 2", "#pragma unroll 4", "#pragma unroll 16"),
				HasNeighbour: random.IntN(2) == 0, IsNested: random.IntN(3) == 0, MayBreak: random.IntN(5) == 0,
			}
			switch number % 6 {
			case 0:
				w.LacksBarrier, wants[w.Name] = true, diag.Race
			case 1:
				w.FirstRow, w.HasNeighbour, wants[w.Name] = w.Rows+1, false, diag.OutOfBounds
			}
			walkers = append(walkers, w)
		}
		var source strings.Builder
		if err := walkerSource.Execute(&source, walkers); err != nil {
			t.Fatal(err)
		}
		planted, errors := 0, 0
		kernels := auditHIP(t, source.String(), gpu, "-O3")
		if len(kernels) != len(walkers) {
			t.Fatalf("%s: got %d kernels, want %d", gpu, len(kernels), len(walkers))
		}
		for i, k := range kernels {
			want, gravest := wants[walkers[i].Name], diag.SeverityNote
			for _, f := range k.Findings {
				if f.Rule == want {
					gravest = max(gravest, f.Severity)
				} else if f.Severity == diag.SeverityError {
					t.Errorf("%s, %+v: line %d: %s", gpu, walkers[i], f.Line, f.Message)
				}
			}
			if want != "" && gravest == diag.SeverityNote {
				t.Errorf("%s, %+v: no %s", gpu, walkers[i], want)
			}
			if want != "" {
				planted++
			}
			if gravest == diag.SeverityError {
				errors++
			}
		}
		// A fault is only a warning where the compiler has put its loop under a mask that depends on n.
		if errors*10 < planted*9 {
			t.Errorf("%s: %d of %d faults are errors", gpu, errors, planted)
		}
	}
}
