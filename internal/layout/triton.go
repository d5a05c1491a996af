package layout

import (
	"fmt"
	"slices"
	"strings"
)

// triton is the layout in Gluon's Python, or "" where neither class fits. Triton counts elements, not bytes.
func (l *layout) triton(t *Tile) string {
	switch {
	case l.isTritonSwizzle(t):
		vec, perPhase, maxPhase := 1, 1, 1
		for _, only := range l.terms {
			chunk := lowestBit(int(only.mask))
			vec, perPhase, maxPhase = chunk/t.ElementBytes, chunk<<only.shift/l.pitch, int(only.mask)/chunk+1
		}
		return fmt.Sprintf("SwizzledSharedLayout(vec=%d, per_phase=%d, max_phase=%d, order=[1, 0])", vec, perPhase, maxPhase)
	case l.isTritonPadding(t):
		var pairs []string
		for _, p := range l.pads {
			pairs = append(pairs, fmt.Sprintf("[%d, %d]", p.interval/t.ElementBytes, p.bytes/t.ElementBytes))
		}
		return fmt.Sprintf("PaddedSharedLayout.with_identity_for([%s], [%d, %d], [1, 0])", strings.Join(pairs, ", "), t.Rows, t.Cols)
	}
	return ""
}

func (l *layout) hasTritonShape(t *Tile) bool {
	return isPowerOfTwo(t.Rows) && isPowerOfTwo(t.Cols) && l.pitch == t.rowBytes()
}

// isTritonSwizzle holds where one run of the row's bits, or none, flips one run of the column's.
func (l *layout) isTritonSwizzle(t *Tile) bool {
	if !l.hasTritonShape(t) || len(l.pads) > 0 || len(l.terms) > 1 {
		return false
	}
	return !slices.ContainsFunc(l.terms, func(only term) bool {
		chunk := lowestBit(int(only.mask))
		return !isPowerOfTwo(int(only.mask)+chunk) || !l.staysInRow() || chunk<<only.shift < l.pitch
	})
}

func (l *layout) isTritonPadding(t *Tile) bool {
	return l.hasTritonShape(t) && len(l.terms) == 0 && len(l.pads) > 0 &&
		!slices.ContainsFunc(l.pads, func(p pad) bool { return !isPowerOfTwo(p.interval) || !isPowerOfTwo(p.bytes) })
}
