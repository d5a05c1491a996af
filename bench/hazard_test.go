package bench

import (
	"fmt"
	"testing"

	"ldsperf/internal/asm"
	"ldsperf/internal/hazard"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

// padding is the work of placing the nops in so many instructions of matrix loops.
func padding(b *testing.B, count int) testenv.Side {
	b.Helper()
	gpu := target.Of(target.GFX950)
	decoder, code := asm.NewDecoder(gpu, nil), make([]*asm.Instruction, count)
	for i := range code {
		r := i / 4 % 16 * 4
		line := [...]string{
			fmt.Sprintf("ds_read_b128 v[%d:%d], v200", r, r+3),
			fmt.Sprintf("v_mfma_f32_16x16x32_f16 a[%d:%d], v[%[1]d:%d], v[100:103], a[%[1]d:%d]", r, r+3),
			"v_add_u32 v200, 16, v200",
			fmt.Sprintf("v_accvgpr_read_b32 v201, a%d", (r+60)%64),
		}[i%4]
		switch i % 100 {
		case 0:
			line = fmt.Sprintf("loop%d:", i/100)
		case 99:
			line = fmt.Sprint("s_cbranch_scc1 loop", i/100)
		}
		var err error
		if code[i], err = decoder.Decode(line); err != nil {
			b.Fatal(err)
		}
	}
	flow, err := asm.NewFlow(code)
	if err != nil {
		b.Fatal(err)
	}
	rules, waitLines := hazard.For(gpu, target.RocRoller), make([]int, count)
	return testenv.Timed(func() {
		if _, err := rules.Pad(b.Context(), flow, waitLines); err != nil {
			b.Fatal(err)
		}
	})
}

func BenchmarkHazardGrowth(b *testing.B) {
	b.ReportMetric(testenv.Compare(b, 5, padding(b, asm.MaxInstructions), padding(b, asm.MaxInstructions/10)), "time-for-10x")
}
