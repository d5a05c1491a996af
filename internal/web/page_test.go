package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var views = []string{"access", "layout", "kernel", "schedule"}

func TestPage(t *testing.T) {
	inBrowser(t, map[string]func(tab){
		// go test ./internal/web -artifacts keeps the screenshots.
		"every view opens on an answer that fits the window": func(p tab) {
			for _, width := range []int64{1440, 375} {
				run(p, chromedp.EmulateViewport(width, 800))
				for _, view := range views {
					p.open("#" + view)
					p.expectCount(shown+".fault", 0)
					p.expect(shown+".command", "curl -s")
					if over := eval[int](p, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
						p.Errorf("%s is %d pixels wider than a window of %d", view, over, width)
					}
					name := filepath.Join(p.ArtifactDir(), fmt.Sprintf("%s-%d.png", view, width))
					if err := os.WriteFile(name, run(p, chromedp.FullScreenshot(100)), 0o600); err != nil {
						p.Error(err)
					}
				}
			}
		},

		"the keyboard reaches every control": func(p tab) {
			for _, view := range views {
				p.open("#" + view)
				controls := eval[int](p, `window.unreached = new Set([...document.querySelectorAll("a, button, select, textarea, summary, input:not([type=radio]), :checked:is(input)")]
					.filter((control) => control.checkVisibility()));
					addEventListener("focusin", (event) => unreached.delete(event.target));
					unreached.size + document.querySelectorAll("[tabindex='0']").length`)
				for range controls {
					run(p, chromedp.KeyEvent(kb.Tab))
				}
				if left := eval[[]string](p, "[...unreached].map((control) => control.outerHTML)"); len(left) > 0 {
					p.Errorf("%s: Tab never reaches %q", view, left)
				}
			}
		},

		"what was typed outlasts a visit to another view": func(p tab) {
			p.open("")
			p.set("[name=address]", "32*lane")
			p.follow(`nav [href="#layout"]`, "layout")
			p.expect("nav [aria-current]", "Layout")
			p.follow(`nav [href="#access"]`, "access")
			if got := p.value("[name=address]"); got != "32*lane" {
				p.Errorf("the formula is now %q", got)
			}
			p.press(shown+"[type=reset]", kb.Enter)
			p.settle()
			p.expect(shown+".command", "64*(lane%16)")
		},

		"a service that has gone is reported": func(p tab) {
			p.open("")
			p.server.Close()
			p.set("[name=address]", "0")
			p.expect(shown+".fault", "did not answer")
		},
	})
}
