package web_test

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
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
			p.expectCount(shown+".lanes", 5)
			p.expectCount(shown+".warnings", 0)
			p.expect(shown+".headline", "for sequential")
			p.expect(shown+".chooser label:has(:checked)", "best")
			p.expect(shown+".lanes:has(.stall)", "Stream 0", "Stream 2", "Cycle", "100")
			if axes := slices.Compact(p.texts(shown + ".lanes .tick:last-of-type")); len(axes) != 1 {
				p.Errorf("the axes end at %v, and not on one scale", axes)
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

			p.set(second, "s_nop 0")
			p.reload()
			p.expect(shown+".command", `"procedure":"round_robin"`)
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

		"errors are in order, and name other places by their lines": func(p tab) {
			p.open("#schedule")
			p.set(second, "v_mov_b32 v40\nv_mov_b32 v41\nv_mov_b32 v42")
			if got := strings.Join(p.texts(shown+".fault"), "\n"); !regexp.MustCompile(`^Line 1.*\nLine 2.*\nLine 3`).MatchString(got) {
				p.Errorf("the errors are\n%s", got)
			}
			p.set(second, "\n\n\nv_mov_b32 v30, 0")
			p.expect(shown+".fault", "stream 1, line 4", "“Streams may share registers”")
			p.set("[name=allow_shared_registers]", "true")
			p.expectCount(shown+".fault", 0)
		},

		"where the models' schedules differ, the page says so": func(p tab) {
			p.open("#schedule?" + url.Values{"arch": {"gfx942"}, "instructions": {"global_load_dword v1, v0, s[4:5]\nglobal_load_dword v2, v0, s[4:5]\nv_mov_b32 v3, v1"}}.Encode())
			p.expect(shown+".models", "Trust hardware")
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
