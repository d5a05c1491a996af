package bench

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/oracle"
)

// oneWaveAccesses are the 64-lane accesses of the equality test.
func oneWaveAccesses(gpu target.ID) []ldsmodel.Access {
	return slices.DeleteFunc(oracle.Accesses(gpu, 4000), func(a ldsmodel.Access) bool { return len(a.Addresses) != 64 })
}

func BenchmarkModel(b *testing.B) {
	for _, model := range []target.Model{target.RocRoller, target.Hardware} {
		for _, gpu := range oracle.Targets {
			b.Run(model.String()+"/"+gpu.String(), func(b *testing.B) {
				const passes, repeats = 5, 20 // repeats make our rounds about as long as the oracle's
				accesses := oneWaveAccesses(gpu)
				price := func() {
					for _, a := range accesses {
						if _, err := ldsmodel.CostOf(target.Of(gpu), model, a); err != nil {
							b.Fatal(err)
						}
					}
				}
				ours := func() time.Duration {
					start := time.Now()
					for range passes * repeats {
						price()
					}
					return time.Since(start) / repeats
				}
				b.ReportMetric(testenv.Compare(b, 9, oracle.Scoring(b, gpu, accesses, passes), ours), "x-faster-than-oracle")
				b.ReportMetric(testing.AllocsPerRun(3, price)/float64(len(accesses)), "allocs/access")
			})
		}
	}
}

// batchOf is a request that gives each access as a list of addresses.
func batchOf(b *testing.B, gpu target.ID, model target.Model, accesses []ldsmodel.Access) []byte {
	var items []map[string]any
	for _, a := range accesses {
		items = append(items, map[string]any{"opcode": a.Opcode.Name, "addresses": a.Addresses})
	}
	body, err := json.Marshal(map[string]any{"arch": gpu.String(), "model": model.String(), "accesses": items})
	if err != nil {
		b.Fatal(err)
	}
	return body
}

func BenchmarkBatchOverHTTP(b *testing.B) {
	url := serve(b) + "/lds/analyze"
	for _, model := range []target.Model{target.RocRoller, target.Hardware} {
		for _, gpu := range oracle.Targets {
			b.Run(model.String()+"/"+gpu.String(), func(b *testing.B) {
				const passes = 20
				accesses := oneWaveAccesses(gpu)[:1000]
				body := batchOf(b, gpu, model, accesses)
				ours := testenv.Timed(func() {
					for range passes {
						post(b, url, body)
					}
				})
				b.ReportMetric(testenv.Compare(b, 9, oracle.Scoring(b, gpu, accesses, passes), ours), "x-faster-than-oracle")
			})
		}
	}
}
