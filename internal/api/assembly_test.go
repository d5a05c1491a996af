package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/testenv"
)

const assemblyPath = "/assembly/analyze"

type ldsItem struct {
	Line                 int
	Text, Status, Reason string
	Opcode               string
	ConflictCycles       int `json:"conflict_cycles"`
	Addresses            [][]*int
}

type waitItem struct {
	Line int
	Kind string
}

type kernelItem struct {
	Workgroup [3]int
	WaveSize  int `json:"wave_size"`
	Summary   struct{ Complete bool }
	LDS       []ldsItem
	Waits     []waitItem
	Hazards   []struct {
		Line         int
		ProducerLine int `json:"producer_line"`
	}
}

func (r reply) kernel() kernelItem {
	r.t.Helper()
	var report struct{ Kernels []kernelItem }
	if err := json.Unmarshal(r.is(http.StatusOK).Body.Bytes(), &report); err != nil || len(report.Kernels) != 1 {
		r.t.Fatalf("got %d kernels: %v", len(report.Kernels), err)
	}
	return report.Kernels[0]
}

func (k kernelItem) waitLines(kind string) (lines []int) {
	for _, wait := range k.Waits {
		if wait.Kind == kind {
			lines = append(lines, wait.Line)
		}
	}
	return lines
}

func sharedText(t *testing.T, name string) string {
	return string(must(os.ReadFile(testenv.Shared(t, name))))
}

func exampleKernel(t *testing.T) string {
	return string(must(os.ReadFile(filepath.Join(testenv.Root(t), "examples", "kernel.s"))))
}

// fragment posts lines, which are joined by " | ".
func fragment(t *testing.T, query, code string, headers ...string) reply {
	t.Helper()
	return post(t, assemblyPath+"?"+query, strings.ReplaceAll(code, " | ", "\n"), headers...)
}

func TestCompiledKernelsHaveTheirTrueAddresses(t *testing.T) {
	var expected struct {
		Files map[string]struct {
			Workgroup [3]int
			WaveSize  int `json:"wave_size"`
			DS        []struct {
				ldsItem
				Why   string
				Given []struct {
					Offset    int `json:"kernarg_offset"`
					Value     int
					Addresses [][]*int
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(sharedText(t, "cases/compiled/expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	for name, file := range expected.Files {
		t.Run(name, func(t *testing.T) {
			text, path := sharedText(t, "cases/compiled/"+name), assemblyPath+"?detail=true"
			if strings.HasPrefix(name, "transpose_2d") {
				if got := post(t, path, text).kernel().LDS[0]; got.Status != "assumed" || !strings.Contains(got.Reason, "shape") {
					t.Errorf("without the workgroup: %s: %s", got.Status, got.Reason)
				}
				path += "&workgroup=16x16"
			}
			k := post(t, path, text).kernel()
			if k.Workgroup != file.Workgroup || k.WaveSize != file.WaveSize {
				t.Errorf("got workgroup %v and wave size %d", k.Workgroup, k.WaveSize)
			}
			// These read what two loads into LDS are still writing, which clang lets pass without a fence.
			var missing []int
			if strings.HasPrefix(name, "lds_dma_nofence") {
				missing = []int{file.DS[0].Line}
			}
			if !slices.Equal(k.waitLines("missing"), missing) || len(k.Hazards) > 0 {
				t.Errorf("got waits %v and hazards %v", k.Waits, k.Hazards)
			}
			reached := 0
			for i, want := range file.DS {
				if want.Status == "not_reached" {
					continue
				}
				reached++
				got, status := k.LDS[i], strings.Replace(want.Status, "no_lds_address", "no_address", 1)
				if got.Line != want.Line || got.Text != want.Text || got.Status != status || !reflect.DeepEqual(got.Addresses, want.Addresses) ||
					!strings.Contains(strings.Replace(got.Reason, "data loaded", "loaded data", 1), want.Why) {
					t.Errorf("line %d: got %s (%s) on line %d, or other addresses", want.Line, got.Status, got.Reason, got.Line)
				}
				for _, given := range want.Given {
					body := must(json.Marshal(map[string]any{"assembly": text, "detail": true, "kernargs": map[int]int{given.Offset: given.Value}}))
					if got := post(t, assemblyPath, string(body)).kernel().LDS[i]; got.Status != "known" || !reflect.DeepEqual(got.Addresses, given.Addresses) {
						t.Errorf("line %d, given %d: got %s (%s), or other addresses", want.Line, given.Value, got.Status, got.Reason)
					}
				}
			}
			if len(k.LDS) != reached {
				t.Errorf("got %d LDS instructions, want %d", len(k.LDS), reached)
			}
		})
	}
}

func TestReportedWaitBugs(t *testing.T) {
	var cases []struct {
		Name, Arch, Assembly string
		Findings             []waitItem
	}
	if err := json.Unmarshal([]byte(sharedText(t, "cases/waits.json")), &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		got := slices.DeleteFunc(fragment(t, "arch="+c.Arch, c.Assembly).kernel().Waits, func(w waitItem) bool { return w.Kind == "suspect" })
		if !slices.Equal(got, c.Findings) {
			t.Errorf("%s: got %v, want %v", c.Name, got, c.Findings)
		}
	}
}

func TestRealFiles(t *testing.T) {
	for name, want := range map[string]struct {
		query             string
		lds, known        int
		missing, m0Writes int
	}{
		"triton_attn_fwd.gfx90a.amdgcn":  {lds: 103, known: 101},
		"triton_fused_moe.gfx942.amdgcn": {lds: 64, known: 64},
		// After its first loop, 56 reads are of whichever of three buffers the trip count leaves.
		"triton_attn_async.gfx950.amdgcn": {lds: 154, known: 89},
		"hipcc_cktile_a8w8.gfx950.s":      {lds: 264, known: 264},
		// 32 reads are under a bounds check. After each of 7 barriers, other waves read
		// tiles whose loads have 8 to 15 younger ones, and the wait before it is vmcnt(16).
		"flydsl_hgemm.gfx950.s":    {lds: 384, known: 352, missing: 7, m0Writes: 56},
		"flydsl_mxscale.gfx1250.s": {lds: 224, known: 224},
		// Half of its waves pass the barrier on line 444 with reads pending, whose bytes the other half then overwrite.
		"iree_wave_mxfp4.gfx950.rocmasm": {lds: 32, known: 32, missing: 1},
		"objdump_wave_gemm.gfx950.txt":   {query: "arch=gfx950&workgroup=128x2", lds: 48, known: 48},
		"waveasm_gemm.gfx950.s":          {lds: 8, known: 8, m0Writes: 2},
		"tensile_hgemm_macros.gfx90a.s":  {lds: 169, known: 169},
		"rocroller_gemm.gfx90a.s":        {lds: 297, known: 297},
	} {
		t.Run(name, func(t *testing.T) {
			text := sharedText(t, "cases/real/"+name)
			k, known := post(t, assemblyPath+"?"+want.query, text).kernel(), 0
			for _, access := range k.LDS {
				if access.Status == "known" {
					known++
				}
			}
			if len(k.LDS) != want.lds || known != want.known || len(k.waitLines("missing")) != want.missing || len(k.Hazards) != want.m0Writes || !k.Summary.Complete {
				t.Errorf("got %d known of %d, missing waits %v, %d hazards and %+v", known, len(k.LDS), k.waitLines("missing"), len(k.Hazards), k.Summary)
			}
			// llc puts a nop between a write of m0 and a load into LDS, but not inside inline assembly.
			lines := strings.Split(text, "\n")
			for _, h := range k.Hazards {
				if h.ProducerLine != h.Line-1 || !strings.Contains(lines[h.ProducerLine-1], "s_mov_b32 m0") || !strings.Contains(lines[h.Line-1], " lds") {
					t.Errorf("the hazard on line %d is of another kind", h.Line)
				}
			}
		})
	}
}

func TestAddressesThatFollowATripCountAreNotKnown(t *testing.T) {
	const skip, repeat = "s_cbranch_scc1 .LBB0_9\n", "s_cbranch_scc1 .LBB0_7\n"
	text := sharedText(t, "cases/real/triton_attn_async.gfx950.amdgcn")
	with := func(edits ...string) reply {
		return post(t, assemblyPath+"?detail=true", strings.NewReplacer(edits...).Replace(text))
	}
	never, once := with(skip, "s_branch .LBB0_9\n").kernel().LDS, with(skip, "\n", repeat, "\n").kernel().LDS
	for i, access := range with().kernel().LDS {
		differ := never[i].Status == "known" && once[i].Status == "known" && marshal(never[i].Addresses) != marshal(once[i].Addresses)
		if differ != (access.Status == "assumed") {
			t.Errorf("line %d is %s; its addresses differ after no iteration and after one: %t", access.Line, access.Status, differ)
		}
	}
}

func TestTheExampleKernelAndItsFixes(t *testing.T) {
	text := exampleKernel(t)
	testenv.Run(t, text, "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942")
	post(t, assemblyPath, text).has(`{"arch": "gfx942", "model": "hardware", "kernels": [{"name": "neighbour_sums", "workgroup": [64, 1, 1],
		"summary": {"conflict_cycles": 124, "missing_waits": 1, "hazards": 0, "unknown_lds": 0, "unknown_instructions": 0, "complete": true},
		"lds": [{"line": 22, "ways": 32, "cycles": 64, "addresses": null}, {"line": 23}],
		"waits": [{"line": 25, "kind": "missing", "fix": "s_waitcnt lgkmcnt(0)"}],
		"loops": [{"label": "next_round", "first_line": 19, "last_line": 29, "stall_cycles_by_cause": {"wait_vmem": 504}}]}]}`)
	fixed := strings.NewReplacer("PITCH, 128", "PITCH, 132", "lgkmcnt(1)", "lgkmcnt(0)").Replace(text)
	post(t, assemblyPath+"?memory_latency_cycles=100", fixed).has(`{"kernels": [{"summary": {"conflict_cycles": 0}, "waits": [],
		"assumptions": {"memory_latency_cycles": 100}, "loops": [{"stall_cycles_by_cause": {"wait_vmem": 104}}]}]}`)
}

func TestSavedFormsOfAFileGiveOneReport(t *testing.T) {
	text := exampleKernel(t)
	want := post(t, assemblyPath, text).is(http.StatusOK).Body.String()
	for name, form := range map[string]string{
		"CRLF and a mark": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"blanks":          strings.ReplaceAll(text, "\n", " \t\n") + "\n\n",
		"JSON":            string(must(json.Marshal(map[string]string{"assembly": "\ufeff" + text}))),
		"upper case":      strings.ToUpper(text),
	} {
		if got := post(t, assemblyPath, form).Body.String(); !strings.EqualFold(got, want) {
			t.Errorf("%s: got %.600s", name, got)
		}
	}
}

func TestDetailCanBeSentOnForABankMap(t *testing.T) {
	access := fragment(t, "arch=gfx1201&workgroup=48&wave_size=64&detail=true", "v_lshlrev_b32 v1, 5, v0 | ds_load_b64 v[2:3], v1 offset:8").kernel().LDS[0]
	body := must(json.Marshal(map[string]any{"arch": "gfx1201", "wave_size": 64, "model": "hardware",
		"accesses": []any{map[string]any{"opcode": access.Opcode, "addresses": access.Addresses[0]}}}))
	if access.Opcode != "ds_read_b64" || access.ConflictCycles == 0 {
		t.Errorf("got %+v", access)
	}
	post(t, "/lds/analyze", string(body)).has(fmt.Sprintf(`{"results": [{"conflict_cycles": %d}]}`, access.ConflictCycles))
}

func TestWhatIsNotUnderstoodIsNeverClean(t *testing.T) {
	for code, want := range map[string]string{
		"v_frob_b32 v0, v0 | ds_write_b32 v0, v0": `"summary": {"unknown_instructions": 1, "unknown_lds": 1, "complete": false}, "warnings": [{"code": "unknown_instruction", "line": 1}]`,
		"ds_frob_b32 v0, v0":                      `"summary": {"unknown_lds": 1, "complete": false}, "lds": [{"status": "unknown", "cycles": null}]`,
		"v_nop | .long 0xffffffff, -1":            `"summary": {"unknown_instructions": 1, "complete": false}, "warnings": [{"code": "raw_words", "line": 2}]`,
		"ds_read_b32 v1":                          `"summary": {"complete": false}, "warnings": [{"code": "bad_operands"}], "lds": [{"status": "unknown"}]`,
		"s_cbranch_scc1 elsewhere":                `"summary": {"complete": false}, "warnings": [{"code": "unknown_target"}]`,
		"s_swappc_b64 s[30:31], s[4:5]":           `"summary": {"complete": false}, "warnings": [{"code": "call"}]`,
	} {
		fragment(t, "arch=gfx942", code).has(`{"kernels": [{` + want + `}]}`)
	}
}

func TestLoadsIntoLDSAreJudgedByTheirBytes(t *testing.T) {
	const fill = "v_lshlrev_b32 v1, 2, v0 | buffer_load_dword v1, s[4:7], 0 offen lds | "
	for code, want := range map[string]string{
		"s_mov_b32 m0, 0 | " + fill + "ds_read_b32 v2, v1 offset:252": `[{"line": 4, "kind": "missing", "fix": "s_waitcnt vmcnt(0)"}]`,
		"s_mov_b32 m0, 0 | " + fill + "ds_read_b32 v2, v1 offset:256": `[]`,
		fill + "ds_read_b32 v2, v1 | ds_read_b32 v3, v1":              `[{"line": 3, "kind": "suspect"}]`,
		// Two buffers in turn: the first executions share their bytes, and a pending load never does.
		"s_mov_b32 m0, 0 | v_lshlrev_b32 v3, 2, v0 | 1: | ds_read_b32 v2, v3 | s_waitcnt lgkmcnt(0) vmcnt(0) | " + fill +
			"s_xor_b32 m0, m0, 256 | v_xor_b32 v3, 256, v3 | s_cbranch_vccz 1b": `[]`,
	} {
		fragment(t, "arch=gfx942", code).has(`{"kernels": [{"waits": ` + want + `}]}`)
	}
}

// Each wave reads what the other loads. If one has passed an extra barrier, the lines' order is not their order in time.
func TestWavesThatRunDifferentCodeAreJudgedByTheirBarriers(t *testing.T) {
	const code = "v_lshlrev_b32 v1, 2, v0 | v_readfirstlane_b32 s2, v1 | s_cmp_eq_u32 s2, %d | s_cbranch_scc1 1f | s_barrier | 1: | " +
		"s_mov_b32 m0, s2 | v_xor_b32 v3, 256, v1 | buffer_load_dword v1, s[4:7], 0 offen lds | ds_read_b32 v2, v3"
	for skipper, waits := range map[int]string{0: `[]`, 1: `[{"line": 10, "kind": "missing"}]`} {
		fragment(t, "arch=gfx942&workgroup=128", fmt.Sprintf(code, skipper)).has(`{"kernels": [{"waits": ` + waits + `}]}`)
	}
}

func TestAnArgumentSettlesWhatALoopLeaves(t *testing.T) {
	const code = "s_load_dword s2, s[0:1], 0 | s_waitcnt 0 | 1: | v_xor_b32 v0, 4096, v0 | s_sub_u32 s2, s2, 1 | s_cbranch_scc0 1b | ds_read_b32 v1, v0"
	for query, want := range map[string]string{"": "assumed 4096", "&kernargs=0:6": "known 4096", "&kernargs=0:7": "known 0"} {
		access := fragment(t, "arch=gfx942&detail=true"+query, code).kernel().LDS[0]
		if got := fmt.Sprint(access.Status, " ", *access.Addresses[0][0]); got != want {
			t.Errorf("%q: got %s, want %s", query, got, want)
		}
	}
}

func TestKernelsOfAFile(t *testing.T) {
	const code = `.amdgcn_target "amdgcn-amd-amdhsa--gfx90a" | .type a,@function | .type b,@function | .type helper,@function | ` +
		"a: | s_endpgm | b: | s_endpgm | helper: | s_waitcnt 0 | ds_write_b32 v0, v0 | s_setpc_b64 s[30:31]"
	fragment(t, "", code).has(`{"kernels": [{"name": "a", "warnings": [{"code": "workgroup_assumed"}]}, {"name": "b"}], "uncalled_functions": ["helper"]}`)
	fragment(t, "kernel=helper&arch=gfx942:xnack+", code).has(`{"arch": "gfx942", "warnings": [{"code": "arch_overridden", "line": 1}],
		"kernels": [{"name": "helper", "function": true, "waits": [], "lds": [{"status": "unknown"}]}]}`)
	fragment(t, "kernel=c", code).refuses(http.StatusUnprocessableEntity, "/kernel", `"a", "b"`)
}

func TestAssemblyAsText(t *testing.T) {
	r := fragment(t, "arch=gfx942", `.file 1 "src/k.py" | .loc 1 12 | v_lshlrev_b32 v1, 7, v0 | ds_read_b32 v2, v1 | s_waitcnt lgkmcnt(0) | `+
		"s_mov_b32 m0, 0 | ds_write_addtid_b32 v2 | v_odd \x1b[2J", "Accept", mediaText)
	worst, listing, _ := strings.Cut(r.is(http.StatusOK).Body.String(), "instruction\n   ")
	r.says("62 conflict cycles, 0 missing waits, 1 hazard", "Incomplete", "Warning: line 8", "ds_read_b32 v2, v1  (k.py:12)", "; k.py:12", "32-way    ds_read_b32", "wait_lds, for line 4")
	if strings.Index(worst, "hazard: 1 wait state") > strings.Index(worst, "32-way conflict") || strings.Contains(worst+listing, "\x1b") {
		t.Error(worst, listing)
	}
}

func TestAssemblyRefusals(t *testing.T) {
	const invalid = http.StatusUnprocessableEntity
	for query, pointer := range map[string]string{
		"": "/arch", "arch=gfx1": "/arch", "arch=gfx942&arch=gfx950": "/arch", "arch=gfx942&model=hardware": "/model", "arch=gfx942&detail=maybe": "/detail",
		"arch=gfx942&activity=maybe": "/activity", "arch=gfx942&layouts=maybe": "/layouts",
		"arch=gfx942&workgroup=64x32": "/workgroup", "arch=gfx942&workgroup=0": "/workgroup", "arch=gfx942&workgroup=1x1x1x1": "/workgroup",
		"arch=gfx942&wave_size=32": "/wave_size", "arch=gfx942&memory_latency_cycles=-1": "/memory_latency_cycles", "arch=gfx942&kernargs=16": "/kernargs",
	} {
		fragment(t, query, "v_nop").refuses(invalid, pointer, "")
	}
	const start = `{"arch": "gfx942", "assembly": "v_nop", `
	checkRefusals(t, assemblyPath, invalid, []refusalCase{
		{`{"arch": "gfx942"}`, "/assembly", "required"},
		{`{"arch": "gfx942", "assembly": "v_nop\nv_mov_b32 v300, 0"}`, "/assembly", "line 2"},
		{start + `"workgroup": 64}`, "/workgroup", "one to three"},
		{start + `"workgroup": []}`, "/workgroup", "one to three"},
		{start + `"workgroup": [64, null]}`, "/workgroup", "one to three"},
		{start + `"kernargs": {"-4": 1}}`, "/kernargs/-4", "offset"},
		{start + `"kernargs": {"4": 1.5}}`, "/kernargs/4", "integer"},
		{start + `"kernargs": {"16": 1, "0x10": 2}}`, "/kernargs/0x10", "twice"},
		{start + `"kernargs": [1]}`, "/kernargs", "an object"},
	})
	post(t, assemblyPath, `{"assembly": `).is(http.StatusBadRequest)
	fragment(t, "arch=gfx942", ".rept 10001 | s_cbranch_scc1 out | .endr | out:").refuses(http.StatusRequestEntityTooLarge, "", "basic blocks")
	fragment(t, "arch=gfx942&workgroup=1024", ".rept 20000 | ds_write_b32 v0, v0 | .endr").refuses(http.StatusRequestEntityTooLarge, "", "times work-items")
}

func FuzzAssembly(f *testing.F) {
	f.Add(string(must(os.ReadFile("../../examples/kernel.s"))), uint8(0))
	f.Add("v_cmp_lt_u32 vcc, v0, s2\ns_and_saveexec_b64 s[0:1], vcc\n1:\nv_readlane_b32 s2, v0, 3\nscratch_store_dword off, v0, s2\nv_mad_u64_u32 v[2:3], vcc, v0, 3, 0\nds_read2_b32 v[4:5], v2 offset1:3\ns_cbranch_execnz 1b", uint8(1))
	f.Add("v_dual_mov_b32 v1, v0 :: v_dual_cndmask_b32 v2, v0, v0\nv_add_nc_u16 v1.h, v2.l, 1\nglobal_load_async_to_lds_b32 v1, v2, s[0:1]\nds_load_b32 v3, v1", uint8(2))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		arch, format := []string{"gfx90a", "gfx950", "gfx1250", "gfx1100"}[choice%4], jsonOrText[choice/4%2]
		if r := post(t, assemblyPath+"?detail=true&arch="+arch, text, "Accept", format); r.Code == http.StatusInternalServerError {
			t.Fatal(r.Body)
		}
	})
}
