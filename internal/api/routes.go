package api

import (
	"fmt"
	"io"

	"ldsperf"
	"ldsperf/internal/render"
)

var (
	analyzeRoute   = route{cost{perByte: 128, most: 384 * mebibyte}, jsonOrText, analyze}
	simulateRoute  = route{cost{perByte: 64, most: 320 * mebibyte}, jsonOrText, simulate}
	optimizeRoute  = route{cost{fixed: 4 * mebibyte, perByte: 32, most: 192 * mebibyte}, jsonOrText, optimize}
	waitcountRoute = route{cost{perByte: 64, most: 320 * mebibyte}, jsonOrText, combineWaits}
	scheduleRoute  = route{cost{perByte: 512, most: 384 * mebibyte}, jsonOrText, schedule}
	assemblyRoute  = route{cost{fixed: 4 * mebibyte, perByte: 256, most: 384 * mebibyte}, jsonOrText, audit}
	compareRoute   = route{assemblyRoute.cost, jsonOrText, compare} // It keeps little of each variant once that is audited.
	// A fix holds the audits of three versions at once: the first, the present one and the one on trial.
	fixRoute = route{cost{fixed: 4 * mebibyte, perByte: 768, most: 768 * mebibyte}, jsonOrText, fix}
	// This cost is that of the YAML library on text that is nearly all punctuation.
	// The limit on a graph's values, which is checked before parsing, stops its growth.
	deduplicateRoute = route{
		cost{fixed: mebibyte, perByte: 1024, most: 768 * mebibyte},
		[]string{mediaJSON, mediaYAML, mediaGraphviz},
		deduplicate,
	}
)

// decode reads the body into one of the library's requests, and lets go of the body.
func (c *call) decode(request interface{ UnmarshalJSON([]byte) error }) error {
	err := request.UnmarshalJSON(c.body)
	c.body = nil
	return err
}

func analyze(c *call) error {
	var request ldsperf.AnalyzeRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	request.Detail = request.Detail || c.format == mediaText
	reply, err := ldsperf.Analyze(c.ctx, request)
	if err != nil {
		return err
	}
	c.items = len(reply.Results)
	return c.writeReply(&reply, func(w io.Writer) { render.Analyze(w, &request, &reply) })
}

func simulate(c *call) error {
	var request ldsperf.SimulateRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	if c.format == mediaText && len(request.Steps) > ldsperf.MaxDetailedAccesses {
		detail := fmt.Sprintf("a request may have %d steps as text; split it", ldsperf.MaxDetailedAccesses)
		return &ldsperf.Error{Kind: ldsperf.TooLarge, Code: "too_large", Pointer: "/steps", Detail: detail}
	}
	reply, err := ldsperf.Simulate(c.ctx, request)
	if err != nil {
		return err
	}
	c.items = len(reply.Rows)
	return c.writeReply(&reply, func(w io.Writer) { render.Simulate(w, &request, &reply) })
}

func optimize(c *call) error {
	var request ldsperf.OptimizeRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	reply, err := ldsperf.Optimize(c.ctx, request)
	if err != nil {
		return err
	}
	c.items = len(request.Accesses) + len(request.Candidates)
	return c.writeReply(&reply, func(w io.Writer) { render.Optimize(w, &reply) })
}

func combineWaits(c *call) error {
	var request ldsperf.WaitcountRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	reply, err := ldsperf.Waitcount(c.ctx, request)
	if err != nil {
		return err
	}
	c.items = len(request.Waits)
	return c.writeReply(&reply, func(w io.Writer) { fmt.Fprint(w, reply.Assembly) })
}

func schedule(c *call) error {
	var request ldsperf.ScheduleRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	reply, err := ldsperf.Schedule(c.ctx, request)
	if err != nil {
		return err
	}
	c.items = len(reply.Rows)
	return c.writeReply(&reply, func(w io.Writer) { fmt.Fprint(w, reply.Assembly) })
}

func deduplicate(c *call) error {
	request := ldsperf.DeduplicateRequest{Graph: c.body}
	c.body = nil
	reply, err := ldsperf.Deduplicate(c.ctx, request)
	if err != nil {
		return err
	}
	c.items = reply.Elements
	switch c.format {
	case mediaYAML:
		return reply.Graph.WriteYAML(&c.reply)
	case mediaGraphviz:
		return reply.WriteDOT(&c.reply)
	}
	return c.writeJSON(&reply)
}
