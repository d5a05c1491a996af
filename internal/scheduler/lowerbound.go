package scheduler

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/timeline"
)

// outlook estimates when a partial schedule will finish, from bounds that hold in any order: the
// work left for the wave, the matrix unit and the LDS, and the longest chain of dependences.
type outlook struct {
	whole progress
	tails [][]tail // by stream and index, with one more for the end
}

// tail is the least time to the end of the code.
type tail struct {
	fromIssue int
	fromBanks int // from when the LDS starts on it, or 0 if nothing waits for that
}

// progress is a partial schedule's part of the outlook.
type progress struct {
	issueLeft, matrixLeft, ldsLeft int
	horizon                        int // the earliest end that what has been issued allows
}

// newOutlook may learn from a finished schedule what its barriers and explicit waits wait for.
func (p *Program) newOutlook(sample *finished) *outlook {
	o := &outlook{tails: make([][]tail, len(p.streams))}
	for stream, entries := range p.streams {
		o.tails[stream] = make([]tail, len(entries)+1)
	}
	users := p.usersOfResults(sample)
	nextMatrix, nextLDS := make([]tail, len(p.streams)), make([]tail, len(p.streams))
	for _, e := range slices.Backward(p.reference) {
		issue, t := issueCycles(e), tail{}
		o.whole.add(e, 1)
		for _, follower := range followers(e) {
			t.fromIssue = max(t.fromIssue, issue+o.tails[follower.stream][follower.index].fromIssue)
		}
		afterData := -1
		for _, user := range users[e] {
			afterData = max(afterData, o.tails[user.stream][user.index].fromIssue)
		}
		if busy := e.step.LDS.BusyCycles; busy > 0 {
			if afterData >= 0 {
				t.fromBanks = busy + ldsmodel.RoundTripCycles + afterData
			}
			if next := nextLDS[e.stream].fromBanks; next > 0 {
				t.fromBanks = max(t.fromBanks, busy+next)
			}
			t.fromIssue, nextLDS[e.stream] = max(t.fromIssue, issue+t.fromBanks), t
		} else if afterData >= 0 {
			t.fromIssue = max(t.fromIssue, issue+p.MemoryLatency+afterData)
		}
		if e.step.MatrixCycles > 0 {
			if next := nextMatrix[e.stream].fromIssue; next > 0 {
				t.fromIssue = max(t.fromIssue, e.step.MatrixCycles+next)
			}
			nextMatrix[e.stream] = t
		}
		o.tails[e.stream][e.index] = t
	}
	return o
}

type position struct{ stream, index int }

// followers are the entries that cannot come before one, and need nothing else between.
func followers(e *entry) []position {
	if e.meeting == nil {
		return []position{{e.stream, e.index + 1}}
	}
	if lead := e.meeting.lead(); e != lead {
		return []position{{lead.stream, lead.index}}
	}
	next := make([]position, len(e.meeting.members))
	for i, member := range e.meeting.members {
		next[i] = position{member.stream, member.index + 1}
	}
	return next
}

// usersOfResults maps memory operations to entries that must wait for them.
func (p *Program) usersOfResults(sample *finished) map[*entry][]*entry {
	var (
		users   = map[*entry][]*entry{}
		loaders [asm.RegisterCount]*entry
		lastLDS = make([]*entry, len(p.streams))
	)
	use := func(producer, user *entry) {
		if known := users[producer]; producer != nil && producer.precedes(user) && (known == nil || known[len(known)-1].stream != user.stream) {
			users[producer] = append(known, user)
		}
	}
	for _, e := range p.reference {
		for _, r := range slices.Concat(e.Reads, e.Writes) {
			for _, loader := range loaders[r.First:r.End()] {
				use(loader, e)
			}
		}
		for _, r := range e.Writes {
			for register := r.First; register < r.End(); register++ {
				if loaders[register] = nil; e.step.Raises != 0 {
					loaders[register] = e
				}
			}
		}
		if e.Has(asm.LDS) {
			lastLDS[e.stream] = e
		} else if e.Has(asm.Barrier) && len(e.Buffers) == 0 {
			for _, access := range lastLDS {
				use(access, e)
			}
		}
	}
	for i := 0; sample != nil && i < len(sample.order); i++ {
		if producer := sample.Timings[i].WaitsFor; producer >= 0 && !sample.waits[i].Final().Empty() {
			use(sample.order[producer], sample.order[i])
		}
	}
	return users
}

func issueCycles(e *entry) int { return e.step.IssueCycles + timeline.SlotCycles*e.Nops }

func (g *progress) add(e *entry, times int) {
	g.issueLeft += times * issueCycles(e)
	g.matrixLeft += times * e.step.MatrixCycles
	g.ldsLeft += times * e.step.LDS.BusyCycles
}

// account records that a node has issued an entry.
func (o *outlook) account(n *node, e *entry, start int) {
	t := o.tails[e.stream][e.index]
	n.add(e, -1)
	n.horizon = max(n.horizon, start+t.fromIssue)
	if t.fromBanks > 0 {
		n.horizon = max(n.horizon, n.clock.LDSFreeAt()-e.step.LDS.BusyCycles+t.fromBanks)
	}
}

// score is lower for a better node. The tightest bound matters most, and the others part the many that it ties.
func (o *outlook) score(n *node) int {
	now, chain := n.clock.Now(), n.horizon
	for stream, index := range n.next {
		chain = max(chain, now+o.tails[stream][index].fromIssue)
	}
	issue, matrix, lds := now+n.issueLeft, n.clock.MatrixFreeAt()+n.matrixLeft, n.clock.LDSFreeAt()+n.ldsLeft
	return 4*max(chain, issue, matrix, lds) + chain + issue + matrix + lds
}
