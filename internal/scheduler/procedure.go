package scheduler

import (
	"context"
	"math/rand/v2"
)

// choose runs one of rocRoller's procedures.
func (p *Program) choose(ctx context.Context, procedure Procedure, cost Cost) ([]*entry, error) {
	var (
		order = make([]*entry, 0, p.count)
		issue = func(e *entry) { order = append(order, e) }
		pick  func(c *cursor, last int) (stream int, found bool)
	)
	switch procedure {
	case Sequential:
		pick = func(c *cursor, last int) (int, bool) { return c.firstReady(max(last, 0)) }
	case RoundRobin:
		pick = func(c *cursor, last int) (int, bool) { return c.firstReady(last + 1) }
	case Random:
		pick = pickAtRandom(p.Seed)
	default:
		watch := p.newObservers()
		issue = func(e *entry) {
			order = append(order, e)
			watch.observe(e, watch.peek(e))
		}
		pick = func(c *cursor, last int) (int, bool) {
			if procedure == Priority {
				last = 0
			}
			return c.cheapest(max(last, 0), func(e *entry) float32 { return watch.cost(cost, e) })
		}
	}

	c := p.start(issue)
	for turns, last := 0, -1; ; turns++ {
		if turns%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		stream, found := pick(&c, last)
		if !found {
			return order, c.deadlock()
		}
		if err := c.turn(stream, issue); err != nil {
			return nil, err
		}
		last = stream
	}
}

// firstReady scans upwards from a stream, wrapping around.
func (c *cursor) firstReady(from int) (stream int, found bool) {
	for i := range c.streams {
		if stream = (from + i) % len(c.streams); c.ready(stream) != nil {
			return stream, true
		}
	}
	return 0, false
}

// cheapest scans as firstReady does. Ties go to the first stream scanned.
func (c *cursor) cheapest(from int, cost func(*entry) float32) (best int, found bool) {
	var least float32
	for i := range c.streams {
		stream := (from + i) % len(c.streams)
		if e := c.ready(stream); e != nil {
			if price := cost(e); !found || price < least {
				best, least, found = stream, price, true
			}
			if least == 0 {
				break
			}
		}
	}
	return best, found
}

func pickAtRandom(seed uint64) func(*cursor, int) (int, bool) {
	random := rand.New(rand.NewPCG(seed, 0))
	var ready []int
	return func(c *cursor, _ int) (int, bool) {
		ready = ready[:0]
		for stream := range c.streams {
			if c.ready(stream) != nil {
				ready = append(ready, stream)
			}
		}
		if len(ready) == 0 {
			return 0, false
		}
		return ready[random.IntN(len(ready))], true
	}
}
