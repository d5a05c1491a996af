package tritonlayout

import (
	"fmt"
	"slices"

	"ldsperf/internal/diag"
)

// An attribute's fields are read with no test of errors between them: a field that is
// missing or wrong gives a harmless value, and finish returns the first such fault.

func (a *attribute) fail(code, format string, args ...any) {
	if a.err == nil {
		a.err = diag.Invalidf(code, "%s: %s", diag.Quote(a.name), fmt.Sprintf(format, args...))
	}
}

func (a *attribute) unknownField(name string) error {
	a.fail(unsupported, "the field %s is not supported; layouts are read as Triton 3.6 prints them", diag.Quote(name))
	return a.err
}

// finish refuses any field that was not read, since it might change the layout.
func (a *attribute) finish() error {
	if len(a.arguments) > 0 {
		a.fail(badLayout, "it has a value with no name")
	}
	for _, f := range a.fields {
		if !f.isRead {
			return a.unknownField(f.name)
		}
	}
	return a.err
}

func (a *attribute) has(name string) bool { return a.find(name) != nil }

func (a *attribute) ignore(names ...string) {
	for _, name := range names {
		if f := a.find(name); f != nil {
			f.isRead = true
		}
	}
}

// get returns a field that must be there, by the first of its spellings that is.
func (a *attribute) get(names ...string) value {
	for _, name := range names {
		if f := a.find(name); f != nil {
			f.isRead = true
			return f.value
		}
	}
	a.fail(badLayout, "%s is missing", names[0])
	return value{}
}

func (v value) isNumber() bool { return !v.isList && v.attribute == nil }

// among reads a number that must be one of a few.
func (a *attribute) among(allowed []int, names ...string) int {
	v := a.get(names...)
	if !v.isNumber() || !slices.Contains(allowed, v.number) {
		a.fail(unsupported, "%s must be one of %v", names[0], allowed)
		return allowed[0]
	}
	return v.number
}

// flag reads a truth value that is false if absent.
func (a *attribute) flag(names ...string) bool {
	return slices.ContainsFunc(names, a.has) && a.among([]int{0, 1}, names...) == 1
}

// size reads a power of two.
func (a *attribute) size(name string) int {
	v := a.get(name)
	if !v.isNumber() || !isPowerOfTwo(v.number) {
		a.fail(badLayout, "%s must be a power of two", name)
		return 1
	}
	return v.number
}

// numbers reads a value that must be a list of so many numbers.
func (a *attribute) numbers(name string, v value, length int) []int {
	numbers := make([]int, length)
	if len(v.list) != length || slices.ContainsFunc(v.list, func(item value) bool { return !item.isNumber() }) {
		a.fail(badLayout, "%s must be a list of %d numbers, for this tile", name, length)
		return numbers
	}
	for i, item := range v.list {
		numbers[i] = item.number
	}
	return numbers
}

// sizes reads a list of so many powers of two.
func (a *attribute) sizes(name string, length int) []int {
	sizes := a.numbers(name, a.get(name), length)
	for i, size := range sizes {
		if !isPowerOfTwo(size) {
			a.fail(badLayout, "each number in %s must be a power of two", name)
			sizes[i] = 1
		}
	}
	return sizes
}

// order reads the dimensions, from the one that varies fastest.
func (a *attribute) order(rank int) []int {
	order := a.numbers("order", a.get("order"), rank)
	for dim := range rank {
		if !slices.Contains(order, dim) {
			a.fail(badLayout, "order must list each of the %d dimensions once", rank)
			return make([]int, rank)
		}
	}
	return order
}

// bases reads a list of coordinates. As in Triton, a coordinate that lies outside the tile counts as 0.
func (a *attribute) bases(name string, s shape) (list bases) {
	v := a.get(name)
	if !v.isList || len(v.list) > maxBases {
		a.fail(badLayout, "%s must be a list of at most %d bases", name, maxBases)
		return nil
	}
	for _, item := range v.list {
		var element uint32
		for dim, coordinate := range a.numbers("each basis in "+name, item, len(s)) {
			if coordinate < 0 {
				a.fail(badLayout, "%s has a negative coordinate", name)
			} else if coordinate < s[dim] {
				element |= uint32(coordinate * s.stride(dim))
			}
		}
		list = append(list, element)
	}
	return list
}

// parent reads the layout that another is derived from.
func (a *attribute) parent() *attribute {
	parent := a.get("parent").attribute
	if parent == nil {
		a.fail(badLayout, "parent must be a layout")
	}
	return parent
}

// oneWorkgroup reads the fields that spread a tensor over a cluster of workgroups, and requires that each holds all of it.
func (a *attribute) oneWorkgroup(s shape) {
	const refusal = "%s divides the tile among workgroups, which is not supported; give one workgroup's part"
	a.ignore("CTAsPerCGA", "CTAOrder")
	if a.has("CTASplitNum") && slices.Max(a.sizes("CTASplitNum", len(s))) > 1 {
		a.fail(unsupported, refusal, "CTASplitNum")
	}
	for _, name := range []string{"CGALayout", "block"} {
		if a.has(name) && a.bases(name, s).mask() != 0 {
			a.fail(unsupported, refusal, name)
		}
	}
}
