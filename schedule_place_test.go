package ldsperf_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/compiled"
)

func TestInstructionsKeepTheirPlace(t *testing.T) {
	const (
		load1, load2, load3 = "global_load_b32 v1, v0, s[0:1]", "global_load_b32 v2, v0, s[0:1]", "global_load_b32 v3, v9, s[0:1]"
		read                = "ds_load_b32 v9, v0"
		move, other         = "v_mov_b32 v20, 0", "v_mov_b32 v21, 0"
		release             = "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"
		hint                = "s_delay_alu instid0(VALU_DEP_1)"
		asyncLoad           = "global_load_async_to_lds_b32 v0, v0, s[0:1]"
		asyncStore          = "global_store_async_from_lds_b32 v0, v0, s[0:1]"
	)
	lines := func(lines ...string) string { return strings.Join(lines, "|") }
	for name, c := range map[string]struct {
		arch    string
		streams []string
		want    string
	}{
		"a clause": {"gfx1100", []string{lines("s_clause 0x1", load1, load2), lines(move, other)}, lines("s_clause 0x1", load1, load2, move, other)},
		"a wait for its first member": {"gfx1100", []string{lines(read, "s_clause 1", load3, load1)},
			lines(read, "s_waitcnt lgkmcnt(0)", "s_clause 1", load3, load1)},
		"a wait for a later member": {"gfx1100", []string{lines(read, "s_clause 2", load1, load2, load3)},
			lines(read, "s_clause 0x1", load1, load2, "s_waitcnt lgkmcnt(0)", load3)},
		"the caller's wait inside": {"gfx1100", []string{lines("s_clause 3", load1, "s_waitcnt vmcnt(0)", load2, load3)},
			lines(load1, "s_waitcnt vmcnt(0)", "s_clause 0x1", load2, load3)},
		"a clause cut short": {"gfx1100", []string{lines("s_clause 5", load1), move}, lines(load1, move)},
		"a lock inside":      {"gfx1100", []string{lines("s_clause 1", load1, "lock", load2, "unlock"), move}, lines(load1, move, load2)},
		"a hint": {"gfx1100", []string{lines(read, hint, "v_mov_b32 v8, v9"), lines(move, other)},
			lines(read, move, "s_waitcnt lgkmcnt(0)", hint, "v_mov_b32 v8, v9", other)},
		"a release": {"gfx1100", []string{lines("s_nop 0", release, "s_endpgm"), lines(move, other, "s_mov_b32 s5, 0")},
			lines(move, other, "s_nop 0", release, "s_mov_b32 s5, 0", "s_endpgm")},
		"a release with a load pending": {"gfx1201", []string{release, load1}, lines(load1, "s_wait_loadcnt 0", release)},
		"the caller's nop":              {"gfx1201", []string{"s_nop 2"}, "s_nop 2"},
		"banks": {"gfx1250", []string{lines("s_set_vgpr_msb 64", move, other, "s_set_vgpr_msb 0x4000"), lines(move, other)},
			lines("s_set_vgpr_msb 64", move, "s_set_vgpr_msb 0x4000", move, "s_set_vgpr_msb 0x40", other, "s_set_vgpr_msb 0x4000", other, "s_set_vgpr_msb 0x0")},
		"a wait for the real register": {"gfx1250", []string{lines("s_set_vgpr_msb 64", read, "s_set_vgpr_msb 0", "v_mov_b32 v8, v9", "s_set_vgpr_msb 1", "v_mov_b32 v8, v9")},
			lines("s_set_vgpr_msb 64", read, "s_set_vgpr_msb 0", "v_mov_b32 v8, v9", "s_set_vgpr_msb 1", "s_wait_dscnt 0", "v_mov_b32 v8, v9")},
		"copies in two queues": {"gfx1250", []string{lines(asyncLoad, asyncStore, asyncStore, read, "ds_store_b32 v0, v0")},
			lines(asyncLoad, "s_wait_asynccnt 0", asyncStore, asyncStore, read, "s_wait_asynccnt 0", "ds_store_b32 v0, v0")},
	} {
		reply, fault := roundRobin(t, c.arch, c.streams...)
		if got := strings.ReplaceAll(strings.TrimSpace(reply.Assembly), "\n", "|"); fault != nil || got != c.want {
			t.Errorf("%s: %v\ngot  %s\nwant %s", name, fault, got, c.want)
		}
	}
}

func TestWhatCannotKeepItsPlaceIsRefused(t *testing.T) {
	for entries, want := range map[string]string{
		"s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)|v_mov_b32 v0, 0":              "vgprs_released",
		"s_cbranch_scc1 done|s_set_vgpr_msb 64|done:|v_mov_b32 v0, 0":       "banks_at_branch",
		"top:|v_mov_b32 v0, 0|s_set_vgpr_msb 64|s_cbranch_scc1 top":         "banks_at_branch",
		"s_clause length|s_load_b32 s2, s[0:1], 0|s_load_b32 s3, s[0:1], 4": "bad_operands",
	} {
		if _, fault := roundRobin(t, "gfx1250", entries); fault == nil || fault.Code != want {
			t.Errorf("%s: got %v, want %s", entries, fault, want)
		}
	}
}

// realOperands gives each vector instruction of some code as llvm-objdump reads it, with the registers that it really uses.
func realOperands(t *testing.T, assembly string) (lines []string) {
	object := testenv.Run(t, assembly, "llvm-mc-22", "-triple=amdgcn", "-mcpu=gfx1250", "-filetype=obj")
	for line := range strings.Lines(testenv.Run(t, object, "llvm-objdump-22", "-d", "-")) {
		if code, _, _ := strings.Cut(line, "//"); regexp.MustCompile(`^\t(v|ds|global)_.*v`).MatchString(code) {
			lines = append(lines, strings.TrimSpace(code))
		}
	}
	return lines
}

func TestEachStreamKeepsItsBanks(t *testing.T) {
	for seed := range 6 {
		request := ldsperf.ScheduleRequest{Arch: "gfx1250", Model: "hardware", Procedure: "random", Seed: int64(seed)}
		if seed == 0 {
			request.Procedure = "search"
		}
		var want []string
		for stream := range 3 {
			var entries []ldsperf.Entry
			var alone string
			add := func(format string, args ...any) {
				text := fmt.Sprintf(format, args...)
				entries, alone = append(entries, ldsperf.Entry{Text: text}), alone+text+"\n"
			}
			meet := func(text string) {
				entries = append(entries, ldsperf.Entry{Sync: "meet", Text: map[int]string{0: text}[stream]})
			}
			for part := range 3 {
				for step := range 4 {
					v := 32*stream + 8*part + 2*step
					add("s_set_vgpr_msb %d", (seed+1)*(stream+3)*(37*step+11)%256)
					add("v_fma_f32 v%d, v%[1]d, v%d, v%[1]d", v, v+1)
					add("ds_load_b32 v%d, v%d", v+1, v)
				}
				add("s_set_vgpr_msb %d", 85*stream)
				meet([]string{"top:", "s_cbranch_scc1 top", ""}[part])
			}
			request.Streams, want = append(request.Streams, ldsperf.Stream{Instructions: entries}), append(want, realOperands(t, alone)...)
		}
		reply, err := ldsperf.Schedule(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		// Printing the loop twice shows the banks that its second iteration has.
		before, rest, _ := strings.Cut(reply.Assembly, "top:\n")
		loop, after, _ := strings.Cut(rest, "s_cbranch_scc1 top\n")
		got := slices.Compact(slices.Sorted(slices.Values(realOperands(t, before+loop+loop+after))))
		if slices.Sort(want); !slices.Equal(got, want) || !strings.Contains(strings.Join(got, ""), "/*v") {
			t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		requireCleanAudit(t, "gfx1250", reply.Assembly)
	}
}

func requireCleanAudit(t *testing.T, arch, assembly string) {
	t.Helper()
	if faults := faultsOf(t, ldsperf.AuditRequest{Arch: arch, Assembly: assembly}); faults != nil {
		t.Fatalf("%s: %q in\n%s", arch, faults, assembly)
	}
}

// faultsOf lists the missing waits and the hazards of some code.
func faultsOf(t *testing.T, request ldsperf.AuditRequest) (faults []string) {
	t.Helper()
	reply, err := ldsperf.Audit(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range reply.Kernels {
		for _, wait := range k.Waits {
			if wait.Kind == "missing" {
				faults = append(faults, fmt.Sprint(wait.Line, ": ", wait.Fix))
			}
		}
		for _, hazard := range k.Hazards {
			faults = append(faults, fmt.Sprint(hazard.Line, ": ", hazard.Name))
		}
	}
	return faults
}

func TestTheReplySaysWhatIsLeftOpen(t *testing.T) {
	const mfma = "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[0:3]"
	const loop = "top:|" + mfma + "|global_load_dword v8, v9, s[0:1]|global_store_dword v9, v9, s[0:1]|s_cbranch_scc1 top"
	reply, fault := roundRobin(t, "gfx942", loop)
	if fault != nil {
		t.Fatal(fault)
	}
	end := reply.End
	if count, _ := end.Pending[0].Wait.Get(ldsperf.CounterLoad); len(end.Pending) != 1 || end.Pending[0].Index != 2 || end.Pending[0].Writes[0] != "v8" || count != 1 {
		t.Errorf("pending: %+v", end.Pending)
	}
	if len(end.Hazards) == 0 || end.Hazards[0].Text != mfma || end.Fix != "s_waitcnt vmcnt(0)\ns_nop 3" {
		t.Errorf("got %+v", end)
	}
	const uses = "\nv_add_f32 v10, v0, v8\n"
	requireCleanAudit(t, "gfx942", reply.Assembly+end.Fix+uses)
	if faults := faultsOf(t, ldsperf.AuditRequest{Arch: "gfx942", Assembly: reply.Assembly + uses}); len(faults) != 2 {
		t.Errorf("without the fix: %q", faults)
	}
	if ended, _ := roundRobin(t, "gfx942", loop+"|s_endpgm"); ended.End.Fix != "" || len(ended.End.Pending)+len(ended.End.Hazards) > 0 {
		t.Errorf("after s_endpgm: %+v", ended.End)
	}
	annotated, err := ldsperf.Schedule(t.Context(), ldsperf.ScheduleRequest{Arch: "gfx1250", Annotate: true, Streams: []ldsperf.Stream{streamOf("s_set_vgpr_msb 64|ds_load_b32 v1, v0")}})
	if err != nil || annotated.End.VGPRMSB != 64 || !strings.HasSuffix(annotated.Assembly, "// still pending: ds_load_b32 v1, v0; needs s_wait_dscnt 0\n// s_set_vgpr_msb is left at 0x40\n") {
		t.Errorf("%v: %s", err, annotated.Assembly)
	}
}

// Each kernel's instructions are dealt out to three streams in runs, with a sync between runs, so that every order is the compiler's.
// All the waits for memory are then worked out afresh.
func TestCompiledKernelsCutIntoStreams(t *testing.T) {
	body, comment := regexp.MustCompile(`(?ms)^\w+: +; @\w+\n(.*?)^\t\.section`), regexp.MustCompile(`;.*`)
	for _, id := range []target.ID{target.GFX908, target.GFX942, target.GFX1012, target.GFX1100, target.GFX1201, target.GFX1250} {
		scheduled := 0
		for _, match := range body.FindAllStringSubmatch(compiled.Assembly(t, target.Of(id)), -1) {
			if strings.Contains(match[1], "image_") || strings.Contains(match[1], "s_getpc") || strings.Contains(match[1], "movrel") || strings.Contains(match[1], "gpr_idx") {
				continue
			}
			request := ldsperf.ScheduleRequest{Arch: id.String(), Model: "hardware", ExplicitWaits: "recompute", Streams: make([]ldsperf.Stream, 3)}
			meet := func(owner int, text string) {
				for stream := range request.Streams {
					entry := ldsperf.Entry{Sync: "meet", Text: map[int]string{owner: text}[stream]}
					request.Streams[stream].Instructions = append(request.Streams[stream].Instructions, entry)
				}
			}
			for i, line := range strings.Split(comment.ReplaceAllString(match[1], ""), "\n") {
				owner := i / 7 % 3
				if i%7 == 0 {
					meet(owner, "")
				}
				if regexp.MustCompile(`:\s*$|branch|barrier|endpgm|setpc`).MatchString(line) {
					meet(owner, line)
				} else {
					request.Streams[owner].Instructions = append(request.Streams[owner].Instructions, ldsperf.Entry{Text: line})
				}
			}
			reply, err := ldsperf.Schedule(t.Context(), request)
			if err != nil {
				t.Fatalf("%s: %v", id, err)
			}
			testenv.Run(t, reply.Assembly, "llvm-mc-22", "-triple=amdgcn", "-mcpu="+id.String(), "-filetype=null")
			requireCleanAudit(t, id.String(), reply.Assembly)
			scheduled++
		}
		if scheduled < 4 {
			t.Errorf("%s: only %d kernels were scheduled", id, scheduled)
		}
	}
}

func sharedCases[T any](t *testing.T, name string) (cases []T) {
	text, err := os.ReadFile(testenv.Shared(t, "cases/"+name))
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestSharedPairsOfWaits(t *testing.T) {
	type pair struct {
		Name, Before, After, MIR string
		Options                  struct{ Arch string }
	}
	sameSpelling := strings.NewReplacer("0x0", "0", ".type f,@function\nf:\n", "")
	tried := 0
	for _, c := range sharedCases[pair](t, "llvm.json") {
		if !strings.Contains(c.MIR, "si-insert-waitcnts") {
			continue
		}
		tried++
		if faultsOf(t, ldsperf.AuditRequest{Arch: c.Options.Arch, Assembly: c.Before}) == nil {
			t.Errorf("%s: nothing is found", c.Name)
		}
		requireCleanAudit(t, c.Options.Arch, c.After)
		for _, model := range []ldsperf.Model{"hardware", "rocroller"} {
			request := ldsperf.ScheduleRequest{Arch: c.Options.Arch, Model: model, Streams: []ldsperf.Stream{{Assembly: sameSpelling.Replace(c.Before)}}}
			reply, err := ldsperf.Schedule(t.Context(), request)
			if want := strings.ReplaceAll(sameSpelling.Replace(c.After), "expcnt(0) lgkmcnt(0)", "lgkmcnt(0) expcnt(0)"); err != nil || reply.Assembly != want {
				t.Errorf("%s, %s: %v: got\n%swant\n%s", c.Name, model, err, reply.Assembly, want)
			}
		}
	}
	if tried < 6 {
		t.Errorf("only %d pairs are about waits", tried)
	}
}

func TestSharedCopiesIntoLDS(t *testing.T) {
	type finding struct {
		Name             string
		Request, Control ldsperf.AuditRequest
		Error            struct{ Lines []int }
	}
	tried := 0
	for _, c := range sharedCases[finding](t, "findings.json") {
		if !strings.Contains(c.Request.Assembly, "tensor_") && !strings.Contains(c.Request.Assembly, "async") {
			continue
		}
		tried++
		if faults := faultsOf(t, c.Request); len(faults) != 1 || !strings.HasPrefix(faults[0], fmt.Sprint(c.Error.Lines[0], ": s_wait_")) {
			t.Errorf("%s: got %q", c.Name, faults)
		}
		if c.Control.Assembly != "" && faultsOf(t, c.Control) != nil {
			t.Errorf("%s: the control has a fault", c.Name)
		}
	}
	if tried < 2 {
		t.Errorf("only %d cases have copies", tried)
	}
}

// However clauses, hints, locks, syncs and comments are mixed, every clause that is printed has only one stream's loads.
func TestRandomStreamsKeepTheirClauses(t *testing.T) {
	random, clauses := rand.New(rand.NewPCG(4, 13)), 0
	procedures := []ldsperf.Procedure{"priority", "sequential", "round_robin", "random", "cooperative", "search"}
	for round := range 600 {
		request := ldsperf.ScheduleRequest{Arch: "gfx1250", Model: "hardware", Procedure: procedures[round%len(procedures)]}
		for stream := range 3 {
			var entries []ldsperf.Entry
			for part := range 2 {
				for range random.IntN(5) {
					v := func() int { return 10*stream + random.IntN(6) }
					load := func() string { return fmt.Sprintf("global_load_b32 v%d, v%d, s[0:1] ; stream %d", v(), v(), stream) }
					text := []string{
						"s_clause 0x2|" + load() + "|// between|" + load() + "|" + load(), "s_clause 1|" + load() + "|lock|" + load() + "|unlock",
						"s_delay_alu instid0(VALU_DEP_1)|// a note", fmt.Sprintf("v_mov_b32 v%d, v%d", v(), v()), "s_set_vgpr_msb 85|// a note", "s_set_vgpr_msb 0",
					}[random.IntN(6)]
					entries = append(entries, streamOf(text).Instructions...)
				}
				if part == 0 {
					entries = append(entries, ldsperf.Entry{Sync: "meet"})
				}
			}
			if stream == round%4 {
				entries = append(entries, streamOf("s_nop 0|// last|s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)|s_endpgm").Instructions...)
			}
			request.Streams = append(request.Streams, ldsperf.Stream{Instructions: entries})
		}
		reply, err := ldsperf.Schedule(t.Context(), request)
		if err != nil {
			t.Fatalf("round %d: %v", round, err)
		}
		requireCleanAudit(t, "gfx1250", reply.Assembly)
		lines := slices.DeleteFunc(strings.Split(reply.Assembly, "\n"), func(line string) bool { return strings.HasPrefix(line, "//") })
		for i, line := range lines {
			var last int
			if _, err := fmt.Sscanf(line, "s_clause %v", &last); err != nil {
				continue
			}
			clauses++
			_, owner, _ := strings.Cut(lines[i+1], ";")
			if owner == "" || slices.ContainsFunc(lines[i+1:i+2+last], func(member string) bool { return !strings.HasSuffix(member, owner) }) {
				t.Fatalf("a broken clause:\n%s", reply.Assembly)
			}
		}
		if _, after, _ := strings.Cut(reply.Assembly, "DEALLOC"); regexp.MustCompile(`\bv\d`).MatchString(after) {
			t.Fatalf("a VGPR after its release:\n%s", reply.Assembly)
		}
	}
	if clauses < 500 {
		t.Errorf("only %d clauses were printed", clauses)
	}
}
