package ldsperf

import (
	"iter"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"ldsperf/internal/asm"
	"ldsperf/internal/waitcount"
)

// Counter names one of a wave's counters of pending memory operations.
type Counter string

// The counters that a request may name. A reply may also have gfx12's sample, bvh, x, async, va_vdst and vm_vsrc.
const (
	CounterLoad   Counter = "load"
	CounterStore  Counter = "store"
	CounterVS     Counter = "vs"
	CounterDS     Counter = "ds"
	CounterKM     Counter = "km"
	CounterExp    Counter = "exp"
	CounterTensor Counter = "tensor"
)

// Counts is a wait in a reply: for some counters, how many operations may still be pending.
// In JSON it is an object such as {"load": 2, "ds": 0}.
type Counts struct{ counts waitcount.Counts }

// Get returns the count for a counter, and whether the wait names that counter.
func (c Counts) Get(counter Counter) (count int, named bool) {
	index := slices.Index(asm.CounterNames, string(counter))
	if index < 0 {
		return 0, false
	}
	count, named = c.counts.Get(asm.Counter(index))
	return max(count, 0), named
}

// All yields each counter that the wait names, with its count.
func (c Counts) All() iter.Seq2[Counter, int] {
	return func(yield func(Counter, int) bool) {
		for counter := range asm.Counters {
			if count, named := c.counts.Get(counter); named && !yield(Counter(counter.String()), count) {
				return
			}
		}
	}
}

// MarshalJSON writes an object with the counters that the wait names.
func (c Counts) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 32), '{')
	for counter, count := range c.All() {
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = append(strconv.AppendQuote(text, string(counter)), ':')
		text = strconv.AppendInt(text, int64(count), 10)
	}
	return append(text, '}'), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (c *Counts) UnmarshalJSON(text []byte) error {
	var byName map[string]uint8
	if err := json.Unmarshal(text, &byName); err != nil {
		return err
	}
	*c = Counts{}
	for counter := range asm.Counters {
		if count, named := byName[counter.String()]; named {
			c.counts.Tighten(counter, int(count))
		}
	}
	return nil
}
