package api

import (
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
)

var simulateRoute = route{cost{perByte: 64, most: 320 * mebibyte}, jsonOrText, simulate}

type simulateRequest struct {
	workgroupFields
	Model target.Model `json:"model"`
	Steps stepList     `json:"steps"`
}

type stepFields struct {
	accessFields
	Wait *int `json:"wait"`
	Idle *int `json:"idle"`
}

type stepList []stepFields

func (l *stepList) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	*l, err = decodeItems[stepFields](dec, maxAccesses, "steps")
	return err
}

func simulate(c *call) error {
	var request simulateRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	w, err := request.workgroup()
	if err != nil {
		return err
	}
	if request.Steps == nil {
		return required("steps", `give a list of accesses, {"wait": N} and {"idle": CYCLES}`)
	}
	if c.format == mediaText && len(request.Steps) > maxDetailedAccesses {
		return diag.At(tooMany(maxDetailedAccesses, "steps as text"), "steps")
	}
	if err := checkFormulaWork(w, "steps", request.Steps); err != nil {
		return err
	}
	simulation := timeline.NewSimulation(w.gpu, request.Model)
	if err := eachItem("steps", request.Steps, func(_ int, step *stepFields) error { return c.takeStep(w, simulation, step) }); err != nil {
		return err
	}
	c.items = len(request.Steps)
	return c.writeReport(simulation)
}

func (c *call) takeStep(w workgroup, simulation *timeline.Simulation, step *stepFields) error {
	const longestIdle = 1_000_000_000
	switch isAccess := step.opcodeFields != (opcodeFields{}) || step.given(); {
	case isAccess && step.Wait == nil && step.Idle == nil:
		a, err := c.access(w, step.accessFields)
		if err != nil {
			return err
		}
		return step.place(simulation.Access(a))
	case isAccess || (step.Wait == nil) == (step.Idle == nil):
		return diag.Invalidf("bad_step", `a step is one of an access, {"wait": N} and {"idle": CYCLES}`)
	case step.Wait != nil:
		if *step.Wait < 0 {
			return diag.At(diag.Invalidf("out_of_range", "wait must be at least 0"), "wait")
		}
		simulation.Wait(*step.Wait)
	default:
		if *step.Idle < 0 || *step.Idle > longestIdle {
			return diag.At(diag.Invalidf("out_of_range", "idle must be from 0 to %d", longestIdle), "idle")
		}
		simulation.Idle(*step.Idle)
	}
	return nil
}
