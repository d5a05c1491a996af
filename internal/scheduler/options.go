package scheduler

import (
	"ldsperf/internal/enum"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
)

// Options say how to schedule. The zero value of each enumeration is its default.
type Options struct {
	timeline.Terms
	Model      target.Model
	Procedure  Procedure
	Cost       Cost
	DSObserver DSObserver
	Seed       uint64 // of Random
	Effort     int    // of Search, from 1 to MaxEffort

	ExplicitWaits        ExplicitWaits
	StrictLocks          bool
	AllowSharedRegisters bool
	Annotate             bool
}

// Procedure is how the next stream is chosen.
type Procedure uint8

// The procedures.
const (
	Priority Procedure = iota
	Sequential
	RoundRobin
	Random
	Cooperative
	Search
)

var procedureNames = []string{"priority", "sequential", "round_robin", "random", "cooperative", "search"}

// MarshalText writes the procedure's name.
func (p Procedure) MarshalText() ([]byte, error) { return []byte(procedureNames[p]), nil }

// UnmarshalText reads a procedure's name.
func (p *Procedure) UnmarshalText(text []byte) (err error) {
	*p, err = enum.Parse[Procedure]("procedure", string(text), procedureNames)
	return err
}

// Cost is what Priority and Cooperative minimise.
type Cost uint8

// The costs.
const (
	LinearWeighted Cost = iota
	Uniform
	MinNops
	WaitcntNop
	NoCost
)

// UnmarshalText reads a cost's name.
func (c *Cost) UnmarshalText(text []byte) (err error) {
	*c, err = enum.Parse[Cost]("cost", string(text), []string{"linear_weighted", "uniform", "min_nops", "waitcnt_nop", "none"})
	return err
}

// DSObserver is how LDS stalls are estimated.
type DSObserver uint8

// The observers. The zero value is LDSModel if any entry has addresses, and otherwise Queue.
const (
	Queue DSObserver = iota + 1
	LDSModel
)

// UnmarshalText reads an observer's name.
func (o *DSObserver) UnmarshalText(text []byte) error {
	index, err := enum.Parse[DSObserver]("ds_observer", string(text), []string{"queue", "lds_model"})
	*o = index + 1
	return err
}

// ExplicitWaits is what becomes of the caller's waits.
type ExplicitWaits uint8

// The choices.
const (
	KeepWaits ExplicitWaits = iota
	RecomputeWaits
)

// UnmarshalText reads a choice's name.
func (w *ExplicitWaits) UnmarshalText(text []byte) (err error) {
	*w, err = enum.Parse[ExplicitWaits]("explicit_waits", string(text), []string{"keep", "recompute"})
	return err
}
