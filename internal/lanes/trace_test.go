package lanes

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/formula"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
	"ldsperf/internal/work"
)

func trace(t *testing.T, k *ir.Kernel, launch Launch) []*Site {
	t.Helper()
	flow, err := ir.NewFlow(k.Code)
	if err != nil {
		t.Fatal(err)
	}
	traced, err := new(Tracer).Trace(t.Context(), k, flow, launch)
	if err != nil {
		t.Fatal(err)
	}
	return traced.Sites
}

// read takes a fragment with "|" for its line ends.
func read(t *testing.T, gpu target.ID, code string) *ir.Kernel {
	t.Helper()
	file, err := asmfile.Read(t.Context(), strings.ReplaceAll(code, " | ", "\n"), asmfile.Options{GPU: new(target.Of(gpu))})
	if err != nil {
		t.Fatal(err)
	}
	return file.Kernels[0]
}

const (
	loadData   = "global_load_dword v9, v0, s[8:9] | "
	loadScalar = "s_load_dword s2, s[0:1], 16 | "
	diverge    = loadData + "v_cmp_eq_u32 vcc, 0, v9 | s_and_saveexec_b64 s[4:5], vcc | "
	descriptor = " | .amdhsa_kernel k | .amdhsa_user_sgpr_kernarg_segment_ptr 1 | %s | .end_amdhsa_kernel"
)

// Each fragment ends with its address in v1. A formula of -1 is an inactive lane.
func TestFragments(t *testing.T) {
	const cdna, rdna = target.GFX942, target.GFX1201
	for name, c := range map[string]struct {
		gpu    target.ID
		code   string
		status Status
		want   string // the formula, and words of the reason
	}{
		"known EXEC":         {cdna, "v_cmp_gt_u32 vcc, 64, v0 | s_and_b64 exec, exec, vcc | v_mov_b32 v1, v0", Known, "(tid+1) * (1 - wave) - 1"},
		"write under a mask": {cdna, "v_mov_b32 v1, 8 | s_mov_b32 exec_lo, 0 | v_mov_b32 v1, 4 | s_mov_b64 exec, -1", Known, "8 - lane/32*4"},
		"v_cmpx":             {rdna, "v_mov_b32 v1, 4 | v_cmpx_gt_u32 32, v0", Known, "5 * (1 - (wave+3)/4) - 1"},
		"one wave's branch":  {cdna, "v_readfirstlane_b32 s2, v0 | v_mov_b32 v1, 4 | s_cmp_eq_u32 s2, 0 | s_cbranch_scc1 1f | v_mov_b32 v1, 8 | 1:", Known, "4 + 4*wave"},
		"masked-off data":    {cdna, loadData + "v_lshl_or_b32 v1, v9, 10, v0 | v_and_b32 v1, 0x3ff, v1", Known, "tid"},
		"after an if":        {cdna, diverge + "s_cbranch_execz 1f | v_mov_b32 v2, 0 | 1: | s_or_b64 exec, exec, s[4:5] | v_mov_b32 v1, v0", Known, "tid"},
		"after an else": {cdna, diverge + "s_xor_b64 s[4:5], exec, s[4:5] | s_cbranch_execz 1f | v_nop | 1: | s_andn2_saveexec_b64 s[4:5], s[4:5] | " +
			"s_cbranch_execz 2f | v_nop | 2: | s_or_b64 exec, exec, s[4:5] | v_mov_b32 v1, v0", Known, "tid"},
		"after a divergent loop": {cdna, "s_mov_b64 s[4:5], 0 | 1: | " + loadData + "v_cmp_eq_u32 vcc, 0, v9 | s_or_b64 s[4:5], vcc, s[4:5] | " +
			"s_andn2_b64 exec, exec, s[4:5] | s_cbranch_execnz 1b | s_or_b64 exec, exec, s[4:5] | v_mov_b32 v1, v0", Known, "tid"},
		"after a counted loop": {cdna, "v_mov_b32 v1, v0 | s_mov_b32 s2, 100 | 1: | v_add_u32 v1, 4, v1 | s_sub_u32 s2, s2, 1 | s_cmp_lg_u32 s2, 0 | s_cbranch_scc1 1b", Known, "tid + 400"},
		"arms that agree":      {cdna, "s_cbranch_scc1 1f | v_lshlrev_b32 v1, 1, v0 | s_branch 2f | 1: | v_add_u32 v1, v0, v0 | 2:", Known, "2*tid"},
		"a flag tested again": {cdna, "s_mov_b64 s[4:5], 0 | v_mov_b32 v1, 0 | s_cbranch_scc1 1f | s_mov_b64 s[4:5], -1 | v_mov_b32 v1, v0 | 1: | " +
			"s_and_b64 vcc, exec, s[4:5] | s_cbranch_vccnz 2f | s_endpgm | 2:", Known, "tid"},
		"scratch spill":        {cdna, "scratch_store_dword off, v0, off offset:8 | v_mov_b32 v0, 0 | scratch_load_dword v1, off, off offset:8", Known, "tid"},
		"lane spill":           {cdna, "s_movk_i32 s2, 12 | v_writelane_b32 v5, s2, 3 | s_mov_b32 s2, 0 | v_readlane_b32 s2, v5, 3 | v_mov_b32 v1, s2", Known, "12"},
		"accumulator":          {cdna, "v_accvgpr_write a3, v0 | v_accvgpr_read v1, a3", Known, "tid"},
		"lane count":           {cdna, "v_mbcnt_lo_u32_b32 v1, -1, 0 | v_mbcnt_hi_u32_b32 v1, -1, v1", Known, "lane"},
		"lane count of 32":     {rdna, "v_mbcnt_lo_u32_b32 v1, -1, 0", Known, "lane"},
		"wave id":              {rdna, "s_bfe_u32 s2, ttmp8, 0x50019 | v_mov_b32 v1, s2", Known, "wave"},
		"dual issue":           {rdna, "v_mov_b32 v1, 7 | v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0", Known, "tid"},
		"high registers":       {target.GFX1250, "v_mov_b32 v1, v0 | s_set_vgpr_msb 64 | v_mov_b32 v1, 0 | s_set_vgpr_msb 0x4000", Known, "tid"},
		"clamp":                {cdna, "v_sub_u32 v1, v0, 5 clamp", Known, "(tid - 5) * ((tid + 123)/128)"},
		"signed clamp":         {cdna, "s_mov_b32 s2, 0x7ffffff0 | v_add_i32 v1, s2, v0 clamp | v_and_b32 v1, 255, v1", Known, "240 + tid - (tid - 15) * ((tid + 113)/128)"},
		"minmax":               {rdna, "v_minmax_u32 v1, v0, 40, 8", Known, "8 + (tid - 8) * ((tid + 120)/128) - (tid - 40) * ((tid + 88)/128)"},
		"maxmin":               {rdna, "v_maxmin_i32 v1, v0, 40, 64", Known, "40 + (tid - 40) * ((tid + 88)/128) - (tid - 64) * ((tid + 64)/128)"},
		"short max3":           {rdna, "v_mov_b32 v1, 0 | v_max3_u16 v1, v0, 9, 3", Known, "9 + (tid - 9) * ((tid + 119)/128)"},
		"packed":               {rdna, "v_pk_add_u16 v1, v0, 3 op_sel_hi:[0,0] | v_lshrrev_b32 v1, 16, v1", Known, "tid + 3"},
		"row shift":            {cdna, "v_mov_b32 v1, v0 | v_mov_b32 v1, v0 row_shr:1", Known, "tid - ((tid%16 + 15)/16)"},
		"row shift with zeros": {cdna, "v_add_u32 v1, v0, v0 row_shl:15 bound_ctrl:1", Known, "tid + (tid + 15) * (1 - ((tid%16 + 15)/16))"},
		"masked rows":          {cdna, "v_mov_b32 v1, 0 | v_mov_b32 v1, v0 quad_perm:[1,0,3,2] row_mask:0xa", Known, "(tid ^ 1) * (tid/16%2)"},
		"row broadcast":        {cdna, "v_mov_b32 v1, v0 | v_mov_b32 v1, v0 row_bcast:15 row_mask:0xa", Known, "tid - (tid%16 + 1) * (tid/16%2)"},
		"eight lanes":          {rdna, "v_mov_b32 v1, v0 dpp8:[7,6,5,4,3,2,1,0]", Known, "tid ^ 7"},
		"backward permute":     {cdna, "v_lshlrev_b32 v2, 2, v0 | ds_bpermute_b32 v1, v2, v0 offset:4", Known, "wave*64 + (lane + 1)%64"},
		"forward permute":      {cdna, "v_lshlrev_b32 v2, 2, v0 | ds_permute_b32 v1, v2, v0 offset:4", Known, "wave*64 + (lane + 63)%64"},
		"swizzle":              {cdna, "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", Known, "tid ^ 4"},
		"rows across":          {rdna, "s_mov_b32 s2, 0x76543210 | s_mov_b32 s3, 0xfedcba98 | v_permlanex16_b32 v1, v0, s2, s3", Known, "tid ^ 16"},
		"halves swapped":       {target.GFX950, "v_mov_b32 v1, 0 | v_permlane32_swap_b32 v1, v0", Known, "(tid - 32) * (lane/32)"},
		"private variable": {cdna, "s_mov_b64 s[2:3], src_private_base | v_mov_b32 v2, 8 | v_mov_b32 v3, s3 | flat_store_short v[2:3], v0 offset:2 | " +
			"flat_load_ubyte v1, v[2:3] offset:2", Known, "tid"},
		"a word that writes elsewhere": {cdna, "v_mov_b32 v1, v0 | .long 0x7e040280", Known, "tid"},
		"a word with no opcode":        {cdna, "v_mov_b32 v1, v0 | .long 0x7e13fd01", Known, "tid"},
		"a short minimum":              {cdna, "v_min3_u16 v0, v0, 20, 30 | v_mov_b32 v1, v0", Known, "tid - (tid - 20) * ((tid + 108)/128)"},
		"a scale prefix":               {target.GFX1250, "v_mov_b32 v1, v0 | .long 0xcc350000 | .long 0x000389c8", Known, "tid"},
		"given argument":               {cdna, "s_add_u32 s0, s0, 16 | s_addc_u32 s1, s1, 0 | s_load_dword s2, s[0:1], 4 | v_mul_lo_u32 v1, s2, v0", Known, "12*tid"},
		"preloaded argument":           {cdna, "k: | v_mul_lo_u32 v1, s3, v0 | %s" + fmt.Sprintf(descriptor, ".amdhsa_user_sgpr_kernarg_preload_length 2 | .amdhsa_user_sgpr_kernarg_preload_offset 4"), Known, "12*tid"},
		"workgroup size":               {cdna, "k: | s_load_dword s4, s[0:1], 4 | s_and_b32 s4, s4, 0xffff | v_mov_b32 v1, s4 | %s" + fmt.Sprintf(descriptor, ".amdhsa_user_sgpr_dispatch_ptr 1"), Known, "128"},

		"workgroup id":               {cdna, "k: | v_add_u32 v1, s2, v0 | %s" + fmt.Sprintf(descriptor, ""), Assumed, "tid; workgroup id"},
		"gfx1250's workgroup id":     {target.GFX1250, "s_getreg_b32 s0, hwreg(HW_REG_IB_STS2, 6, 4) | s_cmp_eq_u32 s0, 0 | s_cselect_b32 s0, ttmp9, ttmp6 | v_add_nc_u32 v1, s0, v0", Assumed, "tid; workgroup id"},
		"inside an if":               {cdna, diverge + "v_mov_b32 v1, v0", Assumed, "tid; EXEC depends on the data loaded on line 1"},
		"written in an if":           {cdna, "v_mov_b32 v1, 0 | " + diverge + "v_mov_b32 v1, v0 | s_or_b64 exec, exec, s[4:5]", Assumed, "tid; line 5"},
		"arms that differ":           {cdna, "v_mov_b32 v1, v0 | s_cbranch_scc1 1f | v_mov_b32 v1, 0 | 1:", Assumed, "tid; which path"},
		"after an open loop":         {cdna, loadScalar + "v_mov_b32 v1, v0 | 1: | v_xor_b32 v1, 0x1000, v1 | s_sub_u32 s2, s2, 1 | s_cbranch_scc0 1b", Assumed, "tid + 4096; how often"},
		"first in a later iteration": {cdna, "v_mov_b32 v1, v0 | 1: | s_cbranch_scc1 2f | %s | 2: | v_add_u32 v1, 4, v1 | s_branch 1b", Assumed, "tid; which path"},
		"a raw reciprocal":           {cdna, "v_rcp_f32 v1, 0x40400000 | v_and_b32 v1, 0xff, v1", Assumed, "0xaa; rounded"},
		"a stray jump":               {cdna, "v_mov_b32 v1, v0 | s_cbranch_scc1 5", Assumed, "tid; jump on line 2"},

		"loaded data":          {cdna, loadData + "v_lshlrev_b32 v1, 2, v9", Unknown, "; loaded on line 1"},
		"argument not given":   {cdna, loadScalar + "v_mul_lo_u32 v1, s2, v0", Unknown, "; offset 16"},
		"never set":            {cdna, "v_nop", Unknown, "; nothing here sets"},
		"DPP of data":          {cdna, loadData + "v_mov_b32 v1, v0 | v_mov_b32 v1, v9 row_shr:1", Unknown, "; line 1"},
		"new instruction":      {cdna, "v_mov_b32 v1, v0 | v_frob_b32 v1, v0", Unknown, "; line 2"},
		"data words":           {cdna, "v_mov_b32 v1, v0 | .long 0x7e020280", Unknown, "; line 2"},
		"a word that swaps":    {cdna, "v_mov_b32 v1, v0 | .long 0x7e12a301", Unknown, "; line 2"},
		"a word for a half":    {target.GFX1100, "v_mov_b32 v1, v0 | .long 0x7f023880", Unknown, "; line 2"},
		"a half that may stay": {cdna, "v_lshlrev_b32 v1, 16, v0 | v_min3_u16 v1, v0, 20, 30", Unknown, "; line 2"},
		"a call":               {cdna, "v_mov_b32 v1, v0 | s_swappc_b64 s[30:31], s[4:5]", Unknown, "; line 2"},
		"indexed write":        {cdna, "v_mov_b32 v1, v0 | s_set_gpr_idx_on s2, gpr_idx(DST) | v_mov_b32 v0, 0 | s_set_gpr_idx_off", Unknown, "; line 3"},
		"relative write":       {rdna, "v_mov_b32 v1, v0 | v_movreld_b32 v0, 0", Unknown, "; line 2"},
		"overwritten spill":    {cdna, "scratch_store_dword off, v0, off | scratch_store_dword v7, v8, off | scratch_load_dword v1, off, off", Unknown, "; line 2"},
		"other rounding":       {rdna, "s_round_mode 1 | v_cvt_f32_u32 v1, v0 | v_cvt_u32_f32 v1, v1", Unknown, "; line 3"},
		"a symbol's value":     {cdna, "v_add_u32 v1, tile@abs32@lo, v0", Unknown, "; line 1"},
		"dead code":            {cdna, "v_mov_b32 v1, v0 | s_cmp_eq_u32 0, 0 | s_cbranch_scc1 1f | %s | 1: | s_endpgm", Unreached, "; no wave"},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(c.code, "%s") {
				c.code += " | %s"
			}
			k := read(t, c.gpu, fmt.Sprintf(c.code, "ds_read_b32 v20, v1"))
			sites := trace(t, k, Launch{Workgroup: [3]int{128, 1, 1}, Arguments: map[int]int64{20: 12}})
			s := sites[slices.IndexFunc(sites, func(s *Site) bool { return s != nil && !s.isFlat })]
			text, words, _ := strings.Cut(c.want, "; ")
			if status, reason := s.Status(); status != c.status || !strings.Contains(reason, words) {
				t.Fatalf("got %s (%s), want %s (%s)", status, reason, c.status, words)
			}
			if text != "" {
				checkAddresses(t, s, text)
			}
		})
	}
}

func checkAddresses(t *testing.T, s *Site, text string) {
	t.Helper()
	got := s.Access(nil).Addresses
	want := make([]int64, len(got))
	f, err := formula.ParseLanes(text)
	if err == nil {
		err = f.EvalLanes(want, s.waveSize)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, want %s: %v", got, text, err)
	}
}

func TestOffsets(t *testing.T) {
	k := read(t, target.GFX942, "ds_read2st64_b64 v[4:7], v0 offset0:3 offset1:1 | v_add_u32 v1, -16, v0 | ds_write_b8 v1, v0 offset:20 | "+
		"s_movk_i32 m0, 256 | ds_write_addtid_b32 v0 offset:8 | ds_read_b32 v2, v0 offset:65536 | ds_read_b32 v2, v0 offset1:1")
	sites := trace(t, k, Launch{Workgroup: [3]int{100, 1, 1}})
	if checkAddresses(t, sites[0], "tid + 512"); sites[0].offsets != [2]int64{1024, 0} {
		t.Errorf("got offsets %v", sites[0].offsets)
	}
	checkAddresses(t, sites[2], "tid + 4")
	checkAddresses(t, sites[4], "264 + 4*lane")
	if sites[5] != nil || sites[6] != nil {
		t.Error("offsets that cannot be encoded were taken")
	}
}

func TestWorkItemIDs(t *testing.T) {
	for _, gpu := range target.All() {
		code, want := "ds_write_b32 v1, v0", "tid/8%4"
		if gpu.Has(target.PackedWorkItemIDs) {
			code, want = "ds_write_b32 v0, v0", "tid%8 | tid/8%4<<10 | tid/32<<20"
		}
		checkAddresses(t, trace(t, read(t, gpu.ID, code), Launch{Workgroup: [3]int{8, 4, 3}})[0], want)
	}
}

func TestEndlessLoopEndsAndWorkCanBeStopped(t *testing.T) {
	k := read(t, target.GFX942, "s_mov_b32 s2, 1 | 1: | s_add_u32 s2, s2, 2 | s_cmp_eq_u32 s2, 0 | s_cbranch_scc0 1b | v_mov_b32 v1, s2 | ds_read_b32 v2, v1")
	launch := Launch{Workgroup: [3]int{64, 1, 1}}
	if status, _ := trace(t, k, launch)[6].Status(); status == Known {
		t.Error("an address after an endless loop is known")
	}
	flow, _ := ir.NewFlow(k.Code)
	meter := &limitedMeter{left: 1000}
	if _, err := new(Tracer).Trace(work.WithMeter(t.Context(), meter), k, flow, launch); !errors.Is(err, errStop) {
		t.Errorf("got %v", err)
	}
}

var errStop = errors.New("stop")

// limitedMeter allows so many units of work.
type limitedMeter struct{ left int }

func (m *limitedMeter) Reserve(int64) error { return nil }

func (m *limitedMeter) Spend(units int) error {
	m.left -= units
	if m.left < 0 {
		return errStop
	}
	return nil
}

func TestEvents(t *testing.T) {
	const loop = "v_lshlrev_b32 v1, 2, v0 | 1: | ds_write_b32 v1, v0 | s_barrier | v_lshlrev_b32 v1, 1, v1 | " +
		"s_sub_u32 s2, s2, 1 | s_cmp_lg_u32 s2, 0 | s_cbranch_scc1 1b | ds_read_b32 v2, v0"
	for name, c := range map[string]struct {
		code      string
		workItems int
		want      []string // wave, line, iteration, epoch, lane 1's address and status
	}{
		"a counted loop": {"s_mov_b32 s2, 2 | " + loop, 66, []string{
			"0 4 0 0 4 known", "0 4 1 1 8 known", "0 10 0 2 1 known", "1 4 0 0 260 known", "1 4 1 1 520 known", "1 10 0 2 65 known",
		}},
		"a loop of unknown length": {loadScalar + loop, 64, []string{
			"0 4 0 0 4 known", "0 4 1 1 8 known", "0 4 2 2 16 assumed", "0 4 3 3 32 assumed", "0 4 4 4 64 assumed", "0 4 5 5 128 assumed", "0 10 0 6 1 known",
		}},
		"a barrier on one path": {"s_cbranch_scc1 1f | s_barrier | 1: | ds_read_b32 v2, v0", 64, []string{"0 4 0 1 1 known", "0 4 0 0 1 known"}},
		"an inactive lane":      {"s_mov_b64 exec, 1 | ds_read_b32 v2, v0", 64, []string{"0 2 0 0 -1 known"}},
	} {
		k := read(t, target.GFX942, c.code)
		flow, _ := ir.NewFlow(k.Code)
		var got []string
		traced, err := new(Tracer).Trace(t.Context(), k, flow, Launch{Workgroup: [3]int{c.workItems, 1, 1}})
		if err != nil {
			t.Fatal(err)
		}
		err = traced.EachPath(t.Context(), func(path *Path) error {
			for wave, w := range path.Waves {
				for _, e := range w.Events {
					got = append(got, fmt.Sprint(wave, k.Code[e.Index].Line, w.Visits[e.Visit].Iteration, e.Epoch, e.Access(nil).Addresses[1], " ", e.Status))
				}
			}
			return nil
		})
		if err != nil || !slices.Equal(slices.Compact(got), c.want) {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}
