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
	fixed   int64 // what even a short body can need
	perByte int64 // of the unpacked body
	most    int64 // where the limits on counts stop the growth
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
			free: semaphore.NewWeighted(size), size: size, least: size / int64(places),
			patience: config.QueueTimeout, used: m.poolUsed.WithLabelValues(name),
		}
	}
	// What the three leave over is the garbage collector's room to work in.
	cores, total := runtime.GOMAXPROCS(0), config.MemoryBytes
	return &admission{
		transfers: newPool("transfers", total/6, 4096),
		small:     newPool("small", total/16, 8*cores),
		// More at once would only make each slower, and the longest miss their deadline.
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
	free     *semaphore.Weighted
	size     int64
	least    int64 // that any claim weighs, which bounds how many share the processors
	patience time.Duration
	used     prometheus.Gauge
}

// claim is a share of a pool. The zero value holds nothing.
type claim struct {
	pool   *pool
	weight int64
}

// fit lets a request that outweighs the pool run, alone.
func (p *pool) fit(weight int64) int64 { return min(max(weight, p.least), p.size) }

func (p *pool) try(weight int64) (claim, error) {
	if weight = p.fit(weight); !p.free.TryAcquire(weight) {
		return claim{}, errOverloaded
	}
	return p.grant(weight), nil
}

// wait queues for a share, first come first served, and gives up after the pool's patience.
func (p *pool) wait(ctx context.Context, weight int64) (claim, error) {
	if granted, err := p.try(weight); err == nil {
		return granted, nil
	}
	queued, cancel := context.WithTimeout(ctx, p.patience)
	defer cancel()
	if weight = p.fit(weight); p.free.Acquire(queued, weight) != nil {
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
