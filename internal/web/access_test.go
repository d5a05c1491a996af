package web_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// markup would add an element if the page ever parsed it.
const markup = `<b id=injected>'x'</b>`

func TestAccess(t *testing.T) {
	inBrowser(t, map[string]func(tab){
		"the map marks the banks where lanes collide": func(p tab) {
			// Lanes 0 to 15 and 16 to 31 of each half wave take the even banks twice over.
			p.open("#access?arch=MI300X&opcode=ds_read_b32&address=8*lane")
			p.expect(shown+"[name=opcode]", "ds_write_b128")
			p.expect(shown+".headline", "2-way bank conflict: 2 of 4 cycles")
			p.expectCount(shown+".phase", 2)
			p.expectCount(shown+".cross", 64)
			p.expect(shown+".phase", "Phase 1", "2 cycles", "banks 0, 2, 4,", "Lane 17: byte 136, bank 2")

			eval[chromedp.Void](p, "document.querySelector(%s).select()", shown+"[name=address]")
			p.press(shown+"[name=address]", "4*lane"+kb.Enter)
			p.settle()
			p.expect(shown+".headline", "No bank conflict")
			p.expectCount(shown+".cell", 64)
			p.expectCount(shown+".cross", 0)
		},

		"the URL and the command repeat the inputs": func(p tab) {
			p.open("#access")
			p.set("[name=arch]", "gfx1030")
			p.set("[name=wave_size]", "64")
			p.set("[name=opcode]", "ds_read_b32")
			p.set("[name=address]", "(lane & 3) << 7 | 0 + 0")
			before := p.texts(shown + ".result")[0]
			p.open(p.fragment())
			p.expect(shown+".result", before, "4-way", `"wave_size":64`)
			if reply := p.runCommand("."); !strings.Contains(reply, `"arch":"gfx1030"`) || !strings.Contains(reply, `"ways":4`) {
				p.Errorf("the command gave %.300s", reply)
			}
		},

		"a workgroup opens on its worst wave": func(p tab) {
			p.open("#access?arch=gfx942&opcode=ds_read_b32&workgroup_size=192&address=" + url.QueryEscape("4*lane << wave%2"))
			p.expect(shown+".chooser label:has(:checked)", "Wave 1")
			p.expectCount(shown+".cross", 64)
			p.press(shown+".chooser :checked", kb.ArrowRight)
			p.expect(shown+".phase", "Lane 128")
			p.expectCount(shown+".cross", 0)
			p.reload()
			p.expect(shown+".chooser label:has(:checked)", "Wave 2")
		},

		"the suggestions do what they say": func(p tab) {
			p.open("#access")
			for link, want := range map[string]string{"padded": "No bank conflict", "swizzled": "No bank conflict", "walk down": "16-way", "broadcast": "No bank conflict"} {
				p.click(link)
				p.expect(shown+".headline", want)
			}
		},

		"a suggestion keeps the GPU and the model": func(p tab) {
			p.open("#access?arch=gfx90a&model=rocroller")
			p.click("walk down")
			p.expect(shown+".command", `"arch":"gfx90a","model":"rocroller"`, "256*lane")
		},

		"lanes that only share a word are not crossed": func(p tab) {
			for address, crosses := range map[string]int{"128*(lane/16)": 4, "128*lane": 64} {
				p.open("#access?arch=gfx942&opcode=ds_read_b32&address=" + url.QueryEscape(address))
				p.expectCount(shown+".cross", crosses)
				p.expectCount(shown+".cell.shares", 64-crosses)
			}
			p.open("#access?arch=gfx942&opcode=ds_add_u32&address=0")
			p.expectCount(shown+".cross", 64)
		},

		"where the models differ, both say why and which to trust": func(p tab) {
			for _, model := range []string{"hardware", "rocroller"} {
				p.open("#access?arch=gfx942&opcode=ds_read_b32&address=0&model=" + model)
				p.expect(shown+".models", "4 cycles", "64 cycles", "broadcasts", "Trust hardware")
			}
			p.open("#access?arch=gfx942&opcode=ds_read_b32&address=4*lane")
			p.expectCount(shown+".models", 0)
		},

		"a formula may have conditions": func(p tab) {
			p.open("#access?arch=gfx942&opcode=ds_read_b32&address=" + url.QueryEscape("lane < 3 ? 128*lane : 4*lane"))
			p.expect(shown+".headline", "3-way")
		},

		"an error sits beside its field until it is fixed": func(p tab) {
			p.open("#access")
			for field, bad := range map[string]string{"[name=address]": "lane +", "[name=workgroup_size]": "many", "[name=offset0]": "3"} {
				good := p.value(field)
				p.set(field, bad)
				p.expectFault(field, " ")
				if got := p.value(field); got != bad {
					p.Errorf("%s became %q", field, got)
				}
				p.set(field, good)
				p.expectCount(shown+".fault", 0)
			}
		},

		"a choice that the model lacks is kept and explained": func(p tab) {
			p.open("#access?opcode=ds_read2_b32")
			p.expect(shown+".result", "second address")
			p.set("[name=model]", "rocroller")
			p.expectFault("[name=opcode]", "hardware")
		},

		"markup in a link stays text": func(p tab) {
			p.open("#access?" + url.Values{"address": {markup}, "opcode": {markup}}.Encode())
			p.expectFault("[name=opcode]", markup)
			p.expectCount("#injected", 0)
		},
	})
}
