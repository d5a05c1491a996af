package buffers_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/testenv"
)

// fragment audits one wave's code on gfx942. It starts with the lane's number times 4 in v1, times 16 in v2 and times 128 in v3.
func fragment(t *testing.T, code ...string) *ldsperf.Kernel {
	t.Helper()
	const start = "v_lshlrev_b32 v1, 2, v0\nv_lshlrev_b32 v2, 4, v0\nv_lshlrev_b32 v3, 7, v0\n"
	return audit(t, ldsperf.AuditRequest{Arch: "gfx942", Workgroup: ldsperf.Shape{64}, Assembly: start + strings.Join(code, "\n")})
}

const (
	barrier = "s_waitcnt lgkmcnt(0)\ns_barrier"
	repeat  = "s_sub_u32 s5, s5, 1\ns_cmp_lg_u32 s5, 0\ns_cbranch_scc1 again\ns_endpgm"
)

func extents(k *ldsperf.Kernel) string {
	var all []string
	for _, b := range k.Buffers {
		all = append(all, fmt.Sprint(b.Start, "+", b.Bytes, b.Lines))
	}
	return strings.Join(all, " ")
}

func TestAccessesAreGroupedIntoBuffers(t *testing.T) {
	for name, test := range map[string]struct {
		code []string
		want string
	}{
		"no LDS":                   {[]string{"s_nop 0"}, ""},
		"two arrays":               {[]string{"ds_write_b32 v1, v9", "ds_write_b128 v2, v[8:11] offset:256", barrier, "ds_read_b32 v4, v1"}, "0+256 [4 8] 256+1024 [5]"},
		"the parts of one tile":    {[]string{"ds_write_b32 v1, v9", "ds_write_b32 v1, v9 offset:256"}, "0+512 [4 5]"},
		"one instruction in two":   {[]string{"ds_write2st64_b32 v1, v8, v9 offset1:16"}, "0+256 [4] 4096+256 [4]"},
		"interleaved, so together": {[]string{"ds_write_b32 v2, v9", "ds_write_b64 v2, v[8:9] offset:8"}, "0+1024 [4 5]"},
		"bytes that are used again": {
			[]string{"ds_write_b32 v1, v9", "ds_read_b32 v4, v1", barrier, "ds_write_b128 v2, v[8:11]", "ds_read_b128 v[4:7], v2"}, "0+256 [4 5] 0+1024 [8 9]",
		},
		"with no barrier between": {[]string{"ds_write_b32 v1, v9", "ds_read_b32 v4, v1", "ds_write_b128 v2, v[8:11]", "ds_read_b128 v[4:7], v2"}, "0+1024 [4 5 6 7]"},
		"a byte that outlives them": {
			[]string{"ds_write_b32 v1, v9", "ds_read_b32 v4, v1", barrier, "ds_write_b64 v2, v[8:9]", "ds_read_b128 v[4:7], v2"}, "0+1024 [4 5 8 9]",
		},
		"a writer on either side of a branch": {[]string{
			"s_cmp_eq_u32 s5, 0", "s_cbranch_scc1 other", "ds_write_b32 v1, v9", "ds_read_b32 v4, v1", barrier, "s_branch both",
			"other:", barrier, "ds_write_b128 v2, v[8:11]", "both:", barrier, "ds_read_b32 v4, v1",
		}, "0+1024 [6 7 14 18]"},
		"arrays that take turns in a loop": {[]string{
			"again:", "ds_write_b32 v1, v9", "ds_read_b32 v4, v1", barrier, "ds_write_b128 v2, v[8:11]", "ds_read_b128 v[4:7], v2", barrier, repeat,
		}, "0+256 [5 6] 0+1024 [9 10]"},
		"data for the next iteration": {[]string{
			"ds_write_b32 v1, v9", "again:", "ds_read_b32 v4, v1", barrier, "ds_write_b128 v2, v[8:11]", "ds_read_b128 v[4:7], v2", barrier, repeat,
		}, "0+1024 [4 6 9 10]"},
		"lanes that are parked": {[]string{"v_cmp_gt_u32 vcc, 32, v0", "v_cndmask_b32 v1, -1, v1, vcc", "ds_write_b32 v1, v9"}, "0+128 [6]"},
	} {
		if k := fragment(t, test.code...); extents(k) != test.want || k.Buffers == nil {
			t.Errorf("%s: got %s, want %s", name, extents(k), test.want)
		}
	}
}

func TestAnUnseenAccessKeepsEveryBufferAsItIs(t *testing.T) {
	const column = "ds_read_b32 v4, v3"
	if b := fragment(t, column).Buffers[0]; b.Reason != "" || b.Layouts[0].ConflictCycles != 0 {
		t.Fatalf("got %+v", b)
	}
	for code, reason := range map[string]string{
		"ds_write_b32 v20, v9":          "line 5 has addresses that are not known",
		"s_swappc_b64 s[30:31], s[4:5]": "line 5 calls code",
		"again:\nds_read_b32 v1, v1\ns_waitcnt lgkmcnt(0)\ns_cmp_eq_u32 s5, 0\ns_cbranch_scc1 again": "line 6 has executions whose addresses are not known",
	} {
		k := fragment(t, column, code)
		if b := k.Buffers[0]; !strings.HasPrefix(b.Reason, reason) || len(b.Layouts) > 0 || slices.ContainsFunc(k.Findings, func(f ldsperf.Finding) bool { return f.ClearedBy != nil }) {
			t.Errorf("%s: got %+v", code, b)
		}
	}
}

func TestAFindingNamesALayoutOnlyIfThatClearsIt(t *testing.T) {
	// The wide write pins 16 bytes together, which leaves the narrow read only 8 banks.
	k := fragment(t, "ds_write_b128 v3, v[8:11]", "ds_read_b32 v4, v3")
	var got []string
	for _, f := range k.Findings {
		if f.Rule == ldsperf.RuleBankConflict {
			got = append(got, fmt.Sprint(f.Line, f.ClearedBy, strings.HasSuffix(f.Message, "; cleared by layout 1 of the buffer at 0")))
		}
	}
	if slices.Sort(got); !slices.Equal(got, []string{"4 [{0 0}] true", "5 [] false"}) {
		t.Errorf("got %q", got)
	}
}

func TestAPadMendsMisalignedRows(t *testing.T) {
	k := fragment(t, "v_mul_u32_u24 v3, 132, v0", "ds_read_b128 v[4:7], v3")
	i := slices.IndexFunc(k.Findings, func(f ldsperf.Finding) bool { return f.Code == "misaligned" })
	if l := k.Buffers[0].Layouts[0]; l.Address != "row*144 + col*4" || l.Cycles >= k.Buffers[0].Cycles || k.Findings[i].ClearedBy == nil {
		t.Errorf("got %+v", l)
	}
}

func TestExecutionsDecideWhoGivesWay(t *testing.T) {
	// Both reads take the first half of row 0. One also takes the first half of row 1, and the other its second half.
	// With no spare bytes, only one of those halves can have the other banks.
	const setUp = `v_and_b32 v4, 1, v0
		v_bfe_u32 v7, v0, 1, 4
		v_lshlrev_b32 v7, 2, v7
		v_mad_u32_u24 v5, v4, 64, v7
		v_mad_u32_u24 v5, v4, 64, v5
		v_mad_u32_u24 v6, v4, 64, v5`
	for _, test := range []struct {
		once, often string
		from, to    int // conflict cycles
	}{{"v6", "v5", 200, 2}, {"v5", "v6", 2, 2}} {
		code := fmt.Sprintf("%s\nds_read_b32 v4, %s\ns_mov_b32 s5, 100\nagain:\nds_read_b32 v4, %s\ns_sub_u32 s5, s5, 1\ns_cmp_lg_u32 s5, 0\ns_cbranch_scc1 again", setUp, test.once, test.often)
		b := audit(t, ldsperf.AuditRequest{Arch: "gfx942", Assembly: code, DynamicLDSBytes: new(64 << 10)}).Buffers[0]
		best := b.ConflictCycles
		if len(b.Layouts) > 0 {
			best = b.Layouts[0].ConflictCycles
		}
		if b.ConflictCycles != test.from || best != test.to {
			t.Errorf("with %s in the loop, %d conflict cycles become %d", test.often, b.ConflictCycles, best)
		}
	}
}

func TestAWavesDirectLoadStaysInOnePiece(t *testing.T) {
	for _, stride := range []int{256, 272} { // The blocks fill the buffer, or have gaps between them.
		var code []string
		for block := range 32 {
			code = append(code, fmt.Sprint("s_mov_b32 m0, ", block*stride), "s_nop 0", "global_load_lds_dword v[8:9], off")
		}
		k := fragment(t, append(code, "s_waitcnt vmcnt(0)", fmt.Sprint("v_and_b32 v3, 31, v0\nv_mul_u32_u24 v3, ", stride, ", v3"), "ds_read_b32 v4, v3")...)
		b := k.Buffers[0]
		if len(k.Buffers) != 1 || len(b.Layouts) == 0 || warns(b.Warnings, "direct_loads") != (stride == 256) {
			t.Fatalf("stride %d: got %+v", stride, k.Buffers)
		}
		for _, l := range b.Layouts {
			var filled []int64
			for offset, moved := range evaluate(l.Remap, b.Bytes) {
				if offset%stride < 256 {
					filled = append(filled, moved)
				}
			}
			if stride == 256 { // Each lane can fetch whatever belongs at its address.
				slices.Sort(filled)
			}
			for i := range filled {
				if filled[i] != filled[i/256*256]+int64(i%256) {
					t.Fatalf("stride %d: %s breaks block %d", stride, l.Remap, i/256)
				}
			}
		}
	}
}

// The audit helper holds every remap to its promises. This gives it tiles of any pitch, start and mix of widths.
func TestSeededKernelsGetLegalRemapsThatCostWhatTheySay(t *testing.T) {
	opcodes := []struct {
		text      string
		alignment int
	}{
		{"ds_read_u16 v10, v5", 2}, {"ds_read_b32 v10, v5", 4}, {"ds_write_b32 v5, v9", 4}, {"ds_add_u32 v5, v9", 4}, {"ds_read_b64 v[10:11], v5", 8},
		{"ds_write_b64 v5, v[8:9]", 8}, {"ds_read_b96 v[10:12], v5", 16}, {"ds_read_b128 v[10:13], v5", 16}, {"ds_write_b128 v5, v[6:9]", 16},
		{"ds_read2_b32 v[10:11], v5 offset1:1", 8}, {"ds_write2_b64 v5, v[6:7], v[8:9] offset1:2", 32},
	}
	proposed := 0
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(17, seed))
		pitch, start := 32*(2+random.IntN(7)), 16*random.IntN(20)
		var code []string
		for range 1 + random.IntN(3) {
			op, rowBits := opcodes[random.IntN(len(opcodes))], 2+random.IntN(4)
			code = append(code, fmt.Sprintf("v_and_b32 v5, %d, v0\nv_mul_u32_u24 v5, %d, v5\nv_bfe_u32 v4, v0, %d, 1\nv_mad_u32_u24 v5, v4, %d, v5\nv_add_u32 v5, %d, v5\n%s",
				1<<rowBits-1, pitch, rowBits, op.alignment, start, op.text))
		}
		k := fragment(t, code...)
		for _, b := range k.Buffers {
			for _, l := range b.Layouts {
				proposed++
				if got := reprice(t, k, &b, &l); got != l.ConflictCycles || got >= b.ConflictCycles {
					t.Errorf("seed %d: %s says %d conflict cycles from %d, and has %d", seed, l.Remap, l.ConflictCycles, b.ConflictCycles, got)
				}
			}
		}
	}
	if proposed < 50 {
		t.Errorf("only %d layouts were proposed", proposed)
	}
}

// reprice sends each of a buffer's lists of addresses to Analyze, remapped. On gfx942, merging changes no phases.
func reprice(t *testing.T, k *ldsperf.Kernel, b *ldsperf.Buffer, l *ldsperf.BufferLayout) (conflicts int) {
	request, moved := ldsperf.AnalyzeRequest{Arch: k.Arch, Model: ldsperf.ModelHardware}, evaluate(l.Remap, b.Bytes)
	for _, access := range k.LDS {
		for _, addresses := range access.Addresses.Lists() {
			if offset := int(addresses[0]) - b.Start; offset < 0 || offset >= b.Bytes {
				continue
			}
			for item, address := range addresses {
				addresses[item] = int64(b.Start) + moved[int(address)-b.Start]
			}
			request.Accesses = append(request.Accesses, ldsperf.Access{Opcode: strings.Replace(access.Opcode, "2_", "_", 1), Addresses: addresses})
		}
	}
	for _, result := range must(ldsperf.Analyze(t.Context(), request)).Results {
		conflicts += result.ConflictCycles
	}
	return conflicts
}

func TestRealKernelsGetLegalRemapsAndTheSameAudit(t *testing.T) {
	for file, want := range map[string]string{
		"flydsl_hgemm.gfx950.s":           "0:4x256x64",
		"hipcc_cktile_a8w8.gfx950.s":      "0:1x64x528",
		"rocroller_gemm.gfx90a.s":         "0:1x64x512",
		"triton_attn_async.gfx950.amdgcn": "26048:3x32x256",
		"flydsl_mxscale.gfx1250.s":        "17408:1x128x256",
		"waveasm_gemm.gfx950.s":           "0:1x32x128 4096:1x32x128",
	} {
		request := ldsperf.AuditRequest{Assembly: string(must(os.ReadFile(filepath.Join(testenv.Shared(t, "cases/real"), file))))}
		k, plain := audit(t, request), must(ldsperf.Audit(t.Context(), request)).Kernels[0]
		if !strings.Contains(shapes(k), want) {
			t.Errorf("%s has the buffers %s, and not %s", file, shapes(k), want)
		}
		if plain.Buffers != nil || k.Summary != plain.Summary || !reflect.DeepEqual(k.Prediction, plain.Prediction) ||
			!slices.EqualFunc(k.Findings, plain.Findings, func(a, b ldsperf.Finding) bool { return a.Fingerprint == b.Fingerprint }) {
			t.Errorf("%s: asking for layouts changes the rest of the audit", file)
		}
	}
}
