package waitcount

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

func flowOf(t *testing.T, gpu target.ID, text string) *ir.Flow {
	t.Helper()
	return flowFor(t, target.Of(gpu), text)
}

func flowFor(t *testing.T, gpu target.Target, text string) *ir.Flow {
	t.Helper()
	decoder := asm.NewDecoder(gpu, nil)
	var code []*asm.Instruction
	for line := range strings.SplitSeq(text, "\n") {
		line, _ = asm.StripComments(line, false)
		in, err := decoder.Decode(line)
		if err != nil {
			t.Fatal(err)
		}
		in.Line, code = len(code)+1, append(code, in)
	}
	flow, err := ir.NewFlow(code)
	if err != nil {
		t.Fatal(err)
	}
	return flow
}

func audit(t *testing.T, gpu target.ID, text string, options AuditOptions) []Finding {
	t.Helper()
	findings, err := Audit(t.Context(), gpu, flowOf(t, gpu, text), options)
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func tryPlacing(t *testing.T, gpu target.Target, model target.Model, text string) ([]Placed, error) {
	t.Helper()
	rules, flow := For(gpu.ID, model), flowFor(t, gpu, text)
	var ops []*Op
	for _, in := range flow.Code {
		op := rules.Prepare(in)
		op.Explicit.Counts = Counts(in.Wait)
		ops = append(ops, &op)
	}
	placement, err := rules.Insert(t.Context(), flow, ops)
	return placement.Waits, err
}

func place(t *testing.T, gpu target.ID, model target.Model, text string) []Placed {
	t.Helper()
	waits, err := tryPlacing(t, target.Of(gpu), model, text)
	if err != nil {
		t.Fatal(err)
	}
	return waits
}

// insertInto returns the text with the waits that it lacks.
func insertInto(t *testing.T, gpu target.Target, model target.Model, text string) (string, error) {
	t.Helper()
	var lines []string
	original := strings.Split(text, "\n")
	waits, err := tryPlacing(t, gpu, model, text)
	for i, placed := range waits {
		lines = append(append(lines, placed.Need.Lines(gpu.ID)...), original[i])
	}
	return strings.Join(lines, "\n"), err
}

func withWaits(t *testing.T, gpu target.ID, model target.Model, text string) string {
	t.Helper()
	text, err := insertInto(t, target.Of(gpu), model, text)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// In these programs | ends a line.
func program(text string) string { return strings.ReplaceAll(text, "|", "\n") }

func TestWaitBeforeTheLastInstruction(t *testing.T) {
	const (
		read, write = "ds_read_b32 v1, v0|", "ds_write_b32 v0, v0|"
		load, store = "buffer_load_dword v1, off, s[0:3], 0|", "buffer_store_dword v0, off, s[0:3], 0|"
		use         = "v_mov_b32 v9, v1"
	)
	for _, c := range []struct {
		name                string
		gpu                 target.ID
		code                string
		rocRoller, hardware string
	}{
		{"a younger store", target.GFX942, load + store + use, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)"},
		{"stores apart", target.GFX1030, load + store + use, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0)"},
		{"global loads", target.GFX942, "global_load_dword v1, v0, s[0:1]|global_load_dword v2, v0, s[0:1]|" + use, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)"},
		{"an LDS read's address", target.GFX942, load + "ds_read_b32 v2, v1", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0)"},
		{"a scalar load among LDS ones", target.GFX942, read + "s_load_dword s4, s[0:1], 0|" + write + use, "s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(1)"},
		{"scalar buffer loads", target.GFX942, "s_buffer_load_dword s4, s[0:3], 0|s_buffer_load_dword s5, s[0:3], 0|s_mov_b32 s6, s4", "s_waitcnt lgkmcnt(0)", "s_waitcnt lgkmcnt(0)"},
		{"flat", target.GFX942, "flat_load_dword v1, v[2:3]|" + write + use, "s_waitcnt vmcnt(0) lgkmcnt(0)", "s_waitcnt vmcnt(0) lgkmcnt(0)"},
		{"flat is not counted", target.GFX942, load + "flat_load_dword v4, v[2:3]|" + use, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0)"},
		{"a returning atomic", target.GFX942, "buffer_atomic_add v1, off, s[0:3], 0 sc0|" + use, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0)"},
		{"a permute", target.GFX1201, "ds_bpermute_b32 v1, v0, v0|ds_load_b32 v2, v0|" + use, "s_wait_dscnt 1", "s_wait_dscnt 1"},
		{"a full counter", target.GFX942, read + strings.Repeat(write, 15) + use, "s_waitcnt lgkmcnt(15)", ""},
		{"a counter nearly full", target.GFX942, read + strings.Repeat(write, 14) + use, "s_waitcnt lgkmcnt(14)", "s_waitcnt lgkmcnt(14)"},
		{"the maximum is no wait on RDNA", target.GFX1030, load + strings.Repeat("buffer_load_dword v2, off, s[0:3], 0 lds|", 70) + use, "s_waitcnt vmcnt(62)", "s_waitcnt vmcnt(62)"},
		{"a load over a load", target.GFX942, load + load[:len(load)-1], "s_waitcnt vmcnt(0)", ""},
		{"a load over a load on gfx12", target.GFX1201, "global_load_b32 v1, v0, s[0:1]|global_load_b32 v1, v0, s[0:1]", "s_wait_loadcnt 0", "s_wait_loadcnt 0"},
		{"a store's data", target.GFX942, store + "v_mov_b32 v0, 0", "", ""},
		{"an export's data", target.GFX1030, "exp mrt0 v0, v0, v0, v0|v_mov_b32 v0, 0", "s_waitcnt expcnt(0)", "s_waitcnt expcnt(0)"},
		{"a load into LDS", target.GFX942, "buffer_load_dword v0, s[0:3], 0 offen lds|" + load + "ds_read_b32 v2, v0", "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(1)"},
		{"a tensor load at a barrier", target.GFX1250, "tensor_load_to_lds s[0:3], s[4:11]|s_barrier_signal -1", "s_wait_tensorcnt 0", "s_wait_tensorcnt 0"},
		{"a return", target.GFX942, load + "s_setpc_b64 s[30:31]", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0)"},
		{"the end", target.GFX942, load + "s_endpgm", "", ""},
	} {
		for model, want := range map[target.Model]string{target.RocRoller: c.rocRoller, target.Hardware: c.hardware} {
			waits := place(t, c.gpu, model, program(c.code))
			if got := strings.Join(waits[len(waits)-1].Need.Lines(c.gpu), "|"); got != want {
				t.Errorf("%s, %s: got %q, want %q", c.name, model, got, want)
			}
		}
	}
}

func TestFindings(t *testing.T) {
	const (
		loads = "global_load_dword v1, v0, s[0:1]|global_load_dword v2, v0, s[0:1]|"
		fill  = "buffer_load_dword v0, s[0:3], 0 offen lds|"
		drain = "s_waitcnt vmcnt(0)|"
	)
	apart := AuditOptions{AreApart: func(int, int) bool { return true }}
	judged := AuditOptions{IsJudged: func(int) bool { return true }}
	for _, c := range []struct {
		name, code string
		options    AuditOptions
		want       []string
	}{
		{name: "one alarm for one fix", code: loads + "v_mov_b32 v3, v2|v_mov_b32 v4, v1", want: []string{"3 missing s_waitcnt vmcnt(0)"}},
		{name: "a back edge", code: "top:|v_mov_b32 v3, v1|" + loads + "s_cbranch_scc1 top", want: []string{"2 missing s_waitcnt vmcnt(1)"}},
		{name: "both used", code: loads + drain + "v_mov_b32 v3, v1|v_mov_b32 v4, v2"},
		{name: "one used", code: loads + drain + "v_mov_b32 v3, v1", want: []string{"3 too_strict s_waitcnt vmcnt(1)"}},
		{name: "one used on the other path", code: loads + drain + "v_mov_b32 v3, v1|s_cbranch_scc1 other|s_endpgm|other:|v_mov_b32 v3, v2"},
		{name: "a fence", code: loads + drain + "s_barrier|v_mov_b32 v3, v1"},
		{name: "a store for a later barrier", code: loads + "global_store_dword v0, v0, s[0:1]|" + drain + "v_mov_b32 v3, v1|s_barrier"},
		{name: "a store alone", code: "global_store_dword v0, v0, s[0:1]|" + drain + "s_endpgm"},
		{name: "needless before a barrier", code: drain + "s_barrier"},
		{name: "needless", code: drain + "v_nop", want: []string{"1 redundant "}},
		{name: "a function's entry", code: drain + "v_nop", options: AuditOptions{Function: true}},
		{name: "needed from the second time round", code: "top:|" + drain + "v_mov_b32 v3, v2|" + loads + "s_cbranch_scc1 top"},
		{name: "after what is not known", code: loads + "buffer_frobnicate v1|v_mov_b32 v3, v2|" + drain},
		{name: "at a barrier", code: "ds_write_b32 v0, v1|s_barrier", want: []string{"2 suspect s_waitcnt lgkmcnt(0)"}},
		{name: "bytes that the caller judges", code: fill + "ds_read_b32 v1, v0", options: judged},
		{name: "other bytes", code: fill + "ds_read_b32 v1, v0", options: apart},
		{name: "unknown bytes", code: fill + "ds_read_b32 v1, v0", want: []string{"2 suspect s_waitcnt vmcnt(0)"}},
		{name: "a later wait stands in for a loosened one", code: loads + drain + "v_mov_b32 v3, v1|" + drain + "v_mov_b32 v4, v2", want: []string{"3 too_strict s_waitcnt vmcnt(1)"}},
		{name: "a later wait stands in for none", code: loads + drain + "v_mov_b32 v3, v2|" + drain + "v_mov_b32 v4, v1", want: []string{"5 redundant "}},
		{name: "needless only after a fix", code: loads + "v_mov_b32 v3, v2|" + drain + "v_mov_b32 v4, v2", want: []string{"3 missing s_waitcnt vmcnt(0)"}},
		{name: "each fix works alone", code: loads + "v_mov_b32 v3, v2|ds_read_b32 v5, v0|v_add_u32 v4, v1, v5", want: []string{"3 missing s_waitcnt vmcnt(0)", "5 missing s_waitcnt vmcnt(1) lgkmcnt(0)"}},
		{name: "used by what is not known", code: loads + drain + "v_mov_b32 v3, v1|v_frobnicate v4, v2"},
		{name: "used where a branch leaves", code: loads + drain + "v_mov_b32 v3, v1|s_cbranch_scc1 elsewhere"},
		{name: "two halves", code: "ds_read_u16_d16 v1, v0|ds_read_u16_d16_hi v1, v0 offset:2"},
	} {
		var got []string
		for _, f := range audit(t, target.GFX942, program(c.code), c.options) {
			got = append(got, fmt.Sprint(f.Index+1, " ", f.Kind, " ", strings.Join(f.Fix.Lines(target.GFX942), "|")))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestLineCountMatchesLines(t *testing.T) {
	for gpu := range target.Count {
		for set := range CounterSet(1) << asm.Counters {
			var c Counts
			for counter := range asm.Counters {
				if set.Has(counter) && counter.Maximum(gpu) > 0 {
					c.Tighten(counter, 1)
				}
			}
			if c.LineCount(gpu) != len(c.Lines(gpu)) {
				t.Fatalf("%s: %d lines for %q", gpu, c.LineCount(gpu), c.Lines(gpu))
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"s_waitcnt vmcnt(1) & lgkmcnt(2)", "s_waitcnt 0xc07f", "s_waitcnt_vscnt null, 3", "s_wait_loadcnt_dscnt 0x102\ns_wait_kmcnt 0"} {
		for gpu := range uint8(target.Count) {
			f.Add(gpu, text)
		}
	}
	f.Fuzz(func(t *testing.T, id uint8, text string) {
		gpu := target.Of(target.ID(id) % target.Count)
		wait, err := Parse(gpu, text)
		if err != nil || wait.Counts.Empty() {
			return
		}
		lines := wait.Counts.Lines(gpu.ID)
		again, err := Parse(gpu, strings.Join(lines, "\n"))
		if err != nil || again.Counts != wait.Counts {
			t.Fatalf("%q is printed as %q, which reads as %v, %v", text, lines, again.Counts, err)
		}
	})
}
