package ldsperf

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"ldsperf/internal/testenv"
)

func auditTrace(t *testing.T, text string) AuditReply {
	t.Helper()
	reply, err := Audit(t.Context(), AuditRequest{Assembly: text, Arch: "gfx950", Workgroup: Shape{256, 2}})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestBothFormatsOfARealTrace(t *testing.T) {
	var replies []AuditReply
	for _, name := range []string{"code.json", "stats_ui_output_agent_32617_dispatch_3.csv"} {
		text, err := os.ReadFile(filepath.Join(testenv.Shared(t, "cases/timing/trace"), name))
		if err != nil {
			t.Fatal(err)
		}
		reply := auditTrace(t, string(text))
		if untidy := auditTrace(t, "\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")+"\n\n"); !reflect.DeepEqual(untidy, reply) {
			t.Errorf("%s differs with CRLF and a byte-order mark", name)
		}
		k := reply.Kernels[0]
		if len(reply.Kernels) != 1 || k.Name != "gemm_prefetch" || k.Rows[0].MeasuredCycles != nil || reply.Calibration == nil {
			t.Fatalf("%s: %d kernels, the first %q; calibration %v", name, len(reply.Kernels), k.Name, reply.Calibration)
		}
		for _, row := range k.Rows {
			if row.MeasuredCycles != nil && row.PredictedCycles == nil {
				t.Errorf("%s: line %d ran, and is not predicted", name, row.Line)
			}
		}
		if last := k.Rows[len(k.Rows)-1]; *last.MeasuredCycles != 254.8 { // 4,076 cycles in 16 executions
			t.Errorf("%s: %s took %g cycles", name, last.Text, *last.MeasuredCycles)
		}
		replies = append(replies, reply)
	}
	if *replies[0].Calibration != *replies[1].Calibration || replies[0].Kernels[0].Prediction.Cycles != replies[1].Kernels[0].Prediction.Cycles {
		t.Errorf("the formats disagree: %v and %v", replies[0].Calibration, replies[1].Calibration)
	}
}

const traceHeader = "Codeobj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n"

func TestALoopInATrace(t *testing.T) {
	reply := auditTrace(t, traceHeader+`1,256,"s_mov_b32 s1, 0",8,32,0,0,
1,260,"global_load_dword v1, v0, s[2:3]",80,320,0,1280,
1,268,s_waitcnt vmcnt(0),80,96000,96000,0,
1,272,"s_cmp_lg_u32 s9, s10",80,320,0,0,
1,276,s_cbranch_scc1 65531,80,320,0,320,
1,280,"v_mov_b32 v2, v1",8,32,0,0,
1,284,s_endpgm,8,32,0,0,
`)
	loop := reply.Kernels[0].Loops[0]
	if loop.MeasuredCycles != 1232 || loop.Trips != 10 || loop.TripsAssumed || loop.FirstLine != 3 || loop.LastLine != 6 {
		t.Errorf("got %+v", loop)
	}
	c := reply.Calibration
	fitted := auditKernels(t, AuditRequest{
		Assembly: "top:\nglobal_load_dword v1, v0, s[2:3]\ns_waitcnt vmcnt(0)\ns_cmp_lg_u32 s9, s10\ns_cbranch_scc1 top", Arch: "gfx950", Workgroup: Shape{512},
		MemoryLatencyCycles: &c.MemoryLatencyCycles, MemoryBytesPerCycle: &c.MemoryBytesPerCycle,
	})[0].Loops[0]
	if math.Abs(float64(fitted.CyclesPerIteration)/1232-1) > 0.03 {
		t.Errorf("%+v gives %d cycles", c, fitted.CyclesPerIteration)
	}
}

func TestBadTraces(t *testing.T) {
	const row = `{"code": [["s_nop 0", 0, 0, "", 1, 256, 1, 4], %s]}`
	for text, line := range map[string]int{
		`{"code": null}`:  0,
		`{"code": [`:      0,
		traceHeader:       0,
		"CodeObj,Vaddr\n": 1,
		traceHeader + "1,256,s_nop 0,many,4,0,0,\n":                    2,
		traceHeader + "\n1,256,s_nop 0\n":                              3,
		traceHeader + "1,256,s_nop 0,-1,4,0,0,\n":                      2,
		traceHeader + "1,256,.rept 1000,1,4,0,0,\n":                    2,
		fmt.Sprintf(row, `["s_nop 0"]`):                                2,
		fmt.Sprintf(row, `["s_nop 0", 0, 0, "", 1, "260", 1, 4]`):      2,
		fmt.Sprintf(row, `["s_nop 0\nv_nop", 0, 0, "", 1, 260, 1, 4]`): 2,
	} {
		_, err := Audit(t.Context(), AuditRequest{Assembly: text, Arch: "gfx942"})
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Code != "bad_trace" || fault.Line != line {
			t.Errorf("%q: got %#v, want a fault on line %d", text, err, line)
		}
	}
}
