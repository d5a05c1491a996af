package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ldsperf/internal/kernelgraph/document"
	"ldsperf/internal/kernelgraph/graphtest"
	"ldsperf/internal/testenv/binaries"
)

// costly is a request that is just within the limits, in a shape that takes much memory or time.
type costly struct {
	name, path string
	body       func() string
}

// join makes so many items.
func join(count int, separator string, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func list(count int, item func(i int) string) string { return "[" + join(count, ",", item) + "]" }

func same(item string) func(int) string { return func(int) string { return item } }

func costliestRequests(tb testing.TB) []costly {
	const (
		wide   = `"arch": "gfx950", "workgroup_size": 1024, `
		spread = `{"opcode": "ds_read_b128", "address": "tid"}`
		values = document.MaxValues - 1000
	)
	random, graph := rand.New(rand.NewPCG(9, 9)), graphtest.New()
	zeros := `{"opcode": "ds_read_b32", "addresses": ` + list(1024, same("0")) + `}`
	memoryOrMatrix := func(i int) string {
		return [...]string{
			fmt.Sprintf("ds_read_b128 v[%d:%d], v0", 4+i/4%15*4, 7+i/4%15*4),
			fmt.Sprintf("global_load_dword v%d, v0, s[0:1]", 64+i/4%62),
			"v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]", "v_add_u32 v1, v0, v1",
		}[i%4]
	}
	streams := func(options string, count, length int) func() string {
		return func() string {
			stream := `{"instructions": ` + list(length, func(i int) string { return `"` + memoryOrMatrix(i) + `"` }) + `}`
			return `{"arch": "gfx950", "model": "hardware", "allow_shared_registers": true, ` + options + `"streams": ` + list(count, same(stream)) + `}`
		}
	}
	tile := func(lanes func(int) string) string {
		return `{` + wide + `"rows": 128, "cols": 128, "element_bytes": 2, "accesses": ` + list(256, lanes)
	}
	scattered := func(int) string {
		return `{"opcode": "ds_read_u16", "row": ` + list(1024, func(int) string { return fmt.Sprint(random.IntN(128)) }) +
			`, "col": ` + list(1024, func(int) string { return fmt.Sprint(random.IntN(128)) }) + `}`
	}
	return []costly{
		{"analyze-lists", "/lds/analyze", func() string { return `{` + wide + `"accesses": ` + list(16_000, same(zeros)) + `}` }},
		{"analyze-formulas", "/lds/analyze", func() string {
			return `{` + wide + `"model": "hardware", "accesses": ` + list(100_000, same(spread)) + `}`
		}},
		{"analyze-detail", "/lds/analyze", func() string {
			return `{` + wide + `"model": "hardware", "detail": true, "accesses": ` + list(1000, same(`{"opcode": "ds_read_b128", "address": "16*tid"}`)) + `}`
		}},
		{"simulate", "/lds/simulate", func() string { return `{` + wide + `"steps": ` + list(16_000, same(zeros)) + `}` }},
		{"optimize-search", "/lds/optimize", func() string { return tile(scattered) + `}` }},
		{"optimize-candidates", "/lds/optimize", func() string {
			return tile(scattered) + `, "candidates": ` + list(10_000, func(i int) string { return fmt.Sprintf(`{"address": "row*%d + col*2"}`, 256+i%32*2) }) + `}`
		}},
		{"optimize-triton", "/lds/optimize", func() string {
			const blocked = `"#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"`
			swizzle := func(i int) string { return fmt.Sprintf(`{"layout": "Swizzle<%d,3,%d>"}`, 1+i%3, 3+i/3%4) }
			return `{"arch": "gfx950", "rows": 128, "cols": 128, "element_bytes": 2, "accesses": ` +
				list(16, same(`{"load": `+blocked+`}`)) + `, "candidates": ` + list(10_000, swizzle) + `}`
		}},
		{"waitcount", "/waitcount", func() string {
			return `{"arch": "gfx950", "waits": ` + list(200_000, same(`{"ds": 1, "comment": "`+strings.Repeat("a", 140)+`"}`)) + `}`
		}},
		{"schedule-streams", "/schedule", streams(`"annotate": true, `, 256, 781)},
		{"schedule-search-long", "/schedule", streams(`"procedure": "search", "effort": 10, `, 64, 3125)},
		{"schedule-search-wide", "/schedule", streams(`"procedure": "search", "effort": 10, `, 3, 12)},
		{"assembly", "/assembly/analyze?arch=gfx950&workgroup=320", func() string { return join(200_000, "\n", memoryOrMatrix) }},
		{"assembly-macros", "/assembly/analyze?arch=gfx950&workgroup=64", func() string { return ".rept 120000\nds_read2_b64 v[4:7], v0 offset1:1\n.endr\n" }},
		{"assembly-detail", "/assembly/analyze?arch=gfx950&workgroup=1024&detail=true", func() string {
			return "v_lshlrev_b32 v1, 4, v0\n.rept 5000\nv_xor_b32 v1, 16, v1\nds_read2_b64 v[4:7], v1 offset1:1\n.endr\n"
		}},
		{"assembly-layouts", "/assembly/analyze?arch=gfx950&workgroup=256&layouts=true&activity=true", func() string {
			read := func(i int) string { return fmt.Sprintf("ds_read_b32 v2, v1 offset:%d", i*4) }
			return "v_lshlrev_b32 v1, 7, v0\n" + join(7800, "\n", read)
		}},
		{"assembly-binary", "/assembly/analyze?workgroup=320", func() string {
			code := strings.ReplaceAll(join(199_000, "\n", memoryOrMatrix), "16x16x16f16", "16x16x16_f16")
			return string(binaries.Assemble(tb, ".type k,@function\nk:\n"+code+"\ns_endpgm\n.size k, .-k", "gfx950"))
		}},
		{"assembly-trace", "/assembly/analyze?arch=gfx950&workgroup=256", func() string {
			row := func(i int) string { return fmt.Sprintf("1,%d,%q,4,64", 8*i, memoryOrMatrix(i)) }
			return "CodeObj,Vaddr,Instruction,Hitcount,Latency\n" + join(199_000, "\n", row)
		}},
		{"compare", "/assembly/compare", func() string {
			audit := fmt.Sprintf(`{"audit": {"arch": "gfx950", "workgroup": [320], "assembly": %q}}`, join(3125, "\n", memoryOrMatrix))
			return `{"variants": ` + list(64, same(audit)) + `}`
		}},
		{"fix-safety", "/assembly/fix?arch=gfx950&workgroup=320", func() string { return join(200_000, "\n", memoryOrMatrix) }},
		{"fix-schedule", "/assembly/fix?arch=gfx950&workgroup=64&fixes=safety,waits,schedule&rename=true&effort=10", func() string {
			return "top:\n" + join(40_000, "\n", memoryOrMatrix) + "\ns_cbranch_scc1 top\ns_endpgm"
		}},
		{"graph-yaml", "/graph/deduplicate", func() string { return string(graph.YAML()) + "extra:\n" + strings.Repeat("- abcdefgh\n", values) }},
		{"graph-yaml-flow", "/graph/deduplicate", func() string { return string(graph.YAML()) + "extra:\n- [" + strings.Repeat("a,", values/6) + "a]" }},
		{"graph-json", "/graph/deduplicate", func() string {
			return `{"extra": ` + list(values, same(`"abcdefgh"`)) + ", " + string(graph.JSON()[1:])
		}},
	}
}
