package ldsperf

import (
	"cmp"
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/timeline"
)

// SimulateRequest is a sequence of accesses, waits and pauses that a workgroup runs.
type SimulateRequest struct {
	Arch          string `json:"arch" validate:"required"`                                    // a gfx name, a product or a target id
	WaveSize      int    `json:"wave_size,omitzero"`                                          // the target's usual one by default
	WorkgroupSize int    `json:"workgroup_size,omitzero" validate:"omitempty,min=1,max=1024"` // one wave by default
	Model         Model  `json:"model,omitzero"`
	Steps         []Step `json:"steps,omitzero"`
}

// Step is one of three things: an access, with the fields of an [Access]; a wait; or a pause.
type Step struct {
	Opcode    string     `json:"opcode,omitzero"`
	Offset0   *uint8     `json:"offset0,omitzero"`
	Offset1   *uint8     `json:"offset1,omitzero"`
	Addresses LaneValues `json:"addresses,omitzero"`
	Address   Formula    `json:"address,omitzero"`
	Wait      *int       `json:"wait,omitzero"` // until at most so many accesses are outstanding
	Idle      *int       `json:"idle,omitzero"` // cycles spent on other work
}

var (
	stepLimit        = listLimit{MaxAccesses, "steps"}
	simulateDecoding = decoding(limitedList[Step](stepLimit))
)

// UnmarshalJSON reads the body of POST /lds/simulate.
func (r *SimulateRequest) UnmarshalJSON(text []byte) error {
	type fields SimulateRequest
	return decodeRequest(text, (*fields)(r), simulateDecoding)
}

// SimulateReply is the stall table of the steps.
type SimulateReply struct {
	Arch        string       `json:"arch"`
	Model       Model        `json:"model"`
	TotalCycles int          `json:"total_cycles"`
	StallCycles int          `json:"stall_cycles"`
	Rows        []StepTiming `json:"rows"` // one for each step
}

// StepTiming is when a step ended, and how long it stalled.
type StepTiming struct {
	StallCycles int       `json:"stall_cycles"`
	EndCycle    int       `json:"end_cycle"`
	Cause       Cause     `json:"cause,omitzero"` // of the longest stall
	Warnings    []Warning `json:"warnings,omitempty"`
}

// Simulate runs steps through the LDS's queues, and says where they stall.
func Simulate(ctx context.Context, request SimulateRequest) (SimulateReply, error) {
	return call(ctx, &request, simulate)
}

func simulate(ctx context.Context, r *SimulateRequest) (reply SimulateReply, err error) {
	model, modelErr := models.value(r.Model)
	w, workgroupErr := newWorkgroup(ctx, r.Arch, r.WaveSize, r.WorkgroupSize)
	if err := cmp.Or(modelErr, workgroupErr, stepLimit.check("steps", len(r.Steps))); err != nil {
		return reply, err
	}
	if r.Steps == nil {
		return reply, required("steps", `give a list of accesses, {"wait": N} and {"idle": CYCLES}`)
	}
	if err := w.checkFormulaWork("steps", len(r.Steps), func(i int) Formula { return r.Steps[i].Address }); err != nil {
		return reply, err
	}

	simulation := timeline.NewSimulation(w.gpu, model)
	reply = SimulateReply{Arch: w.gpu.String(), Model: Model(model.String()), Rows: make([]StepTiming, len(r.Steps))}
	err = eachItem("steps", r.Steps, func(i int, step *Step) error {
		outcome, err := step.take(ctx, w, simulation)
		reply.Rows[i] = StepTiming{
			StallCycles: outcome.StallCycles, EndCycle: outcome.EndCycle, Cause: Cause(outcome.Cause.String()), Warnings: newWarnings(ctx, outcome.Warnings),
		}
		reply.TotalCycles = outcome.EndCycle
		reply.StallCycles += outcome.StallCycles
		return err
	})
	return reply, err
}

func (s *Step) take(ctx context.Context, w *workgroup, simulation *timeline.Simulation) (none timeline.Outcome, err error) {
	const longestIdle = 1_000_000_000
	in, addresses := instruction{s.Opcode, s.Offset0, s.Offset1}, addressing{s.Address, s.Addresses}
	isAccess := in != instruction{} || addresses.given()
	switch {
	case isAccess && s.Wait == nil && s.Idle == nil:
		access, err := w.access(ctx, in, addresses)
		if err != nil {
			return none, err
		}
		outcome, err := simulation.Access(access)
		return outcome, addresses.blame(err)
	case isAccess || (s.Wait == nil) == (s.Idle == nil):
		return none, diag.Invalidf("bad_step", `a step is one of an access, {"wait": N} and {"idle": CYCLES}`)
	case s.Wait != nil && *s.Wait < 0:
		return none, diag.At(diag.Invalidf("out_of_range", "wait must be at least 0"), "wait")
	case s.Wait != nil:
		return simulation.Wait(*s.Wait), nil
	case *s.Idle < 0 || *s.Idle > longestIdle:
		return none, diag.At(diag.Invalidf("out_of_range", "idle must be from 0 to %d", longestIdle), "idle")
	}
	return simulation.Idle(*s.Idle), nil
}
