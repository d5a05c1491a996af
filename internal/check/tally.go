package check

import (
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Total is what all the executions of an LDS instruction cost.
type Total struct {
	Executions     int // by the wave that has the most
	ConflictCycles int // of all waves
	Worst          Execution

	hasUnknown bool // some executions have no addresses
}

// Execution is the workgroup's waves each running an instruction for the same time.
type Execution struct {
	Ways, ConflictCycles int
	events               map[int]lanes.Event // by wave
}

func (x Execution) isWorseThan(other Execution) bool {
	return x.ConflictCycles > other.ConflictCycles || x.ConflictCycles == other.ConflictCycles && x.Ways > other.Ways
}

// Access returns the execution's addresses. They reuse the buffer.
func (x Execution) Access(site *lanes.Site, buffer []int64) ldsmodel.Access {
	access := site.Access(buffer)
	if x.events == nil {
		return access
	}
	var lanesOfWave [64]int64
	for i := range access.Addresses {
		access.Addresses[i] = ldsmodel.Inactive
	}
	for wave, e := range x.events {
		addresses := e.Access(lanesOfWave[:0]).Addresses
		copy(access.Addresses[wave*len(addresses):], addresses)
	}
	return access
}

// tally prices every execution of each site, on the first path that has any.
type tally struct {
	gpu    target.Target
	sites  []*lanes.Site
	totals map[*lanes.Site]*Total
	prices map[priceKey]price
}

type priceKey struct {
	opcode    *ldsmodel.Opcode
	offsets   [2]int64
	addresses int
}

type price struct{ ways, conflictCycles int }

func newTally(gpu target.Target, sites []*lanes.Site) *tally {
	return &tally{gpu: gpu, sites: sites, totals: map[*lanes.Site]*Total{}, prices: map[priceKey]price{}}
}

// count is one site's executions on one path.
type count struct {
	Total
	byOrdinal      []Execution
	conflictCycles float64
	// Of the wave being added:
	wave, ordinal int
	executions    float64
	lastKey       int
	lastPrice     price
}

func (t *tally) add(path *lanes.Path) {
	counts := map[int]*count{}
	for wave := range path.Waves {
		w := &path.Waves[wave]
		for i := range w.Events {
			e := &w.Events[i]
			c, isStarted := counts[e.Index]
			if !isStarted {
				if e.Site.Opcode != nil && t.totals[e.Site] == nil {
					c = &count{wave: wave, lastKey: -1}
				}
				counts[e.Index] = c
			}
			if c != nil {
				t.addEvent(c, e, wave, w.Visits[e.Visit].Weight)
			}
		}
	}
	t.finish(path, counts)
}

func (t *tally) addEvent(c *count, e *lanes.Event, wave int, weight float64) {
	if c.wave != wave {
		c.wave, c.ordinal, c.executions = wave, 0, 0
	}
	if c.ordinal == len(c.byOrdinal) {
		c.byOrdinal = append(c.byOrdinal, Execution{})
	}
	x := &c.byOrdinal[c.ordinal]
	c.ordinal++
	c.executions += weight
	c.Executions = max(c.Executions, whole(c.executions))
	if e.Status == lanes.Unknown {
		c.hasUnknown = true
		return
	}
	if key := e.CostKey(t.gpu.LDSBytes()); key != c.lastKey {
		c.lastKey, c.lastPrice = key, t.priceOf(e, key)
	}
	x.Ways, x.ConflictCycles = max(x.Ways, c.lastPrice.ways), x.ConflictCycles+c.lastPrice.conflictCycles
	c.conflictCycles += weight * float64(c.lastPrice.conflictCycles)
}

func (t *tally) priceOf(e *lanes.Event, addresses int) price {
	key := priceKey{opcode: e.Site.Opcode, offsets: e.Site.Offsets(), addresses: addresses}
	p, found := t.prices[key]
	if !found {
		var buffer [64]int64
		cost := ldsmodel.HardwareCost(t.gpu, e.Access(buffer[:0]))
		p = price{ways: cost.Ways, conflictCycles: cost.ConflictCycles}
		t.prices[key] = p
	}
	return p
}

// finish finds each site's worst execution. Unless that is the first, it keeps its events.
func (t *tally) finish(path *lanes.Path, counts map[int]*count) {
	worstOrdinal := map[int]int{}
	for index, c := range counts {
		if c == nil {
			continue
		}
		c.ConflictCycles, c.Worst = whole(c.conflictCycles), c.byOrdinal[0]
		for ordinal, x := range c.byOrdinal {
			if x.isWorseThan(c.Worst) {
				c.Worst, worstOrdinal[index] = x, ordinal
			}
		}
		if worstOrdinal[index] > 0 {
			c.Worst.events = map[int]lanes.Event{}
		}
		t.totals[t.sites[index]] = new(c.Total)
	}
	for wave := 0; wave < len(path.Waves) && len(worstOrdinal) > 0; wave++ {
		seen := map[int]int{}
		for _, e := range path.Waves[wave].Events {
			if wanted, found := worstOrdinal[e.Index]; found {
				if seen[e.Index] == wanted && e.Status != lanes.Unknown {
					counts[e.Index].Worst.events[wave] = e
				}
				seen[e.Index]++
			}
		}
	}
}
