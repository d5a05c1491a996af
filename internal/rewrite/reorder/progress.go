package reorder

import (
	"ldsperf/internal/asm"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// ticket numbers an operation within its queue, from 1. Those that finish out of order are numbered apart. 0 is none.
type ticket int32

// progress is how far the queues have got within a region. A wait's count means nothing once
// the order changes, so it is kept as the operations that it finishes.
type progress struct {
	gpu      target.ID
	incoming *pendingKinds

	inOrder, outOfOrder [asm.Counters]struct{ issued, finished ticket }
	requirement         // that the waits so far meet, for the operations that came before the region
}

// requirement is what must have finished at some point of a region.
type requirement struct {
	finished []int32 // nodes
	// incomingLeft is how many of the operations from before the region may be pending, of those that finish in order.
	incomingLeft waitcount.Counts
	// leastCount is the count of a wait that must have been passed, for those that do not.
	leastCount waitcount.Counts
}

func (p *progress) issue(n *node) ticket {
	if n.access&outOfOrder != 0 {
		p.outOfOrder[n.queue].issued++
		return p.outOfOrder[n.queue].issued
	}
	p.inOrder[n.queue].issued++
	if p.gpu.Generation() == target.GFX9 { // A full counter holds the next operation back until the oldest has finished.
		p.leave(n.queue, n.queue.Maximum(p.gpu))
	}
	return p.inOrder[n.queue].issued
}

// leave finishes all but the youngest of a queue's operations that finish in order.
func (p *progress) leave(queue asm.Counter, count int) {
	own := &p.inOrder[queue]
	own.finished = max(own.finished, own.issued-ticket(count))
	if p.incoming[queue] != 0 && count-int(own.issued) < queue.Maximum(p.gpu) {
		p.incomingLeft.Tighten(queue, max(count-int(own.issued), 0))
	}
}

// wait passes a wait, and returns the part of it that finishes anything.
func (p *progress) wait(counts waitcount.Counts) (effective waitcount.Counts) {
	for counter := asm.Counter(0); counter < asm.Counters && !counts.Empty(); counter++ {
		count, isSet := counts.Get(counter)
		if !isSet || count >= counter.Maximum(p.gpu) {
			continue
		}
		queue := waitcount.Shared(p.gpu, counter)
		inOrder, others, left, least := p.inOrder[queue], p.outOfOrder[queue], p.incomingLeft, p.leastCount
		p.leave(queue, count)
		if count == 0 {
			p.outOfOrder[queue].finished = p.outOfOrder[queue].issued
		}
		if p.incoming[queue]&outOfOrder != 0 {
			p.leastCount.Tighten(queue, count)
		}
		if inOrder != p.inOrder[queue] || others != p.outOfOrder[queue] || left != p.incomingLeft || least != p.leastCount {
			effective.Tighten(queue, count)
		}
	}
	return effective
}

func (p *progress) hasFinished(n *node, t ticket) bool {
	if n.access&outOfOrder != 0 {
		return t <= p.outOfOrder[n.queue].finished
	}
	return t <= p.inOrder[n.queue].finished
}

// requireIncoming returns what has been done about the earlier operations, on the queues whose kinds matter.
func (p *progress) requireIncoming(matter func(kinds access) bool) (r requirement) {
	for queue, kinds := range p.incoming {
		if kinds != 0 && matter(kinds) {
			r.incomingLeft[queue], r.leastCount[queue] = p.incomingLeft[queue], p.leastCount[queue]
		}
	}
	return r
}

// waitFor returns the loosest wait that meets a requirement now. Tickets are the nodes' in this order.
func (p *progress) waitFor(g *region, r *requirement, tickets []ticket) (wait waitcount.Counts) {
	ask := func(queue asm.Counter, count int) { wait.Tighten(queue, min(count, queue.Maximum(p.gpu)-1)) }
	for _, id := range r.finished {
		switch n := &g.nodes[id]; {
		case p.hasFinished(n, tickets[id]):
		case n.access&outOfOrder != 0:
			ask(n.queue, 0)
		default:
			ask(n.queue, int(p.inOrder[n.queue].issued-tickets[id]))
		}
	}
	for queue := range asm.Counters {
		if left, isSet := r.incomingLeft.Get(queue); isSet && !isAtMost(p.incomingLeft, queue, left) {
			ask(queue, left+int(p.inOrder[queue].issued))
		}
		if count, isSet := r.leastCount.Get(queue); isSet && !isAtMost(p.leastCount, queue, count) {
			ask(queue, count)
		}
	}
	return wait
}

func isAtMost(counts waitcount.Counts, queue asm.Counter, most int) bool {
	count, isSet := counts.Get(queue)
	return isSet && count <= most
}
