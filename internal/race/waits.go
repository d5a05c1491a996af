package race

import (
	"cmp"
	"slices"

	"ldsperf/internal/waitcount"
)

// need is a point by which an access must have finished.
type need struct {
	*point
	pending, dependent *access
	byteAddress        int
	doubt              Doubt
}

func (a *access) mustFinishBy(p *point, dependent *access, byteAddress int, doubt Doubt) {
	a.wave.detector.require(p, a, doubt)
	first := &a.needs[min(doubt, 1)]
	if *first == nil || p.position < (*first).position {
		*first = &need{point: p, pending: a, dependent: dependent, byteAddress: byteAddress, doubt: doubt}
	}
}

// mustFinishBefore puts a need at the last barrier that another wave's access has passed.
// There is none if this wave ends before that barrier, which finishes its traffic.
func (a *access) mustFinishBefore(dependent *access, byteAddress int, doubt Doubt) {
	if dependent.passed <= len(a.wave.arrivals) {
		a.mustFinishBy(&a.wave.arrivals[dependent.passed-1], dependent, byteAddress, doubt)
	}
}

// placeWaits turns a wave's needs into findings. It goes on after each as if the wait were there, so that one slip gives one finding.
func (d *Detector) placeWaits(w *wave) {
	var needs []*need
	for i := range w.accesses {
		for _, n := range w.accesses[i].needs {
			if n != nil {
				needs = append(needs, n)
			}
		}
	}
	// At one point, certain needs come first, and of those the youngest, whose wait covers the others.
	slices.SortFunc(needs, func(a, b *need) int {
		return cmp.Or(a.position-b.position, cmp.Compare(min(a.doubt, 1), min(b.doubt, 1)), b.pending.position-a.pending.position)
	})
	// By certainty and counter: the waits found so far finish every access up to this position.
	var covered [2][waitcount.Streams]int
	for _, n := range needs {
		certainty, ticket := min(n.doubt, 1), n.pending.ticket
		if n.pending.position <= max(covered[0][ticket.Stream], covered[certainty][ticket.Stream]) && !ticket.Unordered {
			continue
		}
		covered[certainty][ticket.Stream] = max(covered[certainty][ticket.Stream], n.pending.position)
		d.addWait(n)
	}
}

// require records the wait that a point needs if no other finding's fix is applied.
func (d *Detector) require(p *point, pending *access, doubt Doubt) {
	key := WaitKey{Index: p.index, IsCertain: doubt == Certain}
	d.fixes[key] = d.fixes[key].Combine(d.rules.WaitFor(pending.ticket, &p.issued))
	if known := d.Waits[key]; known != nil {
		known.Fix = d.fixes[key]
	}
}

func (d *Detector) addWait(n *need) {
	key := WaitKey{Index: n.index, IsCertain: n.doubt == Certain}
	if d.Waits[key] == nil {
		d.Waits[key] = &MissingWait{
			Index: n.index, Pending: n.pending.party(), Dependent: n.dependent.party(), Byte: n.byteAddress, Doubt: n.doubt, Fix: d.fixes[key],
		}
	}
}
