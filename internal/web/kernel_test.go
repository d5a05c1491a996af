package web_test

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
)

// fragment has a 2-way conflict in each pass of line 2, whose result line 3 uses too early.
const fragment = "v_lshlrev_b32 v1, 3, v0\nds_read2_b32 v[2:3], v1 offset0:2 offset1:1\nv_mov_b32 v4, v2 ; " + markup + "\n"

const editor = "[name=assembly]"

func (p tab) openFragment(text string) {
	p.Helper()
	p.open("#kernel?arch=gfx942")
	p.set(editor, text)
}

func kernelNamed(name, code string) string {
	return name + ":\n" + code + "\ns_endpgm\n.amdhsa_kernel " + name + "\n.end_amdhsa_kernel\n"
}

func TestKernelReport(t *testing.T) {
	inBrowser(t, map[string]func(tab){
		"the example assembles, and says what is safe, what bounds it and what to change": func(p tab) {
			p.open("#kernel")
			p.expect(shown+".headline", "The example, tile_product on gfx942", "not safe, with 2 errors")
			if got := strings.Join(p.texts(shown + ".part > h3")[:3], " "); got != "Is it safe? What bounds its hot loop? What should change?" {
				p.Errorf("the parts are %s", got)
			}
			p.expect(shown+".safety tbody tr", "Line 24", "missing wait", "lgkmcnt(0)")
			p.expect(shown+".speed .lead", ".Lnext_tile", "bound by the LDS")
			p.expect(shown+".bounds:has(.bad)", "It takes", "Matrix unit alone", "Memory alone")
			p.expect(shown+".activity:has(.mark.matrix):has(.mark.lds):has(.mark.barrier)", "Group 0, wave 0", "Group 7, wave 0", "Cycle", "Line 24: issues to: Matrix unit")
			p.expect(shown+".resources", "VGPRs24", "LDS bytes4,096", "Waves on a SIMD8", "limited by")
			p.expect(shown+".changes tbody tr", "bank conflict", "4-way", "a workgroup saves")
			p.expect(shown+`[data-line="16"].in-loop:has(.bar)`, "s_waitcnt vmcnt(0)", "waiting for memory")

			p.press(shown+".findings .link", kb.Enter)
			p.expect("tr:focus", "v[12:13], v[14:15]")
			p.press(shown+".chooser.kind :checked", kb.ArrowRight)
			p.expectCount(shown+".changes tbody tr", 2)
			testenv.Run(p, p.value(editor), "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942")
		},

		"a buffer is drawn before and after its layout": func(p tab) {
			p.open("#kernel")
			p.expect(shown+".changes .lead", "fall to 0", "Occupancy stays")
			before, after := p.texts(shown+".changes .card:first-child .bank"), p.texts(shown+".changes .card:last-child .bank")
			if len(before) != 16*32 || before[32] != "0" || len(after) != len(before) || fmt.Sprint(before) == fmt.Sprint(after) {
				p.Errorf("banks before: %v\nafter: %v", before, after)
			}
			p.expect(shown+".changes .copyable", "new offset", "offset")
		},

		"a race shows its two lines and waves": func(p tab) {
			p.open("#kernel?arch=gfx942&workgroup=128")
			p.set(editor, "v_lshlrev_b32 v1, 2, v0\nds_write_b32 v1, v0\nv_xor_b32 v1, 256, v1\nds_read_b32 v2, v1\ns_waitcnt 0\nglobal_store_dword v1, v2, s[0:1]\ns_endpgm")
			p.expect(shown+".race", "Wave 0", "Wave 1", "Line 2ds_write_b32 v1, v0", "Line 4ds_read_b32 v2, v1")
		},

		"an LDS line leads to its bank map, one pass for each address": func(p tab) {
			p.openFragment(fragment)
			p.expect(shown+`[data-line="2"]`, "2-way")
			p.press(shown+`[data-line="2"] button`, kb.Enter)
			p.await(`dialog [aria-busy="false"]`)
			p.expectCount("dialog .phase", 4)
			p.expect("dialog .phase", "2 cycles", "Lane 1: byte 16, bank 4")
			p.expect("dialog .phase:nth-child(3)", "second address", "Lane 1: byte 12, bank 3")

			run(p, chromedp.KeyEvent(kb.Escape))
			p.await(`body:not(:has(dialog)) [data-line="2"] button:focus`)
		},

		"markup in a comment or a kernel's name stays text": func(p tab) {
			p.openFragment(fragment)
			p.expect(shown+`[data-line="3"]`, markup)
			p.set(editor, "0000000000000000 <"+markup+">:\n\ts_endpgm // 000000000000: BF810000\n")
			p.expect(shown+".headline", markup+" on gfx942")
			p.expectCount("#injected", 0)

			p.open("#kernel?" + url.Values{"file": {"absent"}, "file_name": {markup}}.Encode())
			p.expect(shown+".headline", markup)
			p.expectCount("#injected", 0)
		},

		"a long C++ name is shortened": func(p tab) {
			name := "_Z4gemmI" + strings.Repeat("8LongName", 90) + "Evv"
			p.openFragment(kernelNamed(name, "v_nop"))
			if got := p.texts(shown + ".headline")[0]; !strings.HasPrefix(got, "gemm<…> on gfx942") {
				p.Errorf("the headline is %.200s", got)
			}
		},

		"each kernel has its own report, and the choice outlasts an edit and a reload": func(p tab) {
			text := kernelNamed("first", "s_nop 0") + kernelNamed("second", fragment) + kernelNamed("third", "ds_write_b32 v0, v0")
			p.openFragment(text)
			p.expect(shown+".headline", "3 kernels")
			p.expect(shown+".chooser.shown label:has(:checked)", "second", "1 error")
			p.press(shown+".listing td button", kb.Enter)
			p.await(`dialog [aria-busy="false"]`)
			p.expect("dialog .phase", "Lane 1: byte 16, bank 4")
			run(p, chromedp.KeyEvent(kb.Escape))

			p.press(shown+".chooser.shown :checked", kb.ArrowRight)
			p.set(editor, "; a comment\n"+text)
			p.reload()
			p.expect(shown+".chooser.shown label:has(:checked)", "third")
		},

		"a kernel argument settles an address": func(p tab) {
			p.openFragment("s_load_dword s2, s[0:1], 16\ns_waitcnt lgkmcnt(0)\nv_mul_lo_u32 v1, s2, v0\nds_read_b32 v2, v1\n")
			p.expect(shown+".headline", "Not everything was understood")
			p.expect(shown+`[data-line="4"]`, "“Kernel arguments”")
			p.set("[name=kernargs]", "16:128, 20:0")
			p.expect(shown+`[data-line="4"]`, "32-way", "bank map")
		},

		"a long listing turns to a finding's line, and stays there": func(p tab) {
			text := strings.Repeat("v_mov_b32 v9, 0\n", 1200) + fragment
			p.openFragment(text)
			p.expectCount(shown+".listing tbody tr", 500)
			p.press(shown+".findings .link", kb.Enter)
			p.expect("tr:focus", "1203", "missing wait")
			p.set(editor, text+"v_nop\n")
			p.expectCount(shown+`[data-line="1203"]`, 1)

			p.press(shown+`[aria-label="Edit line 1203"]`, kb.Enter)
			p.await(shown + "textarea:focus")
			eval[chromedp.Void](p, `document.activeElement.dispatchEvent(new Event("scroll"))`)
			p.expect(shown+".gutter", "1202\n1203\n1204")
		},

		"errors name their field and line": func(p tab) {
			p.openFragment("s_nop 0\n\nds_read_b32 v[1:, v2\n")
			p.expectFault(editor, "Line 3")
			p.set(editor, fragment)
			p.set("[name=workgroup]", "64by2")
			p.expectFault("[name=workgroup]", " ")
			p.set("[name=workgroup]", "")
			p.set("[name=arch]", "")
			p.expectFault("[name=arch]", "“GPU” is required")
		},

		"a trace shows measured beside predicted, and calibrates": func(p tab) {
			trace, err := os.ReadFile(testenv.Shared(p, "cases/timing/trace/code.json"))
			if err != nil {
				p.Fatal(err)
			}
			p.open("#kernel?arch=gfx950&workgroup=256")
			p.upload("form", "code.json", string(trace))
			p.expect(shown+".measured", "Measured", "Predicted", "s_waitcnt")
			p.expect(shown+".listing thead", "Measured", "Predicted")
			p.expectCount(shown+".cure", 0)
			p.screenshot("trace")
			p.click("Use these")
			if p.value("[name=memory_latency_cycles]") == "" {
				p.Error("the calibration was not taken")
			}
		},

		"a code object is audited, with no editor": func(p tab) {
			p.open("#kernel")
			p.upload("form", "tile.o", string(binaries.Assemble(p, p.value(editor), "gfx942")))
			p.reload()
			p.expect(shown+".headline", "tile_product on gfx942", "2 errors")
			p.expect(shown+".listing tbody", "ds_read_b128 v[8:11], v2 0x")
			p.expectCount(shown+":is(.cure, label:not([hidden]) textarea)", 0)
			p.click("Pin this one")
			p.expect(shown+".variants .lead", "too close to call")
		},

		"two variants stand side by side": func(p tab) {
			p.open("#kernel")
			p.upload(".variants", "padded.s", strings.Replace(p.value(editor), "v_lshl_add_u32 v2, v2, 7, v3", "v_lshlrev_b32 v2, 4, v0", 1))
			p.reload()
			p.expect(shown+".variants .lead", "The other is faster", "longer for the same matrix flops", "only because it is wrong")
			p.expect(shown+".variants table", "The other: padded.s", "Conflict cycles")
			p.expectCount(shown+".variants .bounds", 2)
			p.screenshot("variants")
			p.click("Stop comparing")
			p.expectCount(shown+".variants table", 0)
		},
	})
}
