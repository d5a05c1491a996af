package ldsperf_test

import (
	"strings"
	"testing"

	"ldsperf"
)

// The settings are those that llc 22 relies on: it folds the banks into any immediate for MODE on gfx1250, but not on gfx1251.
func TestAWriteOfModeSetsTheBanks(t *testing.T) {
	const (
		mode     = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, "
		load     = "|ds_load_b32 v1, v0"
		readLow  = "|s_set_vgpr_msb 0|v_mov_b32 v2, v1"
		readHigh = "|s_set_vgpr_msb 1|v_mov_b32 v2, v1"
	)
	for name, c := range map[string]struct {
		arch, code string
		waits      bool
	}{
		"the loaded register":   {"gfx1250", mode + "0, 4), 0x1000" + load + readHigh, true},
		"another register":      {"gfx1250", mode + "0, 4), 0x1000" + load + readLow, false},
		"the prologue":          {"gfx1250", mode + "25, 1), 0x1001" + load + readLow, false},
		"a reset":               {"gfx1250", "s_set_vgpr_msb 0x40|" + mode + "0, 4), 0" + load + readLow, true},
		"the same line again":   {"gfx1250", mode + "0, 4), 0x1000|v_nop|s_set_vgpr_msb 0|" + mode + "0, 4), 0x1000" + load + readHigh, true},
		"the first source":      {"gfx1250", "s_set_vgpr_msb 0x40" + load + "|" + mode + "0, 4), 0x4000|v_mov_b32 v2, v1", true},
		"the second source":     {"gfx1250", "s_set_vgpr_msb 0x80" + load + "|" + mode + "0, 4), 0x20000|v_and_b32 v2, v3, v1", true},
		"the third source":      {"gfx1250", "s_set_vgpr_msb 0xc0" + load + "|" + mode + "0, 4), 0xc0000|v_or3_b32 v2, v3, v4, v1", true},
		"not MODE":              {"gfx1250", "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 4, 1), 0x1000" + load + readLow, true},
		"bits beyond the field": {"gfx1251", mode + "0, 4), 0x1000" + load + readLow, true},
		"no reset":              {"gfx1251", "s_set_vgpr_msb 0x40|" + mode + "0, 4), 0" + load + readHigh, true},
		"the banks' own field":  {"gfx1251", "s_set_vgpr_msb 1|" + mode + "12, 2), 1" + load + "|v_mov_b32 v2, v1", true},
	} {
		faults := faultsOf(t, ldsperf.AuditRequest{Arch: c.arch, Assembly: strings.ReplaceAll(c.code+"|s_endpgm", "|", "\n")})
		if missing := strings.Contains(strings.Join(faults, " "), "s_wait_dscnt"); missing != c.waits {
			t.Errorf("%s: the audit finds %q", name, faults)
		}
		reply, fault := roundRobin(t, c.arch, c.code)
		if fault != nil || strings.Contains(reply.Assembly, "s_wait_dscnt") != c.waits {
			t.Errorf("%s: %v\n%s", name, fault, reply.Assembly)
		}
	}
}

func TestAWriteOfModeLeavesOtherStreamsTheirBanks(t *testing.T) {
	const (
		high, reset = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), 0x1000", "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), 0"
		move, other = "v_mov_b32 v1, 0", "v_mov_b32 v2, 0"
	)
	lines := func(lines ...string) string { return strings.Join(lines, "|") }
	for name, c := range map[string]struct {
		streams []string
		want    string
	}{
		"a setting": {[]string{lines(high, move), other}, lines(high, "s_nop 0", "s_set_vgpr_msb 0x4000", other, "s_set_vgpr_msb 0x40", move)},
		"a reset": {[]string{lines("s_set_vgpr_msb 64", move, move), reset},
			lines("s_set_vgpr_msb 64", move, reset, "s_nop 0", "s_set_vgpr_msb 0x40", move)},
		"set after the label": {[]string{lines("top:", high, move, "s_cbranch_scc1 top")}, lines("top:", high, move, "s_set_vgpr_msb 0x4000", "s_cbranch_scc1 top")},
	} {
		reply, fault := roundRobin(t, "gfx1250", c.streams...)
		if got := strings.ReplaceAll(strings.TrimSpace(reply.Assembly), "\n", "|"); fault != nil || got != c.want {
			t.Errorf("%s: %v\ngot  %s\nwant %s", name, fault, got, c.want)
		}
	}
	for entries, want := range map[string]string{
		lines("top:", move, high, "s_cbranch_scc1 top"):             "banks_at_branch",
		"s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), unknown": "bad_syntax",
	} {
		if _, fault := roundRobin(t, "gfx1250", entries); fault == nil || fault.Code != want {
			t.Errorf("%s: got %v, want %s", entries, fault, want)
		}
	}
}
