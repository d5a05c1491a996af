package waitcount

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/target"
)

// Each program needs the wait before its last instruction: /schedule inserts it, and the audit asks for it with the kind given.
func TestRulesBeyondLoadedRegisters(t *testing.T) {
	const (
		load      = "global_load_b32 v1, v[8:9], off|"
		oldLoad   = "global_load_dword v1, v[8:9], off|"
		sample    = "image_sample v1, v[2:3], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D|"
		signal    = "s_barrier_signal_isfirst -1|"
		choose    = "s_cselect_b32 s0, 1, 0"
		expert    = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2|"
		address   = "v_mov_b32 v8, 0|"
		asyncLoad = "global_load_async_to_lds_b32 v0, v0, s[0:1]|"
		asyncSave = "global_store_async_from_lds_b32 v0, v0, s[0:1]|"
		tensor    = "tensor_load_to_lds s[0:3], s[4:11]|"
	)
	gfx1151, err := target.Parse("gfx1151")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name string
		gpu  target.ID
		code string
		want string
		kind Kind
	}{
		{"a load over a sample", target.GFX1100, sample + load, "s_waitcnt vmcnt(0)", Missing},
		{"a sample over a load", target.GFX1100, load + sample, "s_waitcnt vmcnt(0)", Missing},
		{"a sample over a sample", target.GFX1100, sample + sample, "", ""},
		{"samples that may become loads", gfx1151.ID, sample + sample, "s_waitcnt vmcnt(0)", Missing},
		{"a barrier's answer", target.GFX1201, signal + "s_barrier_wait 1|" + choose, "s_wait_kmcnt 0", Missing},
		{"after that barrier", target.GFX1201, signal + "s_barrier_wait -1|" + choose, "", ""},
		{"a barrier's state", target.GFX1201, "s_get_barrier_state s0, -1|s_mov_b32 s1, s0", "s_wait_kmcnt 0", Missing},
		{"messages in order", target.GFX1100, "s_sendmsg_rtn_b32 s0, 131|s_sendmsg_rtn_b32 s1, 131|s_mov_b32 s2, s0", "s_waitcnt lgkmcnt(1)", Missing},
		{"a GDS source", target.GFX908, "ds_read_b32 v0, v1 gds|v_mov_b32 v1, 0", "s_waitcnt expcnt(0)", Missing},
		{"exec after GDS", target.GFX908, "ds_write_b32 v0, v1 gds|s_mov_b64 exec, 0", "s_waitcnt expcnt(0)", Missing},
		{"a global barrier", target.GFX908, "ds_gws_barrier v0 gds|s_endpgm", "s_waitcnt lgkmcnt(0)", Missing},
		{"an old GPU's barrier", target.GFX908, oldLoad + "s_barrier", "s_waitcnt vmcnt(0)", Suspect},
		{"a later GPU's", target.GFX90A, oldLoad + "s_barrier", "", ""},
		{"an invalidation", target.GFX1030, oldLoad + "buffer_gl0_inv", "s_waitcnt vmcnt(0)", Suspect},
		{"a call's address", target.GFX942, "s_load_dwordx2 s[0:1], s[2:3], 0|s_swappc_b64 s[30:31], s[0:1]", "s_waitcnt lgkmcnt(0)", Missing},
		{"xcnt", target.GFX1250, load + address, "s_wait_xcnt 0", Missing},
		{"xcnt with its replay off", target.GFX1250, "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 24, 1), 1|" + load + address, "s_wait_xcnt 0", Suspect},
		{"xcnt that the load's wait implies", target.GFX1250, load + "v_mov_b32 v8, v1", "s_wait_loadcnt 0", Missing},
		{"a near result", target.GFX1201, expert + address + load, "s_wait_alu depctr_va_vdst(0)", Missing},
		{"a far result", target.GFX1201, expert + address + strings.Repeat("v_mov_b32 v3, 0|", 20) + load, "s_wait_alu depctr_va_vdst(14)", Suspect},
		{"a prefetch's address", target.GFX1250, expert + address + "global_prefetch_b8 v[8:9], off", "s_wait_alu depctr_va_vdst(0)", Suspect},
		{"a prefetch's source", target.GFX1250, "s_prefetch_inst s[0:1], 0, null, 1|s_mov_b32 s0, 0", "s_wait_xcnt 0", Suspect},
		{"the last result on gfx1250", target.GFX1250, expert + address + "next:|" + load, "s_wait_alu depctr_va_vdst(0)", Missing},
		{"an earlier one", target.GFX1250, expert + address + "s_mov_b32 s0, 0|" + load, "s_wait_alu depctr_va_vdst(0)", Suspect},
		{"a store's data", target.GFX1201, expert + "ds_store_b32 v0, v8|" + address, "s_wait_alu depctr_vm_vsrc(0)", Missing},
		{"the same on gfx1250", target.GFX1250, expert + "ds_store_b32 v0, v8|" + address, "s_wait_alu depctr_vm_vsrc(0)", Suspect},
		{"another pipeline", target.GFX1201, expert + address + "v_exp_f32 v3, v4|" + load, "s_wait_alu depctr_va_vdst(0)", Missing},
		{"the mode turned off", target.GFX1201, expert + strings.Replace(expert, "), 2", "), 0", 1) + address + load, "", ""},
		{"another bit of its register", target.GFX1250, "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 4, 1), 1|" + address + load, "", ""},
		{"a younger asynchronous store", target.GFX1250, asyncLoad + "s_wait_asynccnt 0|" + asyncSave + "ds_load_b32 v1, v0", "", ""},
		{"a write under that store", target.GFX1250, asyncSave + "ds_store_b32 v0, v0", "s_wait_asynccnt 0", Suspect},
		{"two kinds of copy", target.GFX1250, tensor + asyncLoad, "s_wait_tensorcnt 0", Suspect},
	} {
		code := program(strings.TrimSuffix(c.code, "|"))
		waits := place(t, c.gpu, target.Hardware, code)
		if got := strings.Join(waits[len(waits)-1].Need.Lines(c.gpu), "|"); got != c.want {
			t.Errorf("%s: inserts %q, want %q", c.name, got, c.want)
		}
		var got, want []string
		for _, f := range audit(t, c.gpu, code, AuditOptions{}) {
			got = append(got, fmt.Sprint(f.Index, f.Kind, f.Fix.Lines(c.gpu)))
		}
		if c.want != "" {
			want = []string{fmt.Sprint(len(waits)-1, c.kind, []string{c.want})}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: finds %q, want %q", c.name, got, want)
		}
	}
}

func TestOnlyACopyOfTheSameDirectionIsYounger(t *testing.T) {
	for _, c := range [][3]string{
		{"global_load_async_to_lds_b32 v0, v0, s[0:1]|", "global_store_async_from_lds_b32 v0, v0, s[0:1]|", "s_wait_asynccnt 1|"},
		{"tensor_load_to_lds s[0:3], s[4:11]|", "tensor_store_from_lds s[0:3], s[4:11]|", "s_wait_tensorcnt 1|"},
	} {
		load, store, wait := c[0], c[1], c[2]
		firstAndLast := AuditOptions{AreApart: func(copied, access int) bool { return copied != 0 || access != 3 }}
		for younger, want := range map[string]int{load: 0, store: 1} {
			if got := audit(t, target.GFX1250, program(load+younger+wait+"ds_load_b32 v1, v0"), firstAndLast); len(got) != want {
				t.Errorf("after %s got %v", younger, got)
			}
		}
	}
}

func TestTheCallingConvention(t *testing.T) {
	const entry, load, leave = "s_waitcnt 0|", "global_load_dword v0, v[0:1], off|", "s_setpc_b64 s[30:31]"
	for code, want := range map[string]Kind{
		entry + load + leave:                         Missing,
		entry + load + "s_waitcnt vmcnt(0)|" + leave: "",
		entry + load + "s_setpc_b64 s[4:5]":          "", // a tail call
		"v_mov_b32 v0, v1|" + leave:                  Suspect,
	} {
		var got Kind
		for _, f := range audit(t, target.GFX942, program(code), AuditOptions{Function: true}) {
			got += f.Kind
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

func TestAKernelStartsWithItsReplayOff(t *testing.T) {
	const code, turnOn = "global_load_b32 v1, v[8:9], off|v_mov_b32 v8, 0", "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1|"
	for code, want := range map[string]Kind{code: Suspect, turnOn + code: Missing} {
		if got := audit(t, target.GFX1250, program(code), AuditOptions{IsWholeKernel: true}); len(got) != 1 || got[0].Kind != want {
			t.Errorf("%s: got %v, want one that is %s", code, got, want)
		}
	}
}
