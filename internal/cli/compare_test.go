package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestCompareListsVariantsBestFirst(t *testing.T) {
	const mfma = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[0:15]\n"
	t.Chdir(t.TempDir())
	for name, body := range map[string]string{
		"waits.s": strings.Repeat(mfma, 16) + "global_load_dword v9, v0, s[0:1]\ns_waitcnt vmcnt(0)\n", "short.s": mfma + mfma, "long.s": strings.Repeat(mfma, 64),
	} {
		if err := os.WriteFile(filepath.Clean(name), []byte("top:\n"+body+"s_sub_u32 s4, s4, 1\ns_cbranch_scc0 top\ns_endpgm\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"waits.s short.s long.s", `(?s)\n1 +short.s +1.00x.*\n1 +long.s .*too close to call against short.s\n3 +waits.s +2.0.x`, Passed},
		{"waits.s long.s --format json --memory-latency-cycles 0", `^{"work":"matrix_flops","variants":\[{"name":"long.s".*"name":"waits.s".*"rank":1`, Passed},
		{"long.s absent.s", `absent.s: error: no such file`, NotAnalysed},
		{"long.s --memory-bytes-per-cycle 0", `--memory-bytes-per-cycle`, NotAnalysed},
	} {
		var output strings.Builder
		status := Run(t.Context(), strings.Fields("compare --arch gfx942 --workgroup 256 "+c.args), Streams{Out: &output, Err: &output})
		if status != c.status || !regexp.MustCompile(c.want).MatchString(output.String()) {
			t.Errorf("%s: status %d, and\n%s", c.args, status, output.String())
		}
	}
}
