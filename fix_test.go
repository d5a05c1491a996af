package ldsperf

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
	"ldsperf/internal/testenv/compiled"
	"ldsperf/internal/testenv/replay"
)

func mustFix(t *testing.T, request FixRequest) FixReply {
	t.Helper()
	reply, err := Fix(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range reply.Kernels {
		for _, w := range k.Warnings {
			if w.Code == "not_proved" {
				t.Errorf("%s on %s: %s", k.Name, k.Arch, w.Message)
			}
		}
	}
	return reply
}

func TestFixKeepsEveryOtherByte(t *testing.T) {
	const before, added, after = "; caf\xe9 \n\n\tDS_READ_B32 v1, v0  // first\n", "\ts_waitcnt lgkmcnt(0)\n", "\tv_mov_b32 v2, v1 \n s_endpgm"
	for _, dress := range []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	} {
		reply := mustFix(t, FixRequest{Arch: "gfx942", Assembly: dress(before + after)})
		if want := dress(before + added + after); reply.Assembly != want {
			t.Errorf("got %q, want %q", reply.Assembly, want)
		}
		if k := reply.Kernels[0]; k.Before.Summary.MissingWaits != 1 || k.After.Summary.Errors != 0 || !slices.Equal(k.Applied, []FixKind{FixSafety}) {
			t.Errorf("got %+v", k)
		}
		if again := mustFix(t, FixRequest{Arch: "gfx942", Assembly: reply.Assembly}); again.Assembly != reply.Assembly || again.Diff != "" {
			t.Errorf("a second fix gave %s", again.Diff)
		}
	}
}

func TestFixDeclinesInsideAMacro(t *testing.T) {
	const text = ".macro use r\nv_mov_b32 v9, \\r\n.endm\nds_read_b32 v1, v0\nv_mov_b32 v2, v1\nds_read_b32 v3, v0\nuse v3\n"
	reply := mustFix(t, FixRequest{Arch: "gfx942", Assembly: text})
	k := reply.Kernels[0]
	if len(k.Declined) != 1 || k.Declined[0].Line != 7 || k.Declined[0].Rule != RuleMissingWait || !strings.Contains(k.Declined[0].Reason, "macro") {
		t.Errorf("declined %+v", k.Declined)
	}
	if k.Before.Summary.MissingWaits != 2 || k.After.Summary.MissingWaits != 1 || strings.Count(reply.Assembly, "s_waitcnt") != 1 {
		t.Errorf("got %+v in\n%s", k.After.Summary, reply.Assembly)
	}
}

// With no end to the trips, a load that advances through the LDS reaches any read, however far away. One that takes turns between two buffers does not.
func TestSafetyWaitsForALoadThatWanders(t *testing.T) {
	for step, waits := range map[string]int{"s_add_u32": 1, "s_xor_b32": 0} {
		text := asLines("v_lshlrev_b32 v4, 2, v0|s_mov_b32 s9, 0|top:|s_mov_b32 m0, s9|s_nop 0|global_load_lds_dword v[20:21], off|ds_read_b32 v2, v4 offset:25600|" +
			"s_waitcnt lgkmcnt(0)|v_add_u32 v9, v9, v2|" + step + " s9, s9, 256|s_sub_u32 s8, s8, 1|s_cbranch_scc0 top|s_endpgm")
		if got := mustFix(t, FixRequest{Arch: "gfx942", Assembly: text, Workgroup: Shape{64}}).Assembly; strings.Count(got, "vmcnt") != waits {
			t.Errorf("want %d waits for the load in\n%s", waits, got)
		}
	}
}

func TestFixWarnsOfCodeThatAConditionalLeavesOut(t *testing.T) {
	for test, warnings := range map[string]int{".ifdef": 1, ".ifndef": 0} {
		text := asLines("global_load_dword v1, v[20:21], off|s_waitcnt vmcnt(0)|s_waitcnt vmcnt(0)|" + test + " DEBUG|v_add_u32 v9, v9, v1|.endif|s_endpgm")
		k := mustFix(t, FixRequest{Arch: "gfx942", Assembly: text, Workgroup: Shape{64}, Fixes: []FixKind{FixWaits}}).Kernels[0]
		if len(k.Applied) != 1 || len(k.Warnings) != warnings || warnings > 0 && (k.Warnings[0].Code != "conditional" || !strings.Contains(k.Warnings[0].Message, "line 5")) {
			t.Errorf("%s: applied %v, with %+v", test, k.Applied, k.Warnings)
		}
	}
}

func TestSafetyUnderGivenArgumentsSaysSo(t *testing.T) {
	request := FixRequest{Arch: "gfx942", Workgroup: Shape{64}, Assembly: asLines("s_load_dword s8, s[0:1], 0|s_waitcnt lgkmcnt(0)|" +
		"global_load_dword v1, v[20:21], off|s_cmp_eq_u32 s8, 0|s_cbranch_scc1 skip|v_add_u32 v9, v9, v1|skip:|s_endpgm")}
	if k := mustFix(t, request).Kernels[0]; len(k.Applied) != 1 || len(k.Warnings) != 0 {
		t.Errorf("for any arguments, applied %v with %+v", k.Applied, k.Warnings)
	}
	request.Kernargs = Kernargs{0: 0}
	if k := mustFix(t, request).Kernels[0]; len(k.Warnings) != 1 || k.Warnings[0].Code != "given_arguments" {
		t.Errorf("got %+v", k.Warnings)
	}
}

func TestFixMakesOnlyTheKindsAskedFor(t *testing.T) {
	const loads = "ds_read_b32 v1, v0\nds_read_b32 v2, v0 offset:4\n"
	const text = "s_waitcnt vmcnt(0)\n" + loads + "s_waitcnt lgkmcnt(0)\nv_mov_b32 v3, v1\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v4, v2\ns_endpgm\n"
	const looser = loads + "s_waitcnt lgkmcnt(1)\nv_mov_b32 v3, v1\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v4, v2\ns_endpgm\n"
	for kind, want := range map[FixKind]string{FixSafety: text, FixWaits: looser, FixSchedule: text} {
		if got := mustFix(t, FixRequest{Arch: "gfx942", Assembly: text, Fixes: []FixKind{kind}}).Assembly; got != want {
			t.Errorf("%s gave\n%s", kind, got)
		}
	}
}

func TestFixRefusals(t *testing.T) {
	for pointer, request := range map[string]FixRequest{
		"/arch":     {Assembly: "s_endpgm"},
		"/fixes/1":  {Assembly: "s_endpgm", Arch: "gfx942", Fixes: []FixKind{FixWaits, "speed"}},
		"/effort":   {Assembly: "s_endpgm", Arch: "gfx942", Effort: 11},
		"/grid":     {Assembly: "s_endpgm", Arch: "gfx942", Grid: new(0)},
		"/assembly": {Assembly: "s_endpgm" + strings.Repeat("\n", Limits()["fixed_lines"]+1), Arch: "gfx942"},
	} {
		_, err := Fix(t.Context(), request)
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Pointer != pointer {
			t.Errorf("got %v, want a fault at %s", err, pointer)
		}
	}
	trace, err := os.ReadFile(testenv.Shared(t, "cases/timing/trace/code.json"))
	if _, refusal := Fix(t.Context(), FixRequest{Assembly: string(trace), Arch: "gfx942"}); err != nil || refusal == nil || !strings.Contains(refusal.Error(), "trace") {
		t.Errorf("a trace gave %v and %v", err, refusal)
	}
}

func TestFixTakesEveryOptionOfTheAudit(t *testing.T) {
	for field := range reflect.TypeFor[AuditRequest]().Fields() {
		own, found := reflect.TypeFor[FixRequest]().FieldByName(field.Name)
		if field.Name != "Binary" && field.Name != "FindingsOnly" && (!found || own.Type != field.Type || own.Tag.Get("json") != field.Tag.Get("json")) {
			t.Errorf("FixRequest lacks %s", field.Name)
		}
	}
}

var waitsAndNops = regexp.MustCompile(`(?m)^\s*(s_wait\w*|s_nop|v_nop)\b.*\n`)

// The replay is a model of the counters that shares no code with the audit.
func TestSafetyMendsCodeWithEveryWaitAndNopTornOut(t *testing.T) {
	for _, gpu := range []target.ID{target.GFX90A, target.GFX950, target.GFX1030, target.GFX1100, target.GFX1201, target.GFX1250} {
		whole := compiled.Assembly(t, target.Of(gpu))
		torn := waitsAndNops.ReplaceAllString(whole, "")
		reply := mustFix(t, FixRequest{Assembly: torn})
		errorsBefore := 0
		for _, k := range reply.Kernels {
			errorsBefore += k.Before.Summary.Errors
			if after := k.After.Summary; after.MissingWaits+after.Hazards > 0 || k.Declined != nil {
				t.Errorf("%s on %s: %+v, declined %+v", k.Name, gpu, after, k.Declined)
			}
		}
		if early := replay.EarlyUses(gpu.String(), reply.Assembly); errorsBefore == 0 || len(early) > 0 {
			t.Errorf("%s: there were %d errors, and the replay finds early uses on lines %v", gpu, errorsBefore, early)
		}
		binaries.Assemble(t, reply.Assembly, gpu.String())
		binaries.Assemble(t, mustFix(t, FixRequest{Assembly: whole, Fixes: []FixKind{FixWaits}}).Assembly, gpu.String())
	}
}
