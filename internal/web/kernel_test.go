package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ldsperf/internal/testenv"
)

// fragment has a 2-way conflict in each pass of line 2, whose result line 3 uses too early.
const fragment = "v_lshlrev_b32 v1, 3, v0\nds_read2_b32 v[2:3], v1 offset0:2 offset1:1\nv_mov_b32 v4, v2 ; " + markup + "\n"

func (p tab) openFragment(text string) {
	p.Helper()
	p.open("#kernel?arch=gfx942")
	p.set("[name=assembly]", text)
}

func TestKernel(t *testing.T) {
	inBrowser(t, map[string]func(tab){
		"the example assembles, and its faults come worst first": func(p tab) {
			p.open("#kernel")
			p.expect(shown+".headline", "tile_product on gfx942", "1 missing wait")
			p.expectCount(shown+".warnings", 0)
			p.expect(shown+".findings tbody tr", "Line 24", "missing wait", "lgkmcnt(0)")
			p.expect(shown+`[data-line="16"].in-loop`, "s_waitcnt vmcnt(0)", "waiting for memory")
			p.expect(shown+`[data-line="20"]`, "conflict", "4-way")
			p.expectCount(shown+`[data-line="16"] .stall-bar`, 1)

			p.press(shown+".findings button", kb.Enter)
			p.expect("tr:focus", "v[12:13], v[14:15]")
			p.press(shown+".chooser.kind :checked", kb.ArrowRight)
			p.expect(shown+".chooser.kind label:has(:checked)", "missing wait · 1")
			p.expectCount(shown+".findings tbody tr", 1)
			testenv.Run(p, p.value("[name=assembly]"), "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942")
		},

		"an LDS line leads to its bank map, one pass for each address": func(p tab) {
			p.openFragment(fragment)
			p.expect(shown+`[data-line="2"]`, "2-way, 4 conflict cycles")
			p.press(shown+`[data-line="2"] button`, kb.Enter)
			p.await(`dialog [aria-busy="false"]`)
			p.expectCount("dialog .phase", 4)
			p.expect("dialog .phase", "2 cycles", "Lane 1: byte 16, bank 4")
			p.expect("dialog .phase:nth-child(3)", "second address", "Lane 1: byte 12, bank 3")

			run(p, chromedp.KeyEvent(kb.Escape))
			p.await(`body:not(:has(dialog)) [data-line="2"] button:focus`)
		},

		"a file is opened, kept over a reload, and left out of the URL": func(p tab) {
			folder := p.TempDir()
			name := filepath.Join(folder, "kernel.s")
			if err := os.WriteFile(name, []byte("\ufeff"+strings.ReplaceAll(fragment, "\n", "\r\n")), 0o600); err != nil {
				p.Fatal(err)
			}
			p.open("#kernel?arch=gfx942&workgroup=64x2")
			run(p, chromedp.SetUploadFiles(chromedp.CSS(shown+"[type=file]"), []string{name}))
			p.await(shown + `[data-line="2"] button`)
			p.expect(shown+".figures", "64 × 2")
			if reply := p.runCommand(folder); !strings.Contains(reply, `"missing_waits":1`) {
				p.Errorf("the command gave %.300s", reply)
			}

			run(p, chromedp.Reload())
			p.settle()
			if got := p.value("[name=assembly]"); got != fragment || strings.Contains(p.fragment(), "ds_read") {
				p.Errorf("after a reload of %s, the file is %q", p.fragment(), got)
			}
		},

		"markup in a comment or a kernel's name stays text": func(p tab) {
			p.openFragment(fragment)
			p.expect(shown+`[data-line="3"]`, markup)
			p.expectCount("#injected", 0)

			p.set("[name=assembly]", "0000000000000000 <"+markup+">:\n\ts_endpgm // 000000000000: BF810000\n")
			p.expect(shown+".headline", markup+" on gfx942")
			p.expectCount("#injected", 0)
		},

		"each kernel of a file has its own report and maps": func(p tab) {
			p.openFragment(kernelNamed("first", "s_nop 0") + kernelNamed("second", fragment))
			p.expect(shown+".headline", "2 kernels")
			p.expectCount(shown+".listing td button", 0)
			p.press(shown+".chooser.kernel :checked", kb.ArrowRight)
			p.press(shown+".listing td button", kb.Enter)
			p.await(`dialog [aria-busy="false"]`)
			p.expect("dialog .phase", "Lane 1: byte 16, bank 4")
		},

		"a kernel argument settles an address": func(p tab) {
			p.openFragment("s_load_dword s2, s[0:1], 16\ns_waitcnt lgkmcnt(0)\nv_mul_lo_u32 v1, s2, v0\nds_read_b32 v2, v1\n")
			p.expect(shown+".headline", "Not everything was understood")
			p.expect(shown+`[data-line="4"]`, "unknown address")
			p.set("[name=kernargs]", "16:128")
			p.expect(shown+`[data-line="4"]`, "32-way", "bank map")
		},

		"a long listing turns to the line of a finding": func(p tab) {
			p.openFragment(strings.Repeat("v_mov_b32 v9, 0\n", 1200) + fragment)
			p.expectCount(shown+".listing tbody tr", 500)
			p.press(shown+".findings button", kb.Enter)
			p.expect("tr:focus", "1203", "missing wait")
		},

		"errors name their field and line": func(p tab) {
			p.openFragment("s_nop 0\n\nds_read_b32 v[1:, v2\n")
			p.expectFault("[name=assembly]", "Line 3")
			p.set("[name=assembly]", fragment)
			p.set("[name=workgroup]", "64by2")
			p.expectFault("[name=workgroup]", " ")
			p.set("[name=workgroup]", "")
			p.set("[name=arch]", "")
			p.expectFault("[name=arch]", " ")
		},
	})
}

func kernelNamed(name, code string) string {
	return name + ":\n" + code + "\ns_endpgm\n.amdhsa_kernel " + name + "\n.end_amdhsa_kernel\n"
}
