package ldsperf

import (
	"cmp"
	"context"

	"ldsperf/internal/ir"
	"ldsperf/internal/waitcount"
)

// WaitcountRequest is waits to combine.
type WaitcountRequest struct {
	Arch     string `json:"arch" validate:"required"` // a gfx name, a product or a target id
	WaveSize int    `json:"wave_size,omitzero"`       // the target's usual one by default
	Model    Model  `json:"model,omitzero"`
	Waits    []Wait `json:"waits,omitzero"`
}

var (
	waitLimit         = listLimit{ir.MaxInstructions, "waits"}
	waitcountDecoding = decoding(limitedList[Wait](waitLimit), drainList)
)

// UnmarshalJSON reads the body of POST /waitcount.
func (r *WaitcountRequest) UnmarshalJSON(text []byte) error {
	type fields WaitcountRequest
	return decodeRequest(text, (*fields)(r), waitcountDecoding)
}

// WaitcountReply is the one wait that does the work of all the request's.
type WaitcountReply struct {
	Arch     string `json:"arch"`
	Model    Model  `json:"model"`
	Counts   Counts `json:"counts"`
	Assembly string `json:"assembly"`
}

// Waitcount combines waits into the strictest of them, and spells it in the target's instructions.
func Waitcount(ctx context.Context, request WaitcountRequest) (WaitcountReply, error) {
	return call(ctx, &request, combineWaits)
}

func combineWaits(ctx context.Context, r *WaitcountRequest) (reply WaitcountReply, err error) {
	model, modelErr := models.value(r.Model)
	gpu, targetErr := parseTarget(r.Arch, r.WaveSize)
	if err := cmp.Or(modelErr, targetErr, waitLimit.check("waits", len(r.Waits))); err != nil {
		return reply, err
	}
	if r.Waits == nil {
		return reply, required("waits", `give a list of waits, such as [{"ds": 0}, "s_waitcnt vmcnt(2)"]`)
	}
	var combined waitcount.Wait
	err = eachItem("waits", r.Waits, func(_ int, given *Wait) error {
		wait, err := given.parse(gpu, model)
		combined.Add(wait)
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return reply, err
	}
	counts := combined.Unconditional().Saturate(gpu.ID, model)
	return WaitcountReply{
		Arch: gpu.String(), Model: Model(model.String()), Counts: Counts{counts},
		Assembly: waitcount.Annotate(counts.Lines(gpu.ID), combined.Comments),
	}, nil
}
