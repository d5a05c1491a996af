package ldsperf

import (
	"github.com/go-json-experiment/json"

	"ldsperf/internal/scheduler/rocroller"
	"ldsperf/internal/scheduler/streams"
)

// ScheduleRequest is streams of instructions to interleave.
type ScheduleRequest struct {
	Arch          string     `json:"arch" validate:"required"`                                    // a gfx name, a product or a target id
	WaveSize      int        `json:"wave_size,omitzero"`                                          // the target's usual one by default
	WorkgroupSize int        `json:"workgroup_size,omitzero" validate:"omitempty,min=1,max=1024"` // one wave by default
	Model         Model      `json:"model,omitzero"`
	Procedure     Procedure  `json:"procedure,omitzero"`
	Cost          Cost       `json:"cost,omitzero"`
	DSObserver    DSObserver `json:"ds_observer,omitzero"`
	Seed          int64      `json:"seed,omitzero"`                                     // of ProcedureRandom
	Effort        int        `json:"effort,omitzero" validate:"omitempty,min=1,max=10"` // of ProcedureSearch
	// MemoryLatencyCycles is how long every access to memory takes. It is 500 by default.
	MemoryLatencyCycles  *int          `json:"memory_latency_cycles,omitzero" validate:"omitnil,min=0,max=1000000"`
	ExplicitWaits        ExplicitWaits `json:"explicit_waits,omitzero"`
	StrictLocks          bool          `json:"strict_locks,omitzero"`           // requires the locks that rocRoller does
	AllowSharedRegisters bool          `json:"allow_shared_registers,omitzero"` // skips the check that streams are independent
	Annotate             bool          `json:"annotate,omitzero"`               // adds comments to the assembly
	Streams              []Stream      `json:"streams,omitzero"`
}

var scheduleDecoding = decoding(json.UnmarshalFromFunc(decodeStreams), entryList, drainList)

// UnmarshalJSON reads the body of POST /schedule.
func (r *ScheduleRequest) UnmarshalJSON(text []byte) error {
	type fields ScheduleRequest
	return decodeRequest(text, (*fields)(r), scheduleDecoding)
}

// Procedure is how the next stream is chosen.
type Procedure string

// The procedures.
const (
	ProcedurePriority    Procedure = "priority" // the default
	ProcedureSequential  Procedure = "sequential"
	ProcedureRoundRobin  Procedure = "round_robin"
	ProcedureRandom      Procedure = "random"
	ProcedureCooperative Procedure = "cooperative"
	ProcedureSearch      Procedure = "search"
)

var procedures = newChoices("procedure", streams.Priority, []choice[Procedure, streams.Procedure]{
	{ProcedurePriority, streams.Priority}, {ProcedureSequential, streams.Sequential}, {ProcedureRoundRobin, streams.RoundRobin},
	{ProcedureRandom, streams.Random}, {ProcedureCooperative, streams.Cooperative}, {ProcedureSearch, streams.Search},
})

// UnmarshalText reads a procedure's name, in any letter case.
func (p *Procedure) UnmarshalText(text []byte) error { return procedures.unmarshal(p, text) }

// Cost is what ProcedurePriority and ProcedureCooperative minimise.
type Cost string

// The costs.
const (
	CostLinearWeighted Cost = "linear_weighted" // the default
	CostUniform        Cost = "uniform"
	CostMinNops        Cost = "min_nops"
	CostWaitcntNop     Cost = "waitcnt_nop"
	CostNone           Cost = "none"
)

var costs = newChoices("cost", rocroller.LinearWeighted, []choice[Cost, rocroller.Cost]{
	{CostLinearWeighted, rocroller.LinearWeighted}, {CostUniform, rocroller.Uniform}, {CostMinNops, rocroller.MinNops},
	{CostWaitcntNop, rocroller.WaitcntNop}, {CostNone, rocroller.NoCost},
})

// UnmarshalText reads a cost's name, in any letter case.
func (c *Cost) UnmarshalText(text []byte) error { return costs.unmarshal(c, text) }

// DSObserver is how LDS stalls are estimated while choosing. The default is
// DSObserverLDSModel if any entry has addresses, and otherwise DSObserverQueue.
type DSObserver string

// The observers.
const (
	DSObserverQueue    DSObserver = "queue"
	DSObserverLDSModel DSObserver = "lds_model"
)

var dsObservers = newChoices("ds_observer", 0, []choice[DSObserver, rocroller.DSObserver]{
	{DSObserverQueue, rocroller.Queue}, {DSObserverLDSModel, rocroller.LDSModel},
})

// UnmarshalText reads an observer's name, in any letter case.
func (o *DSObserver) UnmarshalText(text []byte) error { return dsObservers.unmarshal(o, text) }

// ExplicitWaits is what becomes of the waits that the streams already have.
type ExplicitWaits string

// The choices.
const (
	KeepWaits      ExplicitWaits = "keep" // the default
	RecomputeWaits ExplicitWaits = "recompute"
)

var explicitWaits = newChoices("explicit_waits", streams.KeepWaits, []choice[ExplicitWaits, streams.ExplicitWaits]{
	{KeepWaits, streams.KeepWaits}, {RecomputeWaits, streams.RecomputeWaits},
})

// UnmarshalText reads a choice's name, in any letter case.
func (w *ExplicitWaits) UnmarshalText(text []byte) error { return explicitWaits.unmarshal(w, text) }
