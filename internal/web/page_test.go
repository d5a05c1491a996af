package web_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var views = []string{"access", "layout", "kernel", "schedule"}

func TestPage(t *testing.T) {
	inBrowser(t, map[string]func(tab){
		// go test ./internal/web -artifacts keeps the screenshots.
		"every view opens on an answer that fits the window": func(p tab) {
			for _, width := range []int64{1280, 390} {
				run(p, chromedp.EmulateViewport(width, 800))
				for _, view := range views {
					p.open("#" + view)
					p.expectCount(shown+".fault", 0)
					p.expect(shown+".command", "curl -s")
					if over := eval[int](p, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
						p.Errorf("%s is %d pixels wider than a window of %d", view, over, width)
					}
					cut := eval[[]string](p, `[...document.querySelectorAll(%s)].filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.ariaLabel ?? box.className)`, shown+":is(.scroller, .card)")
					if len(cut) > 0 {
						p.Errorf("%s cuts off %q in a window of %d", view, cut, width)
					}
					p.screenshot(fmt.Sprint(view, "-", width))
				}
			}
		},

		"the keyboard reaches every control": func(p tab) {
			for _, view := range views {
				p.open("#" + view)
				controls := eval[int](p, `window.unreached = new Set([...document.querySelectorAll("a, button, select, textarea, summary, input:not([type=radio]), :checked:is(input)")]
					.filter((control) => control.checkVisibility()));
					addEventListener("focusin", (event) => unreached.delete(event.target));
					unreached.size + document.querySelectorAll("[tabindex='0']").length + 2`)
				for range controls {
					run(p, chromedp.KeyEvent(kb.Tab))
				}
				if left := eval[[]string](p, "[...unreached].map((control) => control.outerHTML)"); len(left) > 0 {
					p.Errorf("%s: Tab never reaches %q", view, left)
				}
			}
		},

		"the front door is the Kernel view": func(p tab) {
			p.open("")
			p.expect("nav [aria-current]", "Kernel")
		},

		"in every view, work outlasts another view and a reload, and the example can be undone": func(p tab) {
			for view, work := range map[string][2]string{
				"access": {"[name=address]", "32*lane"}, "layout": {"[name=row]", "lane/16"}, "schedule": {"textarea", "v_nop"}, "kernel": {"textarea", "v_nop"},
			} {
				other := map[bool]string{true: "layout", false: "access"}[view == "access"]
				p.open("#" + view)
				p.set(work[0], work[1])
				p.follow(`nav [href="#`+other+`"]`, other)
				p.reload()
				p.follow(`nav [href="#`+view+`"]`, view)
				p.expectValue(work[0], work[1])

				p.click("Back to the example")
				if p.value(work[0]) == work[1] {
					p.Errorf("%s does not go back to its example", view)
				}
				p.click("Undo")
				p.expectValue(work[0], work[1])
			}
		},

		"Back returns to the last try, past those that failed": func(p tab) {
			p.open("#access?opcode=ds_read_b32")
			for _, address := range []string{"128*lane", "132*", "132*lane"} {
				p.set("[name=address]", address)
			}
			p.back()
			p.expectValue("[name=address]", "128*lane")
			p.expect(shown+".headline", "32-way")
		},

		"a link starts at the top, with the keyboard on the heading": func(p tab) {
			run(p, chromedp.EmulateViewport(390, 600))
			p.open("#layout")
			p.follow(shown+"tbody a", "access")
			p.expect(shown+"h2:focus", "access cost")
			if top := eval[float64](p, "scrollY"); top != 0 {
				p.Errorf("the page is scrolled to %v", top)
			}
		},

		"work is shown while a reply is awaited": func(p tab) {
			const isShown = `document.querySelector(%s).checkVisibility()`
			p.open("#access")
			if eval[bool](p, isShown, shown+".working") || !eval[bool](p, `document.querySelector(%s).requestSubmit(); `+isShown, shown+"form", shown+".working") {
				p.Error("the sign of work is not shown just while there is some")
			}
		},

		"no message speaks of the API": func(p tab) {
			ofTheAPI := regexp.MustCompile(`\?\w+=|\b[a-z]+_(bytes|size|cycles|cu)\b|\b(kernargs|kinds|arch|curl|the body|index \d)\b|--data|/targets|"model"`)
			for _, c := range []struct{ fragment, text string }{
				{"#kernel", "v_nop"}, {"#kernel?arch=gfx942", "hello"}, {"#kernel?arch=gfx942&workgroup=0", ""}, {"#kernel?kernargs=16:x", ""},
				{"#kernel?memory_latency_cycles=-1", ""}, {"#kernel?dynamic_lds_bytes=-1", ""}, {"#kernel?grid=0", ""},
				{"#kernel?arch=gfx942", "s_load_dword s2, s[0:1], 16\ns_waitcnt 0\nv_mul_lo_u32 v1, s2, v0\nds_read_b32 v2, v1"},
				{"#layout?cols=68&kinds=swizzle", ""}, {"#layout?element_bytes=3", ""}, {"#layout?rows=", ""}, {"#layout?max_extra_bytes=-1", ""},
				{"#access?opcode=ds_reed", ""}, {"#access?model=rocroller&address=lane", ""}, {"#access?workgroup_size=2000", ""},
				{"#schedule?" + url.Values{"instructions": {"a:", "a:"}}.Encode(), ""},
			} {
				p.open(c.fragment)
				if c.text != "" {
					p.set("textarea", c.text)
				}
				said := strings.Join(p.texts(shown+":is(.fault, .warnings, .findings)"), "\n")
				if found := ofTheAPI.FindString(said); said == "" || found != "" {
					p.Errorf("%s speaks of %q: %s", c.fragment, found, said)
				}
			}
		},

		"the reference has a way back": func(p tab) {
			run(p, chromedp.Navigate(p.server.URL+"/docs"))
			p.press("body > a", kb.Enter)
			p.settle()
			p.expect("nav [aria-current]", "Kernel")
		},

		"a service that has gone is reported": func(p tab) {
			p.open("#access")
			p.server.Close()
			p.set("[name=address]", "0")
			p.expect(shown+".fault", "did not answer")
		},
	})
}
