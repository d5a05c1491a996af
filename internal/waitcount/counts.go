// Package waitcount knows what a wait proves. It combines and spells counts, and
// has the one tracker of pending memory operations that both inserts waits and audits them.
package waitcount

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// Counts is a wait: for some counters, how many operations may still be pending. The zero value waits for nothing.
type Counts asm.WaitFields

// Settable is the number of counters that requests can name: rocRoller's seven, which come first.
const Settable = asm.TensorCounter + 1

// Get returns the count for a counter, if there is one.
func (c Counts) Get(counter asm.Counter) (count int, set bool) {
	return int(c[counter]) - 1, c[counter] != 0
}

// names and count are Get for a loop over many operations, where copying the counts each time would be most of the work.
func (c *Counts) names(counter asm.Counter) bool { return c[counter] != 0 }
func (c *Counts) count(counter asm.Counter) int  { return int(c[counter]) - 1 }

// Tighten lowers a counter's count to at most the one given.
func (c *Counts) Tighten(counter asm.Counter, count int) {
	const aboveEveryMaximum = 100
	if field := uint8(min(count, aboveEveryMaximum) + 1); c[counter] == 0 || field < c[counter] {
		c[counter] = field
	}
}

// Least returns the stricter count of two counters that share a register on some GPUs.
func (c Counts) Least(a, b asm.Counter) (count int, set bool) {
	least := min(c[a]-1, c[b]-1) // no wait wraps round to the largest value
	return int(least), least != math.MaxUint8
}

func (c Counts) isZero(counter asm.Counter) bool { return c[counter] == 1 }

// only is the part of the wait that is on some counters.
func (c Counts) only(counters CounterSet) (part Counts) {
	for counter := range counters.All() {
		part[counter] = c[counter]
	}
	return part
}

// Empty reports whether the wait names no counter.
func (c Counts) Empty() bool { return c == Counts{} }

// Combine returns the wait that does the work of both.
func (c Counts) Combine(other Counts) Counts {
	if c.Empty() {
		return other
	}
	if other.Empty() {
		return c
	}
	for counter := range asm.Counters {
		c[counter] = min(c[counter]-1, other[counter]-1) + 1 // no wait wraps round to the largest value
	}
	return c
}

// rocRoller takes lgkmcnt, or dscnt and kmcnt, to be no wider than this.
var rocRollerLGKM = [...]int{target.GFX9: 15, target.GFX10: 15, target.GFX11: 15, target.GFX12: 31, target.GFX125: 31}

// Maximum is the largest count that a model prints for a counter, or 0 if the GPU lacks the counter.
func Maximum(gpu target.ID, model target.Model, counter asm.Counter) int {
	if model == target.RocRoller && (counter == asm.DSCounter || counter == asm.KMCounter) {
		return rocRollerLGKM[gpu.Generation()]
	}
	return counter.Maximum(gpu)
}

// Saturate caps each count at its maximum.
func (c Counts) Saturate(gpu target.ID, model target.Model) Counts {
	for counter := range asm.Counters {
		if c[counter] != 0 {
			c.Tighten(counter, Maximum(gpu, model, counter))
		}
	}
	return c
}

// Zero waits for everything.
func Zero(gpu target.ID) Counts { return each(gpu, 0) }

// Max names each counter at its maximum. As in rocRoller, vs is left out.
func Max(gpu target.ID, model target.Model) Counts {
	c := each(gpu, 1<<8).Saturate(gpu, model)
	c[asm.VSCounter] = 0
	return c
}

func each(gpu target.ID, count int) (c Counts) {
	for counter := range Settable {
		if counter.Maximum(gpu) > 0 {
			c.Tighten(counter, count)
		}
	}
	return c
}

// CheckCounter refuses a counter that the GPU lacks.
func CheckCounter(gpu target.ID, counter asm.Counter) error {
	if counter.Maximum(gpu) > 0 {
		return nil
	}
	var names []string
	for other := range Settable {
		if other.Maximum(gpu) > 0 {
			names = append(names, other.String())
		}
	}
	return diag.Invalidf("unknown_counter", "%s has no %s counter; use %s", gpu, counter, strings.Join(names, ", "))
}

var splitOrder = []asm.Counter{
	asm.LoadCounter, asm.StoreCounter, asm.KMCounter, asm.DSCounter, asm.ExpCounter, asm.TensorCounter,
	asm.SampleCounter, asm.BVHCounter, asm.XCounter, asm.AsyncCounter,
}

// Lines spells a saturated wait as instructions.
func (c Counts) Lines(gpu target.ID) (lines []string) {
	if c.Empty() {
		return nil
	}
	if gpu.Generation() >= target.GFX12 {
		for _, counter := range splitOrder {
			if count, set := c.Get(counter); set {
				lines = append(lines, fmt.Sprintf("s_wait_%scnt %d", counter, count))
			}
		}
		fields := ""
		for _, counter := range expertCounters {
			if count, set := c.Get(counter); set {
				fields += fmt.Sprintf(" depctr_%s(%d)", counter, count)
			}
		}
		if fields != "" {
			lines = append(lines, "s_wait_alu"+fields)
		}
		return lines
	}
	withLoads := Shared(gpu, asm.StoreCounter) == asm.LoadCounter
	fields := ""
	add := func(name string, a, b asm.Counter) {
		if count, set := c.Least(a, b); set {
			fields += " " + name + "(" + strconv.Itoa(count) + ")"
		}
	}
	if withLoads {
		add("vmcnt", asm.LoadCounter, asm.StoreCounter)
	} else {
		add("vmcnt", asm.LoadCounter, asm.LoadCounter)
	}
	add("lgkmcnt", asm.DSCounter, asm.KMCounter)
	add("expcnt", asm.ExpCounter, asm.ExpCounter)
	if fields != "" {
		lines = append(lines, "s_waitcnt"+fields)
	}
	if count, set := c.Least(asm.VSCounter, asm.StoreCounter); set && !withLoads {
		lines = append(lines, "s_waitcnt_vscnt null, "+strconv.Itoa(count))
	}
	return lines
}

// LineCount is the length of Lines, without spelling them.
func (c Counts) LineCount(gpu target.ID) (lines int) {
	if c.Empty() {
		return 0
	}
	if gpu.Generation() < target.GFX12 {
		whole := c
		if Shared(gpu, asm.StoreCounter) == asm.StoreCounter {
			c[asm.StoreCounter], c[asm.VSCounter] = 0, 0
		}
		if c != whole && !c.Empty() {
			return 2
		}
		return 1
	}
	for _, field := range c {
		lines += int(min(field, 1))
	}
	if c[asm.VALUResultCounter] != 0 && c[asm.MemorySourceCounter] != 0 {
		lines-- // they share an s_wait_alu
	}
	return lines
}

// Shared returns the counter that stands for all that share a register with the one given.
func Shared(gpu target.ID, counter asm.Counter) asm.Counter {
	switch generation := gpu.Generation(); {
	case counter == asm.StoreCounter && generation == target.GFX9:
		return asm.LoadCounter
	case counter == asm.VSCounter:
		return asm.StoreCounter
	case counter == asm.KMCounter && generation < target.GFX12:
		return asm.DSCounter
	}
	return counter
}
