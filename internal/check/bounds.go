package check

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
)

// Bounds holds each access against the LDS that the workgroup is given.
var Bounds = &Analyzer{
	Name:     "bounds",
	Doc:      "reports the accesses that go past the LDS of the workgroup, or how much a launch must give it",
	Requires: []*Analyzer{Executions},
	Run:      checkBounds,
}

// overrun is an access past the end.
type overrun struct {
	index, wave  int
	address, end int
	isKnown      bool
}

// extent gathers how far a kernel's accesses reach.
type extent struct {
	limit    int  // what the workgroup has, as far as that is stated
	isOpen   bool // the launch adds an amount that is not given
	isStated bool
	hardware int

	overruns map[int]overrun // by instruction
	furthest overrun
	// writers is how many waves it takes to have all that write the LDS, since waves are launched in order.
	writers int
}

func (p *Pass) newExtent() *extent {
	k := p.Kernel
	static, isStated := k.Reserves(ir.LDSBytes)
	x := &extent{limit: static, isStated: isStated && !k.Function, hardware: k.GPU.LDSBytes(), overruns: map[int]overrun{}}
	if dynamic := p.Options.DynamicLDSBytes; dynamic != nil {
		x.limit, x.isStated = static+*dynamic, !k.Function
		return x
	}
	x.isOpen = static == 0 || slices.ContainsFunc(k.Arguments, func(a ir.Argument) bool {
		return a.Kind == "hidden_dynamic_lds_size" || a.Kind == "dynamic_shared_pointer"
	})
	return x
}

// isParked reports whether an address is so far out that it must be meant: code turns lanes off
// that way, since the hardware drops such an access. The last dword of the address space serves too.
func (x *extent) isParked(first int) bool {
	const near = 4096
	return first >= x.hardware-1 && (x.isOpen || first >= x.limit+near)
}

func (x *extent) add(path *lanes.Path) {
	if !x.isStated {
		return
	}
	for wave := range path.Waves {
		for i := range path.Waves[wave].Events {
			e := &path.Waves[wave].Events[i]
			if e.Site.Kind != lanes.Read {
				x.writers = max(x.writers, wave+1)
			}
			if e.Status != lanes.Unknown {
				x.addEvent(e, wave)
			}
		}
	}
}

func (x *extent) addEvent(e *lanes.Event, wave int) {
	_, reach := e.Extent()
	if reach <= x.limit || x.isOpen && reach <= x.furthest.end {
		return
	}
	isKnown := e.SureEnd() > x.limit
	for first, end := range e.Spans() {
		if end <= x.limit || x.isParked(first) {
			continue
		}
		o := overrun{index: e.Index, wave: wave, address: max(first, x.limit), end: end, isKnown: isKnown}
		if end > x.furthest.end {
			x.furthest = o
		}
		switch known, found := x.overruns[e.Index]; {
		case !found || isKnown && !known.isKnown:
			x.overruns[e.Index] = o
		case isKnown == known.isKnown && end > known.end:
			known.end = end
			x.overruns[e.Index] = known
		}
	}
}

func checkBounds(_ context.Context, p *Pass) error {
	x := p.extent
	report := func(o overrun, severity diag.Severity, message string) {
		p.Report(diag.Finding{
			Rule: diag.OutOfBounds, Severity: severity, Place: p.Kernel.Place(o.index), Message: message,
			Overrun: &diag.Overrun{Address: o.address, LDSBytes: x.limit},
		})
	}
	if x.isStated && x.limit > x.hardware {
		p.Report(diag.Finding{
			Rule: diag.OutOfBounds, Severity: diag.SeverityError, Overrun: &diag.Overrun{Address: x.hardware, LDSBytes: x.hardware},
			Message: fmt.Sprintf("the kernel cannot be launched: it takes %d bytes of LDS, and a workgroup on %s may have %d", x.limit, p.Kernel.GPU.ID, x.hardware),
		})
	}
	if x.isOpen && x.furthest.end > 0 {
		report(x.furthest, diag.SeverityNote, fmt.Sprintf(
			"the size of the LDS is given at launch; the kernel needs at least %d bytes, so %s must be at least %d; give it to have the bounds checked",
			x.furthest.end, diag.DynamicLDSBytes, x.furthest.end-x.limit))
	}
	if x.isOpen {
		return nil
	}
	for _, index := range slices.Sorted(maps.Keys(x.overruns)) {
		o := x.overruns[index]
		message := fmt.Sprintf("wave %d %s byte %d, and the line reaches byte %d, but the workgroup has %d bytes of LDS; if the launch adds more, give that as %s",
			o.wave, verbs[p.Sites[index].Kind], o.address, o.end-1, x.limit, diag.DynamicLDSBytes)
		switch {
		case !o.isKnown:
			report(o, diag.SeverityWarning, message+p.assumption())
		case p.Launch.SizeGuessed && 0 < x.writers && x.writers <= o.wave:
			// The waves that fill the LDS stay inside it, so the kernel may be meant for just those, and its bound be generous.
			report(o, diag.SeverityWarning, message+p.restOnWorkgroup())
		default:
			report(o, diag.SeverityError, message)
		}
	}
	return nil
}
