package lanes

import (
	"cmp"

	"ldsperf/internal/isa"
)

type relation func(lt, gt, eq func() condition) condition

// relations are the comparisons, from "less than" either way round and "equal".
var relations = map[string]relation{
	"lt": func(lt, _, _ func() condition) condition { return lt() },
	"gt": func(_, gt, _ func() condition) condition { return gt() },
	"le": func(_, gt, _ func() condition) condition { return gt().not() },
	"ge": func(lt, _, _ func() condition) condition { return lt().not() },
	"eq": func(_, _, eq func() condition) condition { return eq() },
	"ne": func(_, _, eq func() condition) condition { return eq().not() },
	"lg": func(_, _, eq func() condition) condition { return eq().not() },
}

// comparison is how one comparing instruction is run. The zero value is that it is not modelled.
type comparison struct {
	dataType dataType
	evaluate func(*wave) condition
}

// comparisons has every relation at every type that is modelled, for each kind of comparing instruction. Not all of them exist.
var comparisons = func() map[isa.Operation]comparison {
	table := map[isa.Operation]comparison{}
	for name, holds := range relations {
		for suffix, t := range map[string]struct {
			dataType     dataType
			signed, wide bool
		}{
			"u16": {dataType: short}, "i16": {dataType: signedShort, signed: true}, "f32": {dataType: float},
			"u32": {}, "i32": {signed: true}, "u64": {wide: true}, "i64": {signed: true, wide: true},
		} {
			for prefix, takesShortConstant := range map[string]bool{"v_cmp_": false, "v_cmpx_": false, "s_cmp_": false, "s_cmpk_": true} {
				evaluate := compareWords(holds, t.dataType, t.signed, takesShortConstant)
				if t.wide {
					evaluate = compareWide(holds, t.signed)
				}
				table[isa.Operation(prefix+name+"_"+suffix)] = comparison{t.dataType, evaluate}
			}
		}
	}
	return table
}()

func lessThan(signed bool) func(a, b value) condition {
	if signed {
		return less
	}
	return below
}

func compareWide(holds relation, signed bool) func(*wave) condition {
	return func(w *wave) condition {
		a, b := w.wide(w.in.Dests), w.wide(w.in.Dests+1)
		order := func(a, b wide) func() condition {
			return func() condition { return lessWide(a, b, signed) }
		}
		return holds(order(a, b), order(b, a), func() condition { return equal(a.low, b.low).and(equal(a.high, b.high)) })
	}
}

func compareWords(holds relation, t dataType, signed, takesShortConstant bool) func(*wave) condition {
	yes, no := func() condition { return condition{holds: allLanes} }, func() condition { return condition{} }
	bySign := [...]uint64{holds(yes, no, no).holds, holds(no, no, yes).holds, holds(no, yes, no).holds}
	outcome := func(distance int32) uint64 { return bySign[1+cmp.Compare(distance, 0)] }
	return func(w *wave) condition {
		a, b, isLess, isEqual := w.source(0, t), w.source(1, t), lessThan(signed), equal
		if takesShortConstant {
			b = field(b, 0, 16, signed)
		}
		w.compared = gap{distance: int32(a.at(0) - b.at(0))}
		w.compared.flipsAtZero = outcome(w.compared.distance) != outcome(0)
		if t == float {
			isLess = func(a, b value) condition { return w.compareFloats(a, b, func(x, y float32) bool { return x < y }) }
			isEqual = func(a, b value) condition { return w.compareFloats(a, b, func(x, y float32) bool { return x == y }) }
		}
		return holds(func() condition { return isLess(a, b) }, func() condition { return isLess(b, a) }, func() condition { return isEqual(a, b) })
	}
}

// compareInto writes a comparison's result. Even one that is not evaluated is 0 in the lanes that are not active.
func compareInto(evaluate func(*wave) condition) func(*wave) {
	return func(w *wave) {
		c := condition{uncertainty: unknown(w.here(unmodelled)).inBits(1)}
		if evaluate != nil {
			c = evaluate(w)
		}
		if !w.in.Has(isa.Compare) {
			w.set(isa.SCC, c.number())
			return
		}
		for _, dest := range w.in.Writes { // EXEC, if it is among them, is last
			w.setMask(dest, c)
		}
	}
}
