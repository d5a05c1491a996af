package lanes

import (
	"strings"

	"ldsperf/internal/asm"
)

// relations are the comparisons, from "less than" either way round and "equal".
var relations = map[string]func(lt, gt, eq func() condition) condition{
	"lt": func(lt, _, _ func() condition) condition { return lt() },
	"gt": func(_, gt, _ func() condition) condition { return gt() },
	"le": func(_, gt, _ func() condition) condition { return gt().not() },
	"ge": func(lt, _, _ func() condition) condition { return lt().not() },
	"eq": func(_, _, eq func() condition) condition { return eq() },
	"ne": func(_, _, eq func() condition) condition { return eq().not() },
	"lg": func(_, _, eq func() condition) condition { return eq().not() },
}

// comparison evaluates s_cmp_, s_cmpk_, v_cmp_ and v_cmpx_ instructions. It is nil for those that are not modelled.
func comparison(name string) (dataType, func(*wave) condition) {
	parts := strings.Split(name, "_")
	if len(parts) != 4 || relations[parts[2]] == nil {
		return 0, nil
	}
	relation, signed, isLess := relations[parts[2]], parts[3][0] == 'i', below
	if signed {
		isLess = less
	}
	t, modelled := map[string]dataType{"u32": integer, "i32": integer, "u16": short, "i16": signedShort, "f32": float}[parts[3]]
	switch {
	case parts[3] == "u64" || parts[3] == "i64":
		return integer, func(w *wave) condition {
			a, b := w.wide(w.in.Dests), w.wide(w.in.Dests+1)
			order := func(a, b wide) func() condition {
				return func() condition { return isLess(a.high, b.high).or(equal(a.high, b.high).and(below(a.low, b.low))) }
			}
			return relation(order(a, b), order(b, a), func() condition { return equal(a.low, b.low).and(equal(a.high, b.high)) })
		}
	case !modelled:
		return 0, nil
	}
	return t, func(w *wave) condition {
		a, b, isLess, isEqual := w.source(0, t), w.source(1, t), isLess, equal
		if parts[1] == "cmpk" {
			b = field(b, 0, 16, signed)
		}
		if t == float {
			isLess = func(a, b value) condition { return w.compareFloats(a, b, func(x, y float32) bool { return x < y }) }
			isEqual = func(a, b value) condition { return w.compareFloats(a, b, func(x, y float32) bool { return x == y }) }
		}
		return relation(func() condition { return isLess(a, b) }, func() condition { return isLess(b, a) }, func() condition { return isEqual(a, b) })
	}
}

// compareInto writes a comparison's result. Even one that is not evaluated is 0 in the lanes that are not active.
func compareInto(evaluate func(*wave) condition) func(*wave) {
	return func(w *wave) {
		c := condition{uncertainty: unknown(w.here(unmodelled)).inBits(1)}
		if evaluate != nil {
			c = evaluate(w)
		}
		if !w.in.Has(asm.Compare) {
			w.set(asm.SCC, c.number())
			return
		}
		for _, dest := range w.in.Writes { // EXEC, if it is among them, is last
			w.setMask(dest, c)
		}
	}
}
