package ldsperf

import (
	"fmt"
	"strings"
	"testing"
)

func TestCompareGoesByTheSameWork(t *testing.T) {
	const (
		mfma = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[0:15]\n"
		fma  = "v_fma_f32 v1, v2, v3, v1\n"
		wait = "global_load_dword v9, v0, s[0:1]\ns_waitcnt vmcnt(0)\n"
	)
	variant := func(name, body string, workItems int) Variant {
		code := wait + "top:\n" + body + "s_sub_u32 s20, s20, 1\ns_cbranch_scc0 top\ns_endpgm"
		return Variant{Name: name, Kernel: &auditKernels(t, AuditRequest{Assembly: code, Arch: "gfx942", Workgroup: Shape{workItems}})[0]}
	}
	describe := func(variants ...Variant) string {
		c := Compare(variants)
		text := string(c.Work)
		for _, v := range c.Variants {
			text += fmt.Sprintf("; %d %s %.1f %v", v.Rank, v.Name, v.RelativeTime, v.TooCloseToCall)
		}
		return text
	}
	got := describe(
		variant("waits", strings.Repeat(mfma, 16)+wait, 256), variant("narrow", strings.Repeat(mfma, 2), 64),
		variant("unrolled", strings.Repeat(mfma, 64), 256), variant("short", strings.Repeat(mfma, 2), 256),
	)
	if want := "matrix_flops; 1 unrolled 1.0 [short]; 1 short 1.0 [unrolled]; 3 waits 2.0 []; 4 narrow 4.0 []"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	got = describe(variant("short", fma, 256), variant("unrolled", strings.Repeat(fma, 7), 256))
	if want := "flops; 1 unrolled 1.0 []; 2 short 4.0 []"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
