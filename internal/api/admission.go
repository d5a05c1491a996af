package api

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"
)

const mebibyte = 1 << 20

// cost is a route's bound on the memory of one request.
type cost struct {
	fixed   int64 // bytes that even a short body can need
	perByte int64 // more bytes for each byte of the unpacked body
	most    int64 // the cap, which holds because the library limits how many items a request has
}

func (c cost) weight(bodyBytes int) int64 { return min(c.fixed+c.perByte*int64(bodyBytes), c.most) }

// smallWeight is the most that a request in the small pool weighs.
const smallWeight = 8 * mebibyte

// admission shares memory out among three pools. Bytes on their way in or out
// have their own, so that a slow client never holds a place where work could
// run, and small requests have theirs, so that they never queue behind heavy ones.
type admission struct {
	transfers, small, heavy *pool
}

func newAdmission(config Config, m *metrics) *admission {
	newPool := func(name string, size int64, places int) *pool {
		m.poolSize.WithLabelValues(name).Set(float64(size))
		return &pool{
			free: semaphore.NewWeighted(size), size: size, minWeight: size / int64(places),
			queueTimeout: config.QueueTimeout, used: m.poolUsed.WithLabelValues(name),
		}
	}
	// What the three leave over is the garbage collector's room to work in.
	cores, total := runtime.GOMAXPROCS(0), config.MemoryBytes
	return &admission{
		transfers: newPool("transfers", total/6, 4096),
		small:     newPool("small", total/16, 8*cores),
		// More heavy requests than cores would each run slower, and the longest would miss their deadline.
		heavy: newPool("heavy", total/2, max(cores, 2)),
	}
}

func (a *admission) admit(ctx context.Context, weight int64) (claim, error) {
	if weight <= smallWeight {
		return a.small.wait(ctx, weight)
	}
	return a.heavy.wait(ctx, weight)
}

type pool struct {
	free         *semaphore.Weighted
	size         int64
	minWeight    int64 // Every claim weighs at least this, which bounds how many requests share the processors.
	queueTimeout time.Duration
	used         prometheus.Gauge
}

// claim is a share of a pool. The zero value holds nothing.
type claim struct {
	pool   *pool
	weight int64
}

// fit brings a weight within what the pool can grant, so a request that outweighs the pool runs alone.
func (p *pool) fit(weight int64) int64 { return min(max(weight, p.minWeight), p.size) }

func (p *pool) try(weight int64) (claim, error) {
	weight = p.fit(weight)
	if !p.free.TryAcquire(weight) {
		return claim{}, errOverloaded
	}
	return p.grant(weight), nil
}

// wait queues for a share, first come first served, and gives up after the queue timeout.
func (p *pool) wait(ctx context.Context, weight int64) (claim, error) {
	if granted, err := p.try(weight); err == nil {
		return granted, nil
	}
	queued, cancel := context.WithTimeout(ctx, p.queueTimeout)
	defer cancel()
	weight = p.fit(weight)
	if p.free.Acquire(queued, weight) != nil {
		return claim{}, cmp.Or(ctx.Err(), error(errOverloaded))
	}
	return p.grant(weight), nil
}

func (p *pool) grant(weight int64) claim {
	p.used.Add(float64(weight))
	return claim{p, weight}
}

func (c *claim) release() {
	if c.pool != nil {
		c.pool.used.Sub(float64(c.weight))
		c.pool.free.Release(c.weight)
		*c = claim{}
	}
}
