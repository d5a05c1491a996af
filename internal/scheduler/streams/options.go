package streams

import (
	"ldsperf/internal/scheduler/rocroller"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
)

// Options say how to schedule. The zero value of each enumeration is its default.
type Options struct {
	timeline.Terms
	Model      target.Model
	Procedure  Procedure
	Cost       rocroller.Cost
	DSObserver rocroller.DSObserver // the default is LDSModel if any entry has addresses, and otherwise Queue
	Seed       uint64               // of Random
	Effort     int                  // of Search, from 1 to scheduler.MaxEffort

	ExplicitWaits        ExplicitWaits
	StrictLocks          bool // branches and reads of special registers must hold a lock
	AllowSharedRegisters bool // skips the independence check
	Annotate             bool // prints the waits' comments and the observers' notes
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

// ExplicitWaits is what becomes of the caller's waits.
type ExplicitWaits uint8

// The choices.
const (
	KeepWaits ExplicitWaits = iota
	RecomputeWaits
)
