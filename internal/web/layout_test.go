package web_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestLayout(t *testing.T) {
	inBrowser(t, map[string]func(tab){
		"the tile is drawn before and after": func(p tab) {
			p.open("#layout")
			p.expect(shown+".headline", "fall to 0")
			// A row is 128 bytes, so row-major gives every row the same 32 banks.
			before, after := p.texts(shown+".card:first-child .bank"), p.texts(shown+".card:last-child .bank")
			if len(before) != 16*32 || before[31] != "31" || !slices.Equal(before[:32], before[32:64]) || slices.Equal(before, after) {
				p.Errorf("banks before: %v\nafter: %v", before, after)
			}
			formula := p.texts(shown + ".copyable pre")[0]
			if reply := p.runCommand("."); !strings.Contains(reply, `"address":"`+formula+`"`) {
				p.Errorf("the command's reply lacks %s", formula)
			}

			p.press(shown+".copyable button", kb.Enter)
			if got := eval[string](p, "getSelection().toString()"); got != formula {
				p.Errorf("Copy took %q", got)
			}
			p.press(shown+".chooser :checked", kb.ArrowRight)
			if p.texts(shown + ".copyable pre")[0] == formula {
				p.Error("the second layout has the formula of the first")
			}
		},

		"the chosen layout outlasts an edit, a link and Back, and has the headline": func(p tab) {
			p.open("#layout?kinds=padding")
			p.press(shown+".chooser :checked", kb.ArrowRight)
			formula, headline := p.texts(shown + ".copyable pre")[0], p.texts(shown + ".headline")[0]
			extra := regexp.MustCompile(`[\d,]+ extra bytes`).FindString(p.texts(shown + ".chooser label:has(:checked) small")[0])
			if extra == "" || !strings.HasSuffix(headline, extra[strings.IndexAny(extra, "123456789"):]+".") {
				p.Errorf("the headline is %q for a layout with %q", headline, extra)
			}
			p.follow(shown+"tbody a", "access")
			p.back()
			p.expect(shown+".copyable pre", formula)
			p.set("[name=weight]", "2")
			p.expect(shown+".copyable pre", formula)
		},

		"the table shows how the weights make the headline": func(p tab) {
			p.open("#layout")
			p.expect(shown+".headline", "96 conflict cycles")
			p.expect(shown+"tbody", "24 × 4 = 96", "In all96")
		},

		"direct loads get the inverse": func(p tab) {
			p.open("#layout?direct_load_bytes=4")
			p.expect(shown+".cards:has(.copyable)", "For direct loads", "row = ", "col = ")
		},

		"only the last Copy says so": func(p tab) {
			p.open("#layout")
			p.press(shown+".copyable button", kb.Enter)
			p.press(shown+".command button", kb.Enter)
			if got := p.texts(shown + ".copyable button"); got[0] != "Copy" || got[len(got)-1] == "Copy" {
				p.Errorf("the buttons say %q", got)
			}
		},

		"Triton's layouts are taken as its IR has them": func(p tab) {
			p.open("#layout")
			p.click("this example")
			p.expect(shown+".headline", "768 conflict cycles fall to 0")
			p.expect(shown+".lead", "Your layout has 256 conflict cycles")
			p.expect(shown+".cards:has(.copyable)", "In Triton")
			p.screenshot("triton")
			p.set("fieldset:nth-of-type(2) [name=registers]", "#ttg.nvidia_mma<{}>")
			p.expectFault("fieldset:nth-of-type(2) [name=registers]", "nvidia_mma")
		},

		"each access leads to its bank maps": func(p tab) {
			for column, want := range map[string]string{"2": "-way bank conflict", "3": "No bank conflict"} {
				p.open("#layout")
				p.follow(shown+"tr:nth-child(2) td:nth-child("+column+") a", "access")
				p.expect(shown+".headline", want)
				p.expect(shown+".command", "gfx942", "ds_read_b128")
			}
		},

		"misalignment is not called free": func(p tab) {
			p.open("#layout?cols=68")
			p.expect(shown+".headline", "Row-major is misaligned")
			p.follow(shown+"tr:nth-child(2) td:nth-child(2) a", "access")
			p.expect(shown+".headline", "misalignment adds 56 cycles")
		},

		"accesses are added, blamed, linked and removed": func(p tab) {
			const third = "fieldset:nth-of-type(3) "
			p.open("#layout")
			p.click("Add an access")
			p.expectCount(shown+".fault", 0)
			p.expectValue(third+"[name=opcode]", "ds_read_b128")
			p.set(third+"[name=opcode]", "ds_read_b32")
			p.set(third+"[name=row]", "lane")
			p.set(third+"[name=col]", "lane +")
			p.expectFault(third+"[name=col]", "column")
			p.set(third+"[name=col]", "0")

			p.open(p.fragment())
			p.expect(shown+"tbody tr:nth-child(3)", "ds_read_b32 [lane, 0]")
			p.press(shown+"[data-remove]", kb.Enter)
			p.settle()
			p.expectCount(shown+"tbody tr", 3)
			p.expect(shown+"tbody tr", "ds_read_b128")
		},
	})
}
