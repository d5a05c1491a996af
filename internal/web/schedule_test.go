package web_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"
)

func TestSchedule(t *testing.T) {
	const second = "fieldset:nth-of-type(2) textarea"
	inBrowser(t, map[string]func(tab){
		"every procedure has a timeline, and the best is chosen": func(p tab) {
			p.open("#schedule")
			p.expectCount(shown+".timeline", 5)
			p.expectCount(shown+".warnings", 0)
			p.expect(shown+".headline", "for sequential")
			p.expect(shown+".chooser label:has(:checked)", "best")
			p.expect(shown+".timeline .stall", "")
			// The longest fills the width, since all share a scale.
			if got := eval[string](p, `document.querySelector(%s).getAttribute("width")`, shown+".timeline .track"); got != "100%" {
				p.Errorf("sequential takes %s of the width", got)
			}
		},

		"the chosen procedure's code and cycles are the command's": func(p tab) {
			p.open("#schedule")
			p.press(shown+".chooser input", " ")
			p.press(shown+".chooser input", kb.ArrowDown)
			p.expect(shown+".command", `"procedure":"round_robin"`)
			var reply struct {
				Assembly string `json:"assembly"`
				Cycles   int    `json:"total_cycles"`
			}
			if err := json.Unmarshal([]byte(p.runCommand(".")), &reply); err != nil || !strings.Contains(reply.Assembly, "s_waitcnt") {
				p.Fatalf("the command gave %+v, %v", reply, err)
			}
			p.expect(shown+".copyable pre", reply.Assembly)
			p.expect(shown+".chooser label:has(:checked)", fmt.Sprintf("%d cycles", reply.Cycles))
		},

		"a loop that the streams share is timed": func(p tab) {
			p.open("#schedule?" + url.Values{"instructions": {
				`{"sync": "top", "text": "again:"}` + "\nv_mov_b32 v1, 0\n" + `{"sync": "end", "text": "s_cbranch_scc1 again"}`,
				`{"sync": "top"}` + "\nds_read_b32 v2, v3\n" + `{"wait": {"ds": 0}}` + "\n" + `{"sync": "end"}`,
			}}.Encode())
			p.expect(shown+`[aria-label="Order"]`, "ds ≤ 0")
			p.expect(shown+`[aria-label="Loops"]`, "again", "waiting for LDS")
		},

		"an error names its stream and line": func(p tab) {
			p.open("#schedule")
			for _, bad := range []string{"v_mov_b32 v[1:, 0", `{"text": `, `{"txet": "s_nop 0"}`} {
				p.set(second, "s_nop 0\n\n"+bad)
				p.expectFault(second, "Line 3")
			}
		},

		"markup and quotes stay text, in the page, the URL and the shell": func(p tab) {
			p.open("#schedule")
			p.set(second, "// "+markup+"\ns_nop 0")
			p.open(p.fragment())
			p.expect(shown+"table", markup)
			p.expectCount("#injected", 0)
			if reply := p.runCommand("."); !strings.Contains(reply, markup) {
				p.Errorf("the command gave %.300s", reply)
			}
		},
	})
}
