package streams

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
)

// reference is an entry's use of a name that had no value when the entry was read.
type reference struct {
	from *entry
	name string
}

// warnOfUndefinedNames runs once all the labels are known. Scheduled code is pasted into a kernel, which may define the rest.
func (r *Reader) warnOfUndefinedNames() {
	for _, use := range r.references {
		label := use.name
		if asm.IsLocalReference(label) {
			label = strings.TrimRight(label, "bf")
		}
		if r.labels[label] == nil {
			use.from.warnings = append(use.from.warnings,
				diag.Warningf("undefined_symbol", "%s is not defined here, so the code assembles only inside a kernel that defines it", diag.Quote(use.name)))
		}
	}
}
