package ldsperf

import (
	"strings"
	"testing"
)

func activityOf(t *testing.T, code string) (Kernel, *Activity) {
	t.Helper()
	reply, err := Audit(t.Context(), AuditRequest{Assembly: code, Arch: "gfx942", Workgroup: Shape{512}, Activity: true})
	if err != nil {
		t.Fatal(err)
	}
	k := reply.Kernels[0]
	for _, wave := range k.Activity.Waves {
		end := 0
		for i, span := range wave.Spans {
			if span.Cycles <= 0 || i > 0 && span.StartCycle != end || (span.Unit == "") == (span.Cause == "") {
				t.Fatalf("wave %d has %+v after cycle %d", wave.Wave, span, end)
			}
			end = span.StartCycle + span.Cycles
		}
		if end > k.Activity.Cycles || end == 0 {
			t.Errorf("wave %d ends at %d of %d", wave.Wave, end, k.Activity.Cycles)
		}
	}
	return k, k.Activity
}

func TestTwoWavesTakeTurnsAtTheMatrixUnit(t *testing.T) {
	const mfma = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[0:15]\n"
	k, activity := activityOf(t, "outer:\ninner:\n"+strings.Repeat(mfma, 4)+"s_barrier\ns_sub_u32 s4, s4, 1\ns_cbranch_scc0 inner\ns_endpgm")
	if want := 2 * k.Loops[0].CyclesPerIteration; activity.Loop != "inner" || activity.Cycles != want || len(activity.Waves) != 2 || activity.Waves[1].Wave != 4 {
		t.Fatalf("got %+v, want waves 0 and 4 for %d cycles", activity, want)
	}
	issued := map[int]bool{}
	for _, wave := range activity.Waves {
		for _, span := range wave.Spans {
			if span.Unit == "matrix" {
				issued[span.StartCycle] = true
			}
		}
	}
	if len(issued) != 2*2*4 {
		t.Errorf("the matrix instructions issue at %v", issued)
	}
}

func TestALongActivityIsCut(t *testing.T) {
	k, activity := activityOf(t, strings.Repeat("v_mov_b32 v1, 0\ns_mov_b32 s1, 0\n", 3000))
	if spans := len(activity.Waves[0].Spans) + len(activity.Waves[1].Spans); activity.Loop != "" || spans > 4000 || activity.Cycles >= k.Prediction.Cycles {
		t.Errorf("%d spans take %d of %d cycles", spans, activity.Cycles, k.Prediction.Cycles)
	}
}
