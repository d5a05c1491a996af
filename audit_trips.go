package ldsperf

import (
	"maps"
	"slices"
	"strings"

	"ldsperf/internal/diag"
)

// Trips are how often loops run, by their labels. They count where the code and the arguments do not settle that.
type Trips map[string]int

const (
	mostLoopsWithTrips = 1024
	mostTrips          = 1_000_000_000
)

func (t Trips) check() error {
	if len(t) > mostLoopsWithTrips {
		return listLimit{mostLoopsWithTrips, "loops with trips"}.exceeded()
	}
	for _, label := range slices.Sorted(maps.Keys(t)) {
		if t[label] < 1 || t[label] > mostTrips {
			return diag.Invalidf("bad_value", "the trips of %s must be from 1 to %d", diag.Quote(label), mostTrips)
		}
	}
	return nil
}

// set reads pairs such as ".LBB0_2:64,.LBB0_5=8".
func (t *Trips) set(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		label, count, _ := strings.Cut(strings.ReplaceAll(pair, "=", ":"), ":")
		label = strings.TrimSpace(label)
		trips, err := parseOptionInteger(strings.TrimSpace(count))
		if err != nil {
			return diag.Invalidf("bad_value", "want a loop's label and its trips, as in .LBB0_2:64, and not %s", diag.Quote(pair))
		}
		if _, given := (*t)[label]; given {
			return diag.Invalidf("bad_value", "the trips of %s are given twice", diag.Quote(label))
		}
		if *t == nil {
			*t = Trips{}
		}
		(*t)[label] = trips
	}
	return nil
}
