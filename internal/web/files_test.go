package web_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"ldsperf/internal/testenv/binaries"
)

// upload chooses a file with the picker under a selector, and returns the file's folder.
func (p tab) upload(under, name, content string) string {
	p.Helper()
	path := binaries.Write(p, p.TempDir(), name, content)
	p.awaitNewTry(func() { run(p, chromedp.SetUploadFiles(chromedp.CSS(shown+under+" [type=file]"), []string{path})) })
	return filepath.Dir(path)
}

// awaitNewTry waits for the answer that follows an action, which need not start at once.
func (p tab) awaitNewTry(act func()) {
	p.Helper()
	eval[chromedp.Void](p, `{ delete document.body.dataset.moved; const before = location.hash;
		const timer = setInterval(() => { if (location.hash !== before && !location.hash.includes("file=example&file_name=&other=&")) { document.body.dataset.moved = ""; clearInterval(timer) } }, 10) }`)
	act()
	p.await("body[data-moved]")
	p.settle()
}

// download returns the name and the bytes that the Download button gives the browser.
func (p tab) download() (name, content string) {
	p.Helper()
	eval[chromedp.Void](p, `{ delete document.body.dataset.saved; const create = URL.createObjectURL;
		URL.createObjectURL = (blob) => { blob.arrayBuffer().then((bytes) => document.body.dataset.saved = new TextDecoder("utf-8", {ignoreBOM: true}).decode(bytes)); return create(blob) };
		HTMLAnchorElement.prototype.click = function () { document.body.dataset.name = this.download };
		document.querySelector("[data-download]").click() }`)
	p.await("body[data-saved]")
	return eval[string](p, "document.body.dataset.name"), eval[string](p, "document.body.dataset.saved")
}

func TestKernelFiles(t *testing.T) {
	inBrowser(t, map[string]func(tab){
		"a file is opened, named, kept over a reload, and left out of the URL": func(p tab) {
			const name = "it's a.s"
			p.open("#kernel?arch=gfx942&workgroup=64x2")
			folder := p.upload("form", name, "\ufeff"+strings.ReplaceAll(fragment, "\n", "\r\n"))
			p.expect(shown+".file", name)
			p.expect(shown+".resources", "64 × 2")
			if reply := p.runCommand(folder); !strings.Contains(reply, `"missing_waits":1`) {
				p.Errorf("the command gave %.300s", reply)
			}
			p.reload()
			p.expectValue(editor, fragment)
			if strings.Contains(p.fragment(), "ds_read") {
				p.Errorf("the URL is %s", p.fragment())
			}
		},

		"a file that is dropped on another view is opened": func(p tab) {
			p.open("#kernel?arch=gfx942")
			p.follow(`nav [href="#access"]`, "access")
			p.awaitNewTry(func() {
				eval[chromedp.Void](p, `{ const dataTransfer = new DataTransfer(); dataTransfer.items.add(new File([%s], "dropped.s"));
					document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true})) }`, fragment)
			})
			p.await(shown + `[data-line="2"] button`)
			p.expect(shown+".file", "dropped.s")
		},

		"bytes that a download would change are mentioned": func(p tab) {
			p.open("#kernel?arch=gfx942")
			p.upload("form", "latin.s", "; caf\xe9\n"+fragment)
			p.expect(shown+".notice", "not UTF-8")
		},

		"a file of 6 MB outlasts a reload": func(p tab) {
			p.open("#kernel?arch=gfx942")
			p.upload("form", "long.s", fragment+strings.Repeat("; "+strings.Repeat("x", 2000)+"\n", 3000))
			p.reload()
			p.expect(shown+".file", "long.s")
			p.expect(shown+".headline", "this fragment", "1 error")
		},

		"a browser that keeps no file says so": func(p tab) {
			p.open("#kernel?arch=gfx942")
			eval[chromedp.Void](p, `IDBObjectStore.prototype.put = () => { throw new DOMException("full", "QuotaExceededError") }; undefined`)
			p.set(editor, fragment)
			p.expect(shown+".notice", "will not keep")
			p.expect(shown+".headline", "1 error")
		},

		"a fix is applied, downloaded with the other lines as they were, and undone": func(p tab) {
			const broken = "\ufeffv_lshlrev_b32 v1, 2, v0\r\n\tds_read_b32 v2, v1  \r\n\tv_mov_b32 v4, v2"
			p.open("#kernel?arch=gfx942&workgroup=64")
			p.upload("form", "mine.s", broken)
			p.click("Apply")
			p.expect(shown+".headline", "no error found")
			if name, got := p.download(); name != "mine.s" || got != strings.Replace(broken, "\tv_mov", "\ts_waitcnt lgkmcnt(0)\r\n\tv_mov", 1) {
				p.Errorf("%s has %q", name, got)
			}
			p.reload()
			p.click("Undo the fix of line 3")
			p.expect(shown+".headline", "1 error")
			if _, got := p.download(); got != broken {
				p.Errorf("after the undo, the file is %q", got)
			}
			p.back()
			p.expect(shown+".headline", "no error found")
		},

		"advice deletes a line, and the service makes all the fixes at once": func(p tab) {
			p.open("#kernel?arch=gfx942&workgroup=64")
			p.set(editor, "v_nop\ns_waitcnt vmcnt(0)\ns_endpgm\n")
			p.click("Apply")
			p.expectValue(editor, "v_nop\ns_endpgm\n")

			p.set(editor, "ds_read_b32 v1, v0\nv_mov_b32 v2, v1\nglobal_load_dword v3, v0, s[0:1]\nv_mov_b32 v2, v3\ns_endpgm\n")
			p.click("Add all the missing")
			p.expect(shown+".headline", "no error found")
			p.expect(shown+".notice", "Predicted cycles")
			p.click("As it was before the waits")
			p.expect(shown+".variants table", "Errors02")
		},

		"the last file's launch is not applied to the next": func(p tab) {
			p.openFragment(fragment)
			p.set("[name=workgroup]", "128")
			p.set(editor, fragment+"v_nop\n")
			p.expectValue("[name=workgroup]", "128")

			p.upload("form", "next.s", "v_nop\nv_mov_b32 v1, 0\ns_endpgm\n")
			p.expectValue("[name=workgroup]", "")
			p.expect(shown+".notice", "Workgroup 128")
			p.click("Use it for this one")
			p.expect(shown+".resources", "Workgroup128")

			p.set(editor, fragment)
			p.expectValue("[name=workgroup]", "")
		},

		"a link to a file that is not here shows no findings, and keeps its options for the file": func(p tab) {
			p.open("#kernel?file=elsewhere&file_name=gemm.s&arch=gfx942&workgroup=128")
			p.expect(shown+".headline", "Open gemm.s")
			p.expectCount(shown+".findings", 0)
			p.expectValue(editor, "")
			p.upload("form", "gemm.s", fragment)
			p.expect(shown+".resources", "Workgroup128")
		},

		"the first release's link and stored text still open": func(p tab) {
			p.open("#kernel?arch=gfx942&workgroup=&kernargs=")
			p.expect(shown+".headline", "The example")
			eval[chromedp.Void](p, `sessionStorage.setItem("kernel", %s); history.replaceState(null, "", "#kernel?arch=gfx942&workgroup=64x2&kernargs=")`, fragment)
			for range 2 {
				p.reload()
				p.expectValue(editor, fragment)
				p.expect(shown+".resources", "64 × 2")
			}
		},
	})
}
