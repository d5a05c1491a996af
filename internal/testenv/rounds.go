package testenv

import (
	"slices"
	"testing"
	"time"
)

// Side is one party to a comparison. It does its work once and says how long that took.
type Side func() time.Duration

// Timed makes a side of work that does not time itself.
func Timed(work func()) Side {
	return func() time.Duration {
		start := time.Now()
		work()
		return time.Since(start)
	}
}

// Compare runs the two sides in turn, after a warm-up, and returns the median of a's
// time over b's. Taking the ratio round by round cancels drift in the machine's speed.
func Compare(tb testing.TB, rounds int, a, b Side) float64 {
	tb.Helper()
	a()
	b()
	var timesA, timesB, ratios []float64
	for range rounds {
		tookA, tookB := float64(a()), float64(b())
		timesA, timesB, ratios = append(timesA, tookA), append(timesB, tookB), append(ratios, tookA/tookB)
	}
	tb.Logf("medians of %d rounds: %v against %v; ratios from %.3g to %.3g", rounds,
		time.Duration(median(timesA)), time.Duration(median(timesB)), slices.Min(ratios), slices.Max(ratios))
	return median(ratios)
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
