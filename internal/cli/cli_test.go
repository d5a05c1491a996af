package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"ldsperf"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
	"ldsperf/internal/testenv/triton"
)

type outcome struct {
	t        *testing.T
	status   int
	out, err string
}

func runWith(t *testing.T, stdin string, args ...string) outcome {
	var out, err strings.Builder
	status := Run(t.Context(), args, Streams{In: strings.NewReader(stdin), Out: &out, Err: &err})
	return outcome{t, status, out.String(), err.String()}
}

func run(t *testing.T, args ...string) outcome { return runWith(t, "", args...) }

// is checks the status, and that the two streams between them have each text.
func (o outcome) is(status int, texts ...string) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Errorf("got status %d, want %d:\n%.1500s%s", o.status, status, o.out, o.err)
	}
	for _, text := range texts {
		if !strings.Contains(o.out+o.err, text) {
			o.t.Errorf("there is no %q in:\n%.1500s%s", text, o.out, o.err)
		}
	}
	return o
}

func (o outcome) holds(want string) {
	o.t.Helper()
	if err := testenv.HoldsJSON(o.out, want); err != nil {
		o.t.Errorf("%v\n%s", err, o.err)
	}
}

const example = "../../examples/kernel.s"

func exampleText(t *testing.T) string { return testenv.Run(t, "", "cat", example) }

func TestExitStatuses(t *testing.T) {
	o := run(t, "audit", example).is(Failed, "kernel.s:25: error: v6 is used", "25 | v_add_f32 v4, v4, v6", "Failed on 1 finding")
	if strings.Contains(o.out, "\x1b") || o.err != "" {
		t.Errorf("a pipe got colour or progress: %q %q", o.out, o.err)
	}
	for failOn, status := range map[string]int{"none": Passed, "hazard,incomplete": Passed, "Bank-Conflict": Failed, "note": Failed, "eror": NotAnalysed, "": NotAnalysed} {
		run(t, "audit", example, "--fail-on="+failOn).is(status)
	}
	runWith(t, exampleText(t), "audit", "-", "--listing").is(Failed, "<stdin>: neighbour_sums", "next_round:")
	run(t, "audit", "absent.s", example).is(NotAnalysed, "absent.s: error: no such file", "neighbour_sums")
	run(t, "audit", t.TempDir()).is(NotAnalysed, "no code")
	run(t, "audit", example, "--kernel", "gemm*").is(NotAnalysed, `--kernel: the file has no kernel "gemm*"`)
	run(t, "audit").is(NotAnalysed, "--help")
	run(t, "audti").is(NotAnalysed, "no command")
}

func TestTimeAddsThePredictionAndChangesNoFinding(t *testing.T) {
	t.Chdir("../..")
	const spilling = "top:\nscratch_store_dword off, v1, s0\ns_cbranch_scc1 top\ns_endpgm\n"
	kernel, err := os.ReadFile("examples/kernel.s")
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range []string{string(kernel), spilling} {
		plain, timed := runWith(t, input, "audit", "-", "--arch=gfx942", "--all").out, runWith(t, input, "audit", "-", "--arch=gfx942", "--all", "--time").out
		findings, prediction, _ := strings.Cut(timed, "\nTime\n")
		if !strings.HasPrefix(plain, findings) || strings.Contains(plain, "\nTime\n") || !strings.Contains(prediction, "cycles an iteration, bound by") {
			t.Errorf("got\n%s\nand with --time\n%s", plain, timed)
		}
	}
}

func TestOptionsThatFitNoKernel(t *testing.T) {
	const complaint = `--trips names "next_rund", which is the label of no loop`
	loopless := binaries.Write(t, t.TempDir(), "loopless.s", "v_nop\ns_endpgm")
	run(t, "audit", example, loopless, "--arch=gfx942", "--trips=next_rund=4").is(Failed, complaint)
	if o := run(t, "audit", example, loopless, "--arch=gfx942", "--trips=next_round=4"); o.err != "" {
		t.Errorf("one kernel has the loop, and yet: %s", o.err)
	}
	run(t, "audit", example, "--dynamic-lds-bytes=65536", "--fail-on=out_of_bounds").is(Failed, "the kernel cannot be launched", "may have 65536")
}

func TestMessagesNameFlags(t *testing.T) {
	const fragment = "s_load_dword s2, s[0:1], 16\ns_waitcnt lgkmcnt(0)\nv_mul_lo_u32 v1, s2, v0\nds_read_b32 v2, v1"
	for _, c := range []struct{ input, args, want string }{
		{fragment, "audit -", "--arch is required: the file names no target, so give one, as in --arch gfx942"},
		{fragment, "audit - --arch gfx942", "--workgroup 64x4"},
		{fragment, "audit - --arch gfx942 --kernarg 16=128", "32-way conflict"},
		{fragment, "audit - --arch gfx942 --kernarg n=128", `no argument "n"`},
		{fragment, "audit - --workgroup 0", "as in --workgroup 128x2"},
		{fragment, "audit - --kernarg 16=x", "as in --kernarg 16=32"},
		{fragment, "audit - --kernarg 16", "--kernarg: "},
		{fragment, "audit - --memory-latency-cycles=-1", "--memory-latency-cycles must be at least 0"},
		{"{", "analyze", "the file is not valid JSON"},
		{"{}", "analyze", "--arch is required"},
		{"{}", "optimize --arch gfx942 --rows many", "--rows: want an integer"},
		{"", "deduplicate", "the file is empty"},
	} {
		o := runWith(t, c.input, strings.Fields(c.args)...)
		if all := o.out + o.err; !strings.Contains(all, c.want) || regexp.MustCompile(`\?\w+=|the body|curl|GET /|kernargs`).MatchString(all) {
			t.Errorf("%s: want %q in %s", c.args, c.want, all)
		}
	}
}

func TestHelpAndItsExamples(t *testing.T) {
	t.Chdir("../..")
	for _, c := range commands {
		help := run(t, c.name, "--help").is(Passed, "Examples:").out
		if strings.Contains(help, "As openapi.yaml") {
			t.Errorf("optionHelp lacks an option of %s:\n%s", c.name, help)
		}
		if args := strings.Fields(strings.Split(c.examples, "\n")[0])[1:]; strings.HasPrefix(args[1], "examples/") {
			if run(t, args...).is(Passed).out == "" || !json.Valid([]byte(run(t, append(args, "--format=json")...).is(Passed).out)) {
				t.Errorf("%s prints no text or no JSON", args)
			}
		}
	}
	run(t, "analyze", "examples/analyze.json", "--arch", "MI300X", "--model", "hardware", "--format", "json").holds(`{"arch": "gfx942", "model": "hardware"}`)
}

func TestABuildTree(t *testing.T) {
	text, build := exampleText(t), t.TempDir()
	object := binaries.Assemble(t, text, "gfx942")
	linked := binaries.Link(t, object)
	host := binaries.Host(t, binaries.Bundle(binaries.Entry{TargetID: "gfx942", Content: linked}))
	for name, content := range map[string]string{
		"a/k.hsaco": string(linked), "a/k.o": string(object), "libk.so": string(binaries.Link(t, host)), "z/k.s": text,
		"z/other.s": strings.ReplaceAll(text, "gfx942", "gfx950"), "z/old.s": strings.ReplaceAll(text, "gfx942", "gfx803"),
		"main.o": string(binaries.Host(t)), "main.s": "movq %rax, %rbx", "notes.txt": "s_endpgm", "empty.o": "",
	} {
		binaries.Write(t, build, name, content)
	}
	run(t, "audit", build).is(Failed, "2 kernels in 2 files", "3 repeated kernels", "z/k.s:25: error", `old.s:`, "gfx803")
	run(t, "audit", build, "--arch=gfx942").is(Failed, "1 kernel in 1 file")
	run(t, "audit", filepath.Join(build, "libk.so")).is(Failed, "libk.so:", ", at 0x")
	run(t, "audit", filepath.Join(build, "a/k.o"), "--listing").is(Failed, "  0x0  ")
	run(t, "audit", build, "--objdump=/no/such/program").is(NotAnalysed, "--objdump", "z/k.s:25: error")

	broken := binaries.Write(t, build, "a/broken.hsaco", linked[:200])
	run(t, "audit", build, "--arch=gfx942", "--format=json").is(NotAnalysed, "cut off").holds(fmt.Sprintf(
		`{"files": [{"path": %q, "kernels": [{"name": "neighbour_sums"}]}, {"path": %q, "kernels": [], "errors": [{"code": "malformed"}]}]}`, filepath.Join(build, "z/k.s"), broken))
}

func TestATritonCache(t *testing.T) {
	cache := t.TempDir()
	kernel := triton.Compile(t, triton.Attention, target.Of(target.GFX942), triton.Config{Warps: 2, Cache: cache})
	run(t, "audit", cache, "--all").is(Passed, "attention on gfx942, workgroup 128x1x1", kernel.Source+":", "| scores = tl.dot(", "1 kernel in 1 file")
	run(t, "audit", sibling(kernel.Path, ".hsaco"), "--all").is(Passed, "workgroup 128x1x1", "| scores = tl.dot(")

	script := testenv.Shared(t, "cases/sources/triton_matmul.py")
	for _, warps := range []string{"4", "8"} {
		triton.Run(t, cache, script, "gfx942", "64", "64", "32", warps, "2")
	}
	o := run(t, "audit", cache, "--all").is(Passed, "workgroup 256x1x1", "workgroup 512x1x1", "triton_matmul.py:16: ", "3 kernels in 3 files")
	if elsewhere := regexp.MustCompile(`(?m)^\S*(amdgcn|standard\.py):\d+: .*`).FindString(o.out); elsewhere != "" {
		t.Errorf("a finding is not at the user's line: %s", elsewhere)
	}
	binaries.Write(t, "", sibling(kernel.Path, ".json"), `{"num_warps": 2, "warp_size": 64, "shared": 64}`)
	run(t, "audit", cache, "--fail-on=out_of_bounds").is(Failed, "[out_of_bounds]")
	run(t, "audit", kernel.Path, fmt.Sprint("--dynamic-lds-bytes=", kernel.SharedBytes), "--fail-on=out_of_bounds").is(Passed)
	binaries.Write(t, "", sibling(kernel.Path, ".json"), "{")
	run(t, "audit", cache).is(NotAnalysed, "attention.json cannot be read", "2 kernels")
}

func TestBaseline(t *testing.T) {
	text, project := exampleText(t), t.TempDir()
	sample, _ := filepath.Abs("testdata/baseline-1.json")
	t.Chdir(project)
	binaries.Write(t, project, "build/k.s", text)
	run(t, "audit", "build", "--write-baseline", "accepted.json").is(Passed)
	written := filepath.Join(project, "accepted.json")

	t.Chdir(t.TempDir())
	for name, c := range map[string]struct {
		changes []string
		status  int
	}{
		"unchanged":            {nil, Passed},
		"moved and renumbered": {[]string{"next_round:", "; a comment\n\nnext_round:", "v6", "v7"}, Passed},
		"other offsets":        {[]string{"ds_read_b32 v6, v3", "ds_read_b32 v6, v3 offset:4"}, Passed},
		"mended":               {[]string{"v_add_f32 v4, v4, v6", "s_waitcnt lgkmcnt(0)\nv_add_f32 v4, v4, v6"}, Passed},
		"one more like it":     {[]string{"ds_read_b32 v6, v3", "ds_read_b32 v6, v3\nds_read_b32 v7, v3"}, Failed},
		"another in its place": {[]string{"v_add_f32 v4, v4, v6", "v_mul_f32 v4, v4, v6"}, Failed},
		"another kernel":       {[]string{"neighbour_sums", "other"}, Failed},
	} {
		changed := strings.NewReplacer(c.changes...).Replace(text)
		if c.changes != nil && changed == text {
			t.Fatalf("%s changes nothing", name)
		}
		for _, baseline := range []string{written, sample} {
			t.Run(name, func(t *testing.T) {
				run(t, "audit", binaries.Write(t, ".", "moved.s", changed), "--baseline", baseline, "--fail-on=error,bank_conflict").is(c.status)
			})
		}
	}
	run(t, "audit", binaries.Write(t, ".", "k.o", binaries.Assemble(t, text, "gfx942")), "--baseline", written, "--fail-on=note").is(Passed)

	before, _ := os.ReadFile(written)
	run(t, "audit", "k.o", "absent.s", "--write-baseline", written).is(NotAnalysed, "was not written")
	if after, _ := os.ReadFile(written); string(after) != string(before) {
		t.Error("a failed run changed the baseline")
	}
	for content, want := range map[string]string{"{}": "not a baseline", "{": "not a baseline", `{"ldsperf_baseline": 2}`: "version 2"} {
		run(t, "audit", "k.o", "--baseline", binaries.Write(t, ".", "bad.json", content)).is(NotAnalysed, want)
	}
}

func TestOnlyWorseFindingsAreNew(t *testing.T) {
	conflicts := func(costs ...int) (findings []baselineFinding) {
		for i, cost := range costs {
			findings = append(findings, baselineFinding{Severity: ldsperf.SeverityWarning, CostCycles: cost, Fingerprint: fmt.Sprint(i)})
		}
		return findings
	}
	graver := conflicts(10)
	graver[0].Severity = ldsperf.SeverityError
	for want, findings := range map[string][]baselineFinding{
		"[true true]": conflicts(90, 10), "[false true]": conflicts(101, 10), "[true false]": conflicts(50, 50), "[false]": graver,
	} {
		if got := fmt.Sprint(match(findings, conflicts(10, 100))); got != want {
			t.Errorf("%v: got %s, want %s", findings, got, want)
		}
	}
}

// sarifSchema is the schema that OASIS publishes, from the copy in go-sarif's module.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	module := strings.TrimSpace(testenv.Run(t, "", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3"))
	source := testenv.Run(t, "", "cat", filepath.Join(module, "pkg/report/v210/sarif/schema.go"))
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(source[strings.Index(source, "{") : strings.LastIndex(source, "}")+1]))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err == nil {
		err = compiler.AddResource("sarif.json", document)
	}
	if err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestSARIF(t *testing.T) {
	schema, project := sarifSchema(t), t.TempDir()
	text := fmt.Sprintf(".file 1 %q\n.loc 1 7\nds_read_b32 v1, v0\n.loc 1 9\nv_mov_b32 v2, v1\ns_endpgm", filepath.Join(project, "my src/a.hip"))
	binaries.Write(t, project, "build/bare.o", binaries.Assemble(t, exampleText(t), "gfx942"))
	binaries.Write(t, project, "build/a.s", text)
	binaries.Write(t, project, "build/broken.hsaco", "\x7fELF")
	t.Chdir(project)
	run(t, "audit", "build/bare.o", "--write-baseline=accepted.json").is(Passed)
	for _, args := range []string{"build --arch=gfx942", "build --arch=gfx942 --baseline=accepted.json", "absent"} {
		o := run(t, strings.Fields("audit --format=sarif "+args)...).is(NotAnalysed)
		log, err := jsonschema.UnmarshalJSON(strings.NewReader(o.out))
		if err == nil {
			err = schema.Validate(log)
		}
		if err != nil {
			t.Fatalf("%s: %v", args, err)
		}
		o.holds(`{"version": "2.1.0", "runs": [{"invocations": [{"executionSuccessful": false}]}]}`)
		if args != "absent" {
			first, _ := json.Marshal(log.(map[string]any)["runs"].([]any)[0].(map[string]any)["results"].([]any)[0])
			outcome{t: t, out: string(first)}.holds(`{"ruleId": "missing_wait", "level": "error",
				"locations": [{"physicalLocation": {"artifactLocation": {"uri": "my%20src/a.hip"}, "region": {"startLine": 9}}}]}`)
		}
	}
}

type lineWriter chan string

func (w lineWriter) Write(p []byte) (int, error) {
	w <- string(p)
	return len(p), nil
}

func TestLongWorkShowsProgress(t *testing.T) {
	defer func(usual time.Duration) { progressDelay = usual }(progressDelay)
	progressDelay = 0
	lines := make(lineWriter, 100)
	p := startProgress(lines)
	defer p.stop()
	if line := <-lines; !strings.HasPrefix(line, "ldsperf: ") || !strings.HasSuffix(line, "reading\n") {
		t.Errorf("got %q", line)
	}
}

func TestACancelledAuditDoesNotPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	if status := Run(ctx, []string{"audit", example, "--fail-on=none"}, Streams{Out: &out, Err: &out}); status != NotAnalysed {
		t.Errorf("got %d: %s", status, &out)
	}
}

func FuzzBaseline(f *testing.F) {
	f.Add(testenv.Run(f, "", "cat", "testdata/baseline-1.json"))
	f.Fuzz(func(t *testing.T, content string) {
		if o := run(t, "audit", example, "--baseline", binaries.Write(t, t.TempDir(), "b.json", content)); (o.status == NotAnalysed) != strings.Contains(o.err, "--baseline") {
			t.Errorf("status %d: %s", o.status, o.err)
		}
	})
}
