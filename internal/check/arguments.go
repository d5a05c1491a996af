package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// resolveArguments returns the caller's arguments by offset. It reports and leaves
// out those that the kernel does not have, and those that do not fit.
func (p *Pass) resolveArguments() map[int]int64 {
	k, byOffset, byName := p.Kernel, p.Options.Arguments, p.Options.NamedArguments
	if k.Function || len(byOffset)+len(byName) == 0 {
		return byOffset // A function has no arguments in memory of its own.
	}
	resolved := map[int]int64{}
	take := func(shown string, offset int, value int64) {
		room, exists := roomAt(k, offset)
		switch _, taken := resolved[offset]; {
		case !exists:
			p.warnAndReport(diag.Warningf("unknown_argument", "the kernel has no argument %s, so its value is ignored; %s", shown, listArguments(k)))
		case !fits(value, room):
			p.warnAndReport(diag.Warningf("bad_argument", "the argument %s has %s, so %d does not fit and is ignored", shown, counted(room, "byte"), value))
		case taken:
			p.warnAndReport(diag.Warningf("bad_argument", "the argument %s is also given by its offset, %d, and that value is used", shown, offset))
		default:
			resolved[offset] = value
		}
	}
	for _, offset := range slices.Sorted(maps.Keys(byOffset)) {
		take(fmt.Sprint("at offset ", offset), offset, byOffset[offset])
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		offset := -1
		if i := slices.IndexFunc(k.Arguments, func(a ir.Argument) bool { return a.Name == name && name != "" }); i >= 0 {
			offset = k.Arguments[i].Offset
		}
		take(diag.Quote(name), offset, byName[name])
	}
	return resolved
}

// roomAt says how many bytes a value at an offset may take. Where the file lists no arguments, it may be anywhere in their segment.
func roomAt(k *ir.Kernel, offset int) (bytes int, exists bool) {
	const widest = 8
	for _, a := range k.Arguments {
		// The fields of a structure, and the upper half of a 64-bit value, lie inside an argument.
		isField := a.Offset < offset && offset < a.Offset+a.Size && (a.Size > widest || offset == a.Offset+4)
		if offset == a.Offset || isField {
			return min(a.Offset+a.Size-offset, widest), true
		}
	}
	if len(k.Arguments) > 0 || offset < 0 {
		return 0, false
	}
	segment := max(int(k.Descriptor["kernarg_size"]), k.Numbers["kernarg_segment_size"])
	if _, isDescribed := k.Numbers["kernarg_segment_size"]; segment == 0 && !isDescribed {
		return widest, true
	}
	return min(segment-offset, widest), offset < segment
}

// fits reports whether so many bytes hold a value, signed or not.
func fits(value int64, bytes int) bool {
	bits := 8 * bytes
	return bits <= 0 || bits >= 64 || value>>bits == 0 || value>>(bits-1) == -1
}

func listArguments(k *ir.Kernel) string {
	const mostListed = 24
	var listed []string
	for _, a := range k.Arguments {
		switch {
		case strings.HasPrefix(a.Kind, "hidden_") || len(listed) == mostListed:
		case a.Name != "":
			listed = append(listed, fmt.Sprintf("%d (%s)", a.Offset, diag.Quote(a.Name)))
		default:
			listed = append(listed, fmt.Sprint(a.Offset))
		}
	}
	if listed == nil {
		return "the file lists none"
	}
	return "it has arguments at offsets " + strings.Join(listed, ", ")
}
