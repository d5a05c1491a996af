// Package enum reads enumerated names the forgiving way: ignoring case, "_" and "-".
package enum

import (
	"strings"

	"ldsperf/internal/diag"
)

var separators = strings.NewReplacer("_", "", "-", "")

// Same reports whether two spellings are one name.
func Same(a, b string) bool {
	return a == b || strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

// Parse returns the index in names that text spells. The error code is "unknown_" + what.
func Parse[T ~uint8 | ~int](what, text string, names []string) (T, error) {
	for i, name := range names {
		if Same(text, name) {
			return T(i), nil
		}
	}
	return 0, diag.Invalidf("unknown_"+what, "unknown %s %s; use one of %s", what, diag.Quote(text), strings.Join(names, ", "))
}
