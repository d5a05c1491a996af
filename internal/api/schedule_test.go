package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/testenv"
)

type object = map[string]any

type scheduled struct {
	Arch        string
	Assembly    string
	TotalCycles int `json:"total_cycles"`
	Loops       []struct {
		CyclesPerIteration int `json:"cycles_per_iteration"`
	}
	Rows []struct {
		Stream, Index int
		Text          string
		StallSlots    int `json:"stall_slots"`
	}
}

func marshal(value any) string { return string(must(json.Marshal(value))) }

func (r reply) schedule() (s scheduled) {
	r.t.Helper()
	if err := json.Unmarshal(r.is(http.StatusOK).Body.Bytes(), &s); err != nil {
		r.t.Fatal(err)
	}
	return s
}

// code is the assembly without comments and blank lines.
func (s scheduled) code() (lines []string) {
	for line := range strings.Lines(s.Assembly) {
		line, _, _ = strings.Cut(line, "//")
		if strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func assemble(t *testing.T, arch, assembly string) {
	t.Helper()
	testenv.Run(t, assembly, "llvm-mc-22", "-triple=amdgcn", "-mcpu="+arch, "-filetype=null")
}

// The cases come from rocRoller's tests; each names its source.
func TestScheduleCases(t *testing.T) {
	var cases []struct {
		Name    string
		Request object
		Expect  struct {
			Error      bool
			Assembly   []string
			StallSlots []int `json:"stall_slots"`
		}
		CommentSubstrings []string `json:"comment_substrings"`
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/schedule.json")), &cases); err != nil {
		t.Fatal(err)
	}
	outputs := map[string]string{}
	for i, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			c.Request["annotate"] = c.CommentSubstrings != nil
			r := post(t, "/schedule", marshal(c.Request))
			if c.Expect.Error {
				r.is(http.StatusUnprocessableEntity)
				return
			}
			got := r.schedule()
			r.says(c.CommentSubstrings...)
			if c.Expect.Assembly != nil && !slices.Equal(got.code(), c.Expect.Assembly) {
				t.Errorf("got\n%s\nwant\n%s", got.Assembly, strings.Join(c.Expect.Assembly, "\n"))
			}
			var stalls []int
			for _, row := range got.Rows {
				stalls = append(stalls, row.StallSlots)
			}
			if c.Expect.StallSlots != nil && !slices.Equal(stalls, c.Expect.StallSlots) {
				t.Errorf("got stalls %v, want %v", stalls, c.Expect.StallSlots)
			}
			outputs[got.Arch] += strings.ReplaceAll(got.Assembly, "test_label", fmt.Sprint("label", i))
		})
	}
	t.Run("assemble", func(t *testing.T) {
		for _, arch := range slices.Sorted(maps.Keys(outputs)) {
			assemble(t, arch, outputs[arch])
		}
	})
}

// streams is a request for gfx942. Each stream is the inside of a JSON list, with ' for ".
func streams(options string, entries ...string) string {
	for i := range entries {
		entries[i] = `{"instructions": [` + entries[i] + `]}`
	}
	if !strings.Contains(options, "arch") {
		options += `"arch": "gfx942",`
	}
	return strings.ReplaceAll(`{`+options+` "streams": [`+strings.Join(entries, ",")+`]}`, "'", `"`)
}

const (
	inTurn   = `'procedure': 'round_robin',`
	inOrder  = `'procedure': 'sequential',`
	hardware = `'model': 'hardware',`
	fill     = `'text': 'buffer_load_dword v0, s[0:3], 0 offen lds'`
)

func TestScheduledCode(t *testing.T) {
	for name, c := range map[string]struct{ request, want string }{
		"leading comments take no turn": {streams(inTurn, `'// a', 's_mov_b32 s0, 0'`, `'; b', 's_mov_b32 s1, 0'`), "// a|; b|s_mov_b32 s0, 0|s_mov_b32 s1, 0"},
		"a sync": {streams(inOrder, `'s_mov_b32 s0, 0', {'sync': 'x'}, 's_mov_b32 s2, s1'`, `'s_mov_b32 s1, 0', {'sync': 'x', 'text': 's_barrier'}`),
			"s_mov_b32 s0, 0|s_mov_b32 s1, 0|s_barrier|s_mov_b32 s2, s1"},
		"a sync named twice": {streams(inOrder, `{'sync': 'x'}, 's_mov_b32 s0, 1', {'sync': 'x'}`, `'s_mov_b32 s0, 0', {'sync': 'x'}, {'sync': 'x'}, 's_mov_b32 s0, 2'`),
			"s_mov_b32 s0, 0|s_mov_b32 s0, 1|s_mov_b32 s0, 2"},
		"the end comes last":  {streams(inOrder, `'s_mov_b32 s0, 0', 's_endpgm'`, `'s_mov_b32 s1, 0'`), "s_mov_b32 s0, 0|s_mov_b32 s1, 0|s_endpgm"},
		"a locked end too":    {streams(inOrder, `{'lock': 'branch'}, 's_endpgm', {'unlock': true}`, `'s_mov_b32 s1, 0'`), "s_mov_b32 s1, 0|s_endpgm"},
		"a nop counts":        {streams(``, `'v_readlane_b32 s0, v0, 0', 's_nop 2', 'v_readlane_b32 s1, v1, s0'`), "v_readlane_b32 s0, v0, 0|s_nop 2|s_nop 0|v_readlane_b32 s1, v1, s0"},
		"an idle drain":       {streams(``, `'ds_write_b32 v0, v1', {'wait': {'drain': ['load', 'ds']}}`), "ds_write_b32 v0, v1|s_waitcnt lgkmcnt(0)"},
		"a wait for nothing":  {streams(``, `'s_waitcnt -1'`), "s_waitcnt vmcnt(63) lgkmcnt(15) expcnt(7)"},
		"recomputed waits":    {streams(`'explicit_waits': 'recompute',`, `'ds_read_b32 v1, v0', {'wait': 'zero'}, 's_waitcnt 0', 'v_mov_b32 v2, v1'`), "ds_read_b32 v1, v0|s_waitcnt lgkmcnt(0)|v_mov_b32 v2, v1"},
		"stores on gfx10":     {streams(`'arch': 'gfx1030',`, `{'wait': {'load': 1, 'store': 2}}`), "s_waitcnt vmcnt(1)|s_waitcnt_vscnt null, 2"},
		"a stream's symbols":  {streams(``, `'.set A, 4', 'ds_read_b32 v[A+1], v0', 'v_mov_b32 v0, v5'`), ".set A, 4|ds_read_b32 v[A+1], v0|s_waitcnt lgkmcnt(0)|v_mov_b32 v0, v5"},
		"a comment is no way": {streams(`'annotate': true,`, `{'wait': {'ds': 0, 'comment': 'a\rs_endpgm\n/*'}}`), "s_waitcnt lgkmcnt(0) // a|// s_endpgm|// /*"},
		"another buffer": {streams(``, `{`+fill+`, 'lds': 1}, {'text': 'ds_read_b32 v1, v0', 'lds': 0}, {'text': 's_barrier', 'lds': [0]}, 'ds_read_b32 v2, v0'`),
			"buffer_load_dword v0, s[0:3], 0 offen lds|ds_read_b32 v1, v0|s_waitcnt lgkmcnt(0)|s_barrier|s_waitcnt vmcnt(0)|ds_read_b32 v2, v0"},
		"a drain across a back edge": {streams(``, `'top:', {'wait': {'drain': ['store']}}, 'buffer_store_dword v0, off, s[0:3], 0', 's_cbranch_scc1 top'`),
			"top:|s_waitcnt vmcnt(0)|buffer_store_dword v0, off, s[0:3], 0|s_cbranch_scc1 top"},
		"a wait across a back edge": {streams(hardware, `'top:', 'v_mov_b32 v3, v1', 'global_load_dword v1, v0, s[0:1]', 'global_load_dword v2, v0, s[0:1]', 's_cbranch_scc1 top'`),
			"top:|s_waitcnt vmcnt(1)|v_mov_b32 v3, v1|global_load_dword v1, v0, s[0:1]|global_load_dword v2, v0, s[0:1]|s_cbranch_scc1 top"},
		"a branch skips its label's wait": {streams(hardware, `{'text': 'top:', 'wait': {'load': 0}}, 'v_mov_b32 v2, v1', 'global_load_dword v1, v0, s[0:1]', 's_cbranch_scc1 top'`),
			"s_waitcnt vmcnt(0)|top:|s_waitcnt vmcnt(0)|v_mov_b32 v2, v1|global_load_dword v1, v0, s[0:1]|s_cbranch_scc1 top"},
		"xcnt is not recomputed":      {streams(`'arch': 'gfx1250', 'explicit_waits': 'recompute',`, `'s_wait_loadcnt 0', 's_wait_xcnt 1'`), "s_wait_xcnt 1"},
		"a range that runs past v255": {streams(`'arch': 'gfx1250',`, `'ds_load_b128 v[254:257], v0'`), "ds_load_b128 v[254:257], v0"},
		"capitals twice":              {streams(``, `'s_mov_b32 S0, 0', 's_mov_b32 S0, 0'`), "s_mov_b32 s0, 0|s_mov_b32 s0, 0"},
		"a long nop":                  {streams(``, `'\ufeffs_nop 20'`), "s_nop 0xf|s_nop 4"},
		"capitals": {streams(``, `'.set A1, 4', 'DS_READ_B64 V[2:3], V1 OFFSET:A1 // V1', 'v_cndmask_b32 v0, V1, v4, VCC', 'DONE:', 's_branch DONE'`),
			".set A1, 4|DS_READ_B64 v[2:3], v1 offset:A1 // V1|v_cndmask_b32 v0, v1, v4, vcc|DONE:|s_branch DONE"},
		"a permute passes a fill": {streams(hardware, `{`+fill+`}, 'ds_bpermute_b32 v1, v2, v3', 'ds_read_b32 v4, v2'`),
			"buffer_load_dword v0, s[0:3], 0 offen lds|ds_bpermute_b32 v1, v2, v3|s_waitcnt vmcnt(0)|ds_read_b32 v4, v2"},
		"a hazard across a back edge": {streams(``, `'top:', 'v_readlane_b32 s1, v1, s0', 'v_readlane_b32 s0, v0, 0', 's_cbranch_scc1 top'`),
			"top:|s_nop 2|v_readlane_b32 s1, v1, s0|v_readlane_b32 s0, v0, 0|s_cbranch_scc1 top"},
		"a file as it is saved": {`{"arch": "MI300X", "streams": [{"assembly": "\ufeffDS_READ_B32 v1, v0 ; a\r\n\r\n/* b\r\nc */ v_mov_b32 v2, v1\r\n"}]}`,
			"DS_READ_B32 v1, v0 ; a|// /* b|s_waitcnt lgkmcnt(0)|v_mov_b32 v2, v1"},
	} {
		t.Run(name, func(t *testing.T) {
			got := post(t, "/schedule", c.request, "Accept", "text/plain").is(http.StatusOK).Body.String()
			if want := strings.ReplaceAll(c.want, "|", "\n") + "\n"; got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
			assemble(t, post(t, "/schedule", c.request).schedule().Arch, got)
		})
	}
}

func TestScheduleRows(t *testing.T) {
	post(t, "/schedule", streams(`'memory_latency_cycles': 100,`,
		`'top:', 'buffer_load_dword v1, off, s[0:3], 0', {'wait': {'load': 1}}, 'v_mov_b32 v2, v1', 's_cbranch_scc1 top'`)).has(`{
		"total_cycles": 116, "assumptions": {"memory_latency_cycles": 100, "waves": 1},
		"loops": [{"label": "top", "first_line": 1, "last_line": 6, "cycles_per_iteration": 136, "stall_cycles_by_cause": {"wait_vmem": 100}}],
		"rows": [{}, {"start_cycle": 0}, {"warnings": [{"code": "wait_tightened"}]},
			{"wait": {"load": 0}, "start_cycle": 108, "stall_cycles": 96, "cause": "wait_vmem"}, {"start_cycle": 112, "cause": null}]}`)
	post(t, "/schedule", streams(``, `{'text': 'ds_read2_b32 v[2:3], v0 offset1:1', 'address': '8*lane'}`)).has(`{"rows": [{"warnings": [{"code": "not_modelled"}]}]}`)
	post(t, "/schedule", streams(``, `{'text': 'top:', 'wait': {'ds': 0}}, 's_cbranch_scc1 top'`)).has(`{
		"loops": [{"first_line": 2, "last_line": 3, "cycles_per_iteration": 20}], "rows": [{"text": "top:", "wait": {"ds": 0}}, {"index": 1}]}`)
	post(t, "/schedule", streams(``)).has(`{"assembly": "", "rows": [], "total_cycles": 0}`)
}

func TestIndependentStreams(t *testing.T) {
	const (
		carry  = `{'lock': 'scc'}, 's_add_u32 s%d, s8, s9', 's_addc_u32 s1%[1]d, s8, s9', {'unlock': true}`
		filled = `{'lock': 'm0'}, 's_mov_b32 m0, %d', {` + fill + `}, {'unlock': true}`
		masked = `{'lock': 'branch'}, 's_and_saveexec_b64 s[4:5], s[6:7]', 'v_mov_b32 v1, 0', '%s', {'unlock': true}`
		write  = `'v_mov_b32 v1, 0'`
		read   = `'v_mov_b32 v2, v1'`
		meet   = `{'sync': 'x'}`
	)
	for name, c := range map[string]struct {
		first, second string
		words         string // of the refusal, if any
	}{
		"reads only":                {read, `'v_mov_b32 v3, v1'`, ""},
		"a read":                    {write, read, "reads v1"},
		"a write":                   {read, write, "reads v1"},
		"what is left":              {write, `'v_mov_b32 v1, 1'`, "writes v1"},
		"part of a range":           {`'ds_read_b128 v[0:3], v9'`, `'v_mov_b32 v8, v3'`, "reads v3"},
		"a sync between":            {write + "," + meet, meet + "," + read, ""},
		"a sync before both":        {meet + "," + write, meet + "," + read, "reads v1"},
		"two writes before a sync":  {write + "," + meet + "," + read, write + "," + meet, "writes v1"},
		"both overwritten":          {write + "," + meet + "," + write, write + "," + meet, ""},
		"scc that nobody reads":     {`'s_add_u32 s0, s8, s9'`, `'s_add_u32 s1, s8, s9'`, ""},
		"scc unlocked":              {`'s_add_u32 s0, s8, s9', 's_addc_u32 s2, s8, s9'`, `'s_add_u32 s1, s8, s9'`, "reads scc"},
		"scc locked":                {fmt.Sprintf(carry, 0), fmt.Sprintf(carry, 1) + `, 's_add_u32 s2, s8, s9'`, ""},
		"scc locked too late":       {`'s_add_u32 s0, s8, s9', {'lock': 'scc'}, 's_addc_u32 s2, s8, s9', {'unlock': true}`, `'s_add_u32 s1, s8, s9'`, "reads scc"},
		"m0 locked by both":         {fmt.Sprintf(filled, 0), fmt.Sprintf(filled, 256), ""},
		"m0 locked by one":          {fmt.Sprintf(filled, 0), `'s_mov_b32 m0, 4'`, "reads m0"},
		"m0 written before a lock":  {fmt.Sprintf(filled, 0), `'s_mov_b32 m0, 4',` + fmt.Sprintf(filled, 256), "reads m0"},
		"vcc":                       {`'v_cmp_eq_u32 vcc, v0, v0', 'v_cndmask_b32 v1, v0, v0, vcc'`, `'v_add_co_u32 v2, vcc, v0, v0'`, "reads vcc"},
		"exec changed":              {fmt.Sprintf(masked, "s_nop 0"), `'v_mov_b32 v2, 0'`, "reads exec"},
		"exec restored":             {fmt.Sprintf(masked, "s_or_b64 exec, exec, s[4:5]"), `'v_mov_b32 v2, 0'`, ""},
		"exec moved back":           {fmt.Sprintf(masked, "s_mov_b64 exec, s[4:5]"), `'v_mov_b32 v2, 0'`, ""},
		"exec restored from others": {fmt.Sprintf(masked, "s_mov_b64 exec, s[6:7]"), `'v_mov_b32 v2, 0'`, "reads exec"},
		"read in the next iteration": {`{'sync': 'a', 'text': 'top:'}, ` + read + "," + meet + "," + write + `, {'sync': 'b', 'text': 's_cbranch_scc1 top'}, ` + write,
			`{'sync': 'a'},` + meet + "," + write + `, {'sync': 'b'}`, "writes v1"},
		"a stream outside the loop's syncs": {`{'sync': 'a', 'text': 'top:'}, {'sync': 'b', 'text': 's_cbranch_scc1 top'}`, write, "inside or outside"},
		"a lock taken at a sync":            {`{'sync': 'x', 'lock': 'scc'}, ` + write + `, {'unlock': true}`, meet + "," + read, ""},
		"a lock taken after it":             {meet + `, {'lock': 'scc'}, ` + write + `, {'unlock': true}`, meet + "," + read, "reads v1"},
		"a write after that lock":           {`{'sync': 'x', 'lock': 'scc'}, {'unlock': true}, ` + write, meet + "," + read, "reads v1"},
		"a branch locked at a sync": {`{'sync': 'a', 'text': 'top:'}, {'sync': 'b', 'lock': 'branch'}, 's_cmp_eq_u32 s0, 0', 's_cbranch_scc1 top', {'unlock': true}`,
			`{'sync': 'a'}, 's_add_u32 s1, s1, 1', {'sync': 'b'}, ` + write, ""},
		"a skip before a sync":        {write + "," + meet, `{'lock': 'branch'}, 's_cbranch_scc1 end', 'v_mov_b32 v5, 0', 'end:', {'unlock': true},` + meet + "," + read, ""},
		"a write that may be skipped": {`'s_mov_b32 m0, 4'`, `{'lock': 'branch'}, 's_cbranch_scc1 end', 's_mov_b32 m0, 0', 'end:', 's_mov_b32 s0, m0', {'unlock': true}`, "reads m0"},
		"overwritten on one path":     {write + "," + meet, write + "," + meet + `, {'lock': 'branch'}, 's_cbranch_scc1 end', ` + write + `, 'end:', {'unlock': true}`, "writes v1"},
		"a loop under one lock":       {`{'lock': 'branch'}, 'top:', 's_cbranch_scc1 top', {'unlock': true}`, write, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := post(t, "/schedule", streams(``, c.first, c.second))
			if c.words == "" {
				r.is(http.StatusOK)
				return
			}
			r.is(http.StatusUnprocessableEntity).says(c.words, "stream 0, index", "stream 1, index")
			post(t, "/schedule", streams(`'allow_shared_registers': true,`, c.first, c.second)).is(http.StatusOK)
		})
	}
}

func TestScheduleRefusals(t *testing.T) {
	const first, second, other = "/streams/0/instructions/0", "/streams/0/instructions/1", "/streams/1/instructions/0"
	checkRefusals(t, "/schedule", http.StatusUnprocessableEntity, []refusalCase{
		{`{"arch": "gfx942"}`, "/streams", "required"},
		{`{"arch": "gfx942", "streams": [{}]}`, "/streams/0", "either"},
		{`{"arch": "gfx942", "streams": [{"assembly": "s_nop 0\n\n.rept 2"}]}`, "/streams/0/assembly", "line 3"},
		{streams(`'procedure': 'best',`), "/procedure", "round_robin"},
		{streams(`'cost': 'none',`), "/cost", "min_nops"},
		{streams(`'effort': 11,`), "/effort", "at most 10"},
		{streams(``, `'s_nop 0', 'v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]'`), second, "gfx942 has no instruction"},
		{streams(``, `'v_mov_b32 v[0, v1'`), first, "expected"},
		{streams(``, `'ds_read_b32 v0, v1 ofset:4'`), first, `no modifier "ofset"`},
		{streams(``, `'ds_read2_b32 v[0:1], v1 offset:4'`), first, "no modifier"},
		{streams(``, `'ds_read2_b32 v[0:1], v1 offset1:256'`), first, "0 to 255"},
		{streams(``, `'ds_read_b32 v0, v1 offset:65536'`), first, "0 to 65535"},
		{streams(``, `'s_getpc_b64 s[0:1]'`, `'s_nop 0'`), first, "scc lock"},
		{streams(``, `'v_mov_b32 v0'`), first, "takes 2"},
		{streams(``, `'s_nop 0 // a\ns_endpgm'`), first, "line break"},
		{streams(``, `'s_nop 0 /* a'`), first, "not closed"},
		{streams(``, `'.long 0xbf810000'`), first, "data"},
		{streams(``, `'s_nop 0 :: v_mov_b32 v0, v1'`), first, "pairs"},
		{streams(`'arch': 'gfx1201',`, `'v_dual_mov_b32 v0, v1'`), first, "pairs"},
		{streams(`'arch': 'gfx1250',`, `'v_mov_b32 v256, 0'`), first, "register bank"},
		{streams(``, `'s_nop 201'`), first, "at most 200"},
		{streams(``, `'s_branch 3'`), first, "needs a label"},
		{streams(``, `'a:', 'a:'`), second, "also at"},
		{streams(``, `'.set A, 1'`, `'.set A, 2'`), other, "own names"},
		{streams(``, `'s_set_gpr_idx_off'`), first, "cannot be scheduled"},
		{streams(`'arch': 'gfx1030',`, `'image_load v[0:3], v[0:1], s[0:7] dmask:0xf dim:SQ_RSRC_IMG_2D'`), first, "not modelled"},
		{streams(`'arch': 'gfx90a',`, `'v_mfma_f32_16x16x4bf16_1k a[0:15], v[0:1], v[2:3], a[0:15]'`), first, "hardware"},
		{streams(``, `7`), first, "a line of assembly"},
		{streams(``, `{'txt': ''}`), first + "/txt", "text, addresses"},
		{streams(``, `{'wait': {'lgkm': 0}}`), first + "/wait/lgkm", "load, store"},
		{streams(``, `{'wait': {'ds': -1}}`), first + "/wait/ds", "at least 0"},
		{streams(``, `{'wait': {'drain': ['tensor']}}`), first + "/wait/drain/0", "no tensor counter"},
		{streams(``, `{'text': 's_nop 0', 'address': 'lane'}`), first + "/address", "only an LDS instruction"},
		{streams(``, `{'text': 'ds_read_b32 v0, v1', 'address': 'lane'}`), first + "/address", "multiple of 4"},
		{streams(``, `{'text': 'ds_read_b32 v0, v1', 'addresses': [0]}`), first + "/addresses", "workgroup_size"},
		{streams(``, `{'text': 'ds_read_b32 v0, v1', 'lds': [0, 1]}`), first + "/lds", "only a barrier"},
		{streams(``, `{'lock': 'exec'}`), first + "/lock", "branch, m0"},
		{streams(``, `{'lock': 'm0', 'unlock': true}`), first + "/unlock", "not both"},
		{streams(``, `{'lock': 'm0'}`, `{'lock': 'm0'}, {'unlock': true}`), first, "without releasing"},
		{streams(``, `{'lock': 'vcc'}, {'lock': 'm0'}`), second, "in the order"},
		{streams(``, `{'sync': 'a'}, {'sync': 'b'}`, `{'sync': 'b'}, {'sync': 'a'}`), first, "deadlock"},
		{streams(``, `{'sync': 'a'}, {'sync': 'a'}`, `{'sync': 'a'}`), second, "fewer times"},
		{streams(inOrder, `{'lock': 'm0'}, {'sync': 'a'}, {'unlock': true}`, `{'lock': 'm0'}, {'unlock': true}, {'sync': 'a'}`), second, "release m0"},
		{streams(inOrder, `{'lock': 'scc'}, {'sync': 'a'}, {'unlock': true}`, `'s_nop 0', {'sync': 'a'}`), second, "shuts the others out"},
		{streams(``, `{'sync': 'a', 'text': 's_barrier'}`, `{'sync': 'a', 'text': 's_barrier'}`), other, "only one"},
		{streams(``, `'s_barrier'`, `'s_nop 0'`), first, "branch lock"},
		{streams(``, `'s_endpgm', 's_nop 0'`, `'s_nop 0'`), first, "branch lock"},
		{streams(``, `'top:', {`+fill+`}, 's_cbranch_scc1 top'`), "/streams/0/instructions/2", "hardware"},
		{streams(`'strict_locks': true,`, `'s_branch out'`), first, "needs the branch lock"},
		{streams(`'strict_locks': true,`, `'v_mov_b32 v0, v1', 's_addc_u32 s0, s1, s2'`), second, "reads scc"},
	})
	post(t, "/schedule", streams(`'strict_locks': true,`, `{'lock': 'branch'}, {'lock': 'scc'}, 's_cbranch_scc1 out', {'unlock': true}, {'unlock': true}`)).is(http.StatusOK)
}

func TestScheduleLimits(t *testing.T) {
	request := func(streams, entries int) string {
		return `{"arch": "gfx942", "streams": ` + repeated(`{"instructions": `+repeated(`"s_nop 0"`, entries)+`}`, streams) + `}`
	}
	post(t, "/schedule", strings.ReplaceAll(request(1, 16_001), "s_nop 0", "s_nop 199")).
		refuses(http.StatusRequestEntityTooLarge, "/streams/0/instructions/16000", "wait states")
	post(t, "/schedule", request(256, 1)).is(http.StatusOK)
	post(t, "/schedule", request(257, 1)).refuses(http.StatusRequestEntityTooLarge, "/streams", "256 streams")
	post(t, "/schedule", `{"procedure": "search", `+request(256, 196)[1:]).refuses(http.StatusRequestEntityTooLarge, "/streams", "entries times streams")
	post(t, "/schedule", request(2, 100_000), "Accept", "text/plain").is(http.StatusOK)
	post(t, "/schedule", request(3, 66_667)).refuses(http.StatusRequestEntityTooLarge, "/streams/2", "200000 instructions")
	post(t, "/schedule", marshal(object{"arch": "gfx942", "streams": []object{{"assembly": strings.Repeat(";\n", 200_001)}}})).
		refuses(http.StatusRequestEntityTooLarge, "/streams/0/assembly", "200000 instructions")
}
