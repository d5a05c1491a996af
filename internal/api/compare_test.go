package api

import (
	"net/http"
	"os"
	"testing"
)

const comparePath = "/assembly/compare"

func TestCompare(t *testing.T) {
	body := string(must(os.ReadFile("../../examples/compare.json")))
	post(t, comparePath, body).has(`{"work": "matrix_flops", "variants": [{"name": "spread", "relative_time": 1}, {"name": "conflicts", "rank": 2}]}`)
	post(t, comparePath, body, "Accept", mediaText).says("spread", "conflicts")

	const read = `{"assembly": "ds_read_b32 v1, v0"}`
	post(t, comparePath, `{"variants": [{"audit": `+read+`, "options": {"arch": "gfx90a", "workgroup": "64x2"}}]}`).has(`{"variants": [{"name": "0", "arch": "gfx90a"}]}`)
}

func TestCompareRefusals(t *testing.T) {
	second := func(variant string) string {
		return `{"variants": [{"audit": {"arch": "gfx942", "assembly": "v_nop"}}, ` + variant + `]}`
	}
	const twoKernels = `a:\ns_endpgm\n.amdhsa_kernel a\n.end_amdhsa_kernel\nb:\ns_endpgm\n.amdhsa_kernel b\n.end_amdhsa_kernel`
	checkRefusals(t, comparePath, http.StatusUnprocessableEntity, []refusalCase{
		{`{}`, "/variants", "required"},
		{second(`{"audit": {"assembly": "v_nop"}}`), "/variants/1/audit/arch", "required"},
		{second(`{"audit": {"arch": "gfx942"}}`), "/variants/1/audit/assembly", "no AMDGPU instructions"},
		{second(`{"audit": {"arch": "gfx942", "assembly": "v_nop", "grid": 0}}`), "/variants/1/audit/grid", "at least 1"},
		{second(`{"audit": {"workgroup": "wide"}}`), "/variants/1/audit/workgroup", "want"},
		{second(`{"audit": {"wokgroup": [64]}}`), "/variants/1/audit/wokgroup", "unknown field"},
		{second(`{"audit": {"assembly": "v_nop"}, "options": {"grid": "many"}}`), "/variants/1/options/grid", "integer"},
		{second(`{"audit": {"arch": "gfx942", "assembly": "` + twoKernels + `"}}`), "/variants/1/audit/kernel", "one kernel"},
	})
	post(t, comparePath, `{"variants": `+repeated(`{}`, 65)+`}`).refuses(http.StatusRequestEntityTooLarge, "/variants", "64")
}
