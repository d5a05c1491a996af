package api

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/ir"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

var waitcountRoute = route{cost{perByte: 64, most: 320 * mebibyte}, jsonOrText, combineWaits}

type waitcountRequest struct {
	gpuFields
	Model target.Model `json:"model"`
	Waits waitList     `json:"waits"`
}

type waitList []waitValue

func (l *waitList) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	*l, err = decodeItems[waitValue](dec, ir.MaxInstructions, "waits")
	return err
}

type waitcountReply struct {
	Arch     string           `json:"arch"`
	Model    target.Model     `json:"model"`
	Counts   waitcount.Counts `json:"counts"`
	Assembly string           `json:"assembly"`
}

func (r *waitcountReply) WriteText(w io.Writer) { _, _ = io.WriteString(w, r.Assembly) }

func combineWaits(c *call) error {
	var request waitcountRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	gpu, err := request.target()
	if err != nil {
		return err
	}
	if request.Waits == nil {
		return required("waits", `give a list of waits, such as [{"ds": 0}, "s_waitcnt vmcnt(2)"]`)
	}
	var combined waitcount.Wait
	err = eachItem("waits", request.Waits, func(_ int, value *waitValue) error {
		wait, err := value.wait(gpu, request.Model)
		combined.Add(wait)
		return err
	})
	if err != nil {
		return err
	}
	c.items = len(request.Waits)
	counts := combined.Unconditional().Saturate(gpu.ID, request.Model)
	return c.writeReport(&waitcountReply{gpu.String(), request.Model, counts, waitcount.Annotate(counts.Lines(gpu.ID), combined.Comments)})
}
