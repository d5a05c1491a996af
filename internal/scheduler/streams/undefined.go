package streams

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
)

// checkNames runs once all the labels are known. Scheduled code is pasted into a kernel, which may define the rest.
func (r *Reader) checkNames() error {
	for _, e := range r.withNames {
		var setElsewhere []string
		undefined, err := e.CheckNames(func(name string) asm.Meaning {
			label := name
			if asm.IsLocalReference(name) {
				label = strings.TrimRight(name, "bf")
			}
			s, isSet := r.symbols[name]
			switch {
			case r.labels[label] != nil:
				return asm.Address
			case !isSet:
				return asm.Undefined
			case s.stream != e.stream() || s.firstEntry > e.ID:
				setElsewhere = append(setElsewhere, name)
			}
			return asm.Constant
		})
		if err != nil {
			return e.place(err)
		}
		for _, name := range undefined {
			e.warn("undefined_symbol", "%s is not defined here, so the code assembles only inside a kernel that defines it", diag.Quote(name))
		}
		for _, name := range setElsewhere {
			e.warn("undefined_symbol", "%s is set only later or by another stream, so it may have no value here; set it earlier in this stream", diag.Quote(name))
		}
	}
	return nil
}

func (e *entry) warn(code, format string, args ...any) {
	e.warnings = append(e.warnings, diag.Warningf(code, format, args...))
}
