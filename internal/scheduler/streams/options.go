package scheduler

import (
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

// DSObserver is how LDS stalls are estimated.
type DSObserver uint8

// The observers. The zero value is LDSModel if any entry has addresses, and otherwise Queue.
const (
	Queue DSObserver = iota + 1
	LDSModel
)

// ExplicitWaits is what becomes of the caller's waits.
type ExplicitWaits uint8

// The choices.
const (
	KeepWaits ExplicitWaits = iota
	RecomputeWaits
)
