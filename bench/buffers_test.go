package bench

import (
	"path/filepath"
	"testing"

	"ldsperf"
	"ldsperf/internal/testenv"
)

// BenchmarkLayouts compares an audit that proposes layouts with one that does not.
func BenchmarkLayouts(b *testing.B) {
	for _, file := range compiledFiles(b) {
		b.Run(filepath.Base(file.path), func(b *testing.B) {
			audit := func(layouts bool) testenv.Side {
				return testenv.Timed(func() {
					if _, err := ldsperf.Audit(b.Context(), ldsperf.AuditRequest{Assembly: file.text, Layouts: layouts}); err != nil {
						b.Fatal(err)
					}
				})
			}
			b.ReportMetric(testenv.Compare(b, 5, audit(true), audit(false)), "x-the-time")
		})
	}
}
