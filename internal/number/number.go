// Package number reads whole numbers however they are written. Python and
// JavaScript callers often compute a size in floating point and send 64.0.
package number

import (
	"regexp"
	"strconv"
	"strings"
)

var decimal = regexp.MustCompile(`^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$`)

// maxDigits is the length of the largest 64-bit integer.
const maxDigits = 20

// Plain rewrites a whole number that has a fraction or an exponent, such as 64.0
// or 1e2, as plain digits. It works on the text, so nothing is rounded. Anything
// else, such as 64.5, comes back unchanged, for the caller's parser to refuse.
func Plain(text string) string {
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	parts := decimal.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	sign, fraction := parts[1], parts[3]
	digits := strings.TrimLeft(parts[2]+fraction, "0")
	if digits == "" {
		return "0"
	}
	// An absent exponent reads as 0, and a huge one as the nearest 32-bit value.
	exponent, _ := strconv.ParseInt(parts[4], 10, 32)
	significant := strings.TrimRight(digits, "0")
	zeros := int(exponent) - len(fraction) + len(digits) - len(significant)
	if zeros < 0 || len(significant)+zeros > maxDigits {
		return text
	}
	return sign + significant + strings.Repeat("0", zeros)
}
