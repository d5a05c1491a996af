package check

import "testing"

func TestAKernelThatIsCutOffIsIncomplete(t *testing.T) {
	const kernel = ".globl k\n.type k,@function\nk:\nv_mov_b32 v1, 0\nv_mov_b32 v2, 0\n"
	for text, line := range map[string]int{kernel: 5, kernel + "s_endpgm": 0, kernel + "s_setpc_b64 s[30:31]": 0, "v_mov_b32 v1, 0": 0} {
		got := 0
		for _, f := range findingsIn(t, "gfx942", text, Coverage) {
			if f.Kind == "cut_off" {
				got = f.Line
			}
		}
		if got != line {
			t.Errorf("%q is cut off at line %d, want %d", text, got, line)
		}
	}
}
