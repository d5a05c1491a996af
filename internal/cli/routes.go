package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf"
	"ldsperf/internal/render"
)

// routeCommands each take the request of one of the service's routes.
var routeCommands = []command{
	route("analyze", "Price LDS accesses.", "examples/analyze.json --model rocroller", ldsperf.Analyze, render.Analyze,
		func(r *ldsperf.AnalyzeRequest) { r.Detail = true }),
	route("simulate", "Time a sequence of LDS accesses.", "examples/simulate.json --arch MI300X", ldsperf.Simulate, render.Simulate, nil),
	route("optimize", "Find a padding or a swizzle for a tile.", "examples/optimize.json --top 3", ldsperf.Optimize,
		func(w io.Writer, _ *ldsperf.OptimizeRequest, r *ldsperf.OptimizeReply) { render.Optimize(w, r) }, nil),
	route("schedule", "Interleave streams of instructions.", "examples/schedule.json --procedure search", ldsperf.Schedule,
		func(w io.Writer, _ *ldsperf.ScheduleRequest, r *ldsperf.ScheduleReply) { fmt.Fprint(w, r.Assembly) }, nil),
	route("waitcount", "Combine and spell waits.", "examples/waitcount.json --arch gfx1201", ldsperf.Waitcount,
		func(w io.Writer, _ *ldsperf.WaitcountRequest, r *ldsperf.WaitcountReply) { fmt.Fprint(w, r.Assembly) }, nil),
	route("deduplicate", "Remove repeated loads from a rocRoller graph.", "examples/deduplicate.yaml", ldsperf.Deduplicate,
		func(w io.Writer, _ *ldsperf.DeduplicateRequest, r *ldsperf.DeduplicateReply) {
			_ = r.Graph.WriteYAML(w) // Only the writer can fail, and it keeps its error.
		}, nil),
}

// routeFlags are the flags of a command that takes a route's request.
type routeFlags struct {
	File   string `arg:"" optional:"" default:"-" help:"The request, as the route takes it. Standard input by default."`
	Format string `default:"text" enum:"text,json" help:"text or json."`
	kong.Plugins

	options *optionFlags
	answer  func(ctx context.Context, w io.Writer, request []byte, asText bool) error
}

// route makes a command of a function of the library. Where the text needs more than the JSON does, forText asks for it.
func route[Request any, Decoder interface {
	*Request
	UnmarshalJSON([]byte) error
}, Reply any](
	name, summary, example string,
	call func(context.Context, Request) (Reply, error), writeText func(io.Writer, *Request, *Reply), forText func(*Request),
) command {
	answer := func(ctx context.Context, w io.Writer, text []byte, asText bool) error {
		var request Request
		if err := Decoder(&request).UnmarshalJSON(text); err != nil {
			return err
		}
		if asText && forText != nil {
			forText(&request)
		}
		reply, err := call(ctx, request)
		switch {
		case err != nil:
		case asText:
			writeText(w, &request, &reply)
		default:
			err = json.MarshalWrite(w, &reply, jsonOptions)
			fmt.Fprintln(w)
		}
		return err
	}
	examples := fmt.Sprintf("  ldsperf %s %s\n  ldsperf %[1]s --format json < request\n", name, example)
	return command{name: name, summary: summary, examples: examples, flags: func() runner {
		options := newOptionFlags[Request]()
		return &routeFlags{Plugins: kong.Plugins{options.values.Interface()}, options: options, answer: answer}
	}}
}

var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

func (f *routeFlags) run(ctx context.Context, s *session) (int, error) {
	name := shownPath(f.File)
	request, err := f.read(s)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, withoutPath(err))
	}
	err = f.answer(ctx, s.out, withOptions(request, f.options.given()), f.Format == "text")
	faults, isList := errors.AsType[ldsperf.Errors](err)
	if !isList {
		if fault(err) == nil {
			return Passed, err
		}
		faults = ldsperf.Errors{fault(err)}
	}
	explained := make([]error, len(faults))
	for i, fault := range faults {
		where := name
		if fault.Line > 0 {
			where = fmt.Sprintf("%s: line %d", name, fault.Line)
		}
		explained[i] = fmt.Errorf("%s: %s", where, f.options.explain(ctx, fault))
	}
	return 0, errors.Join(explained...)
}

func (f *routeFlags) read(s *session) ([]byte, error) {
	if f.File == standardInput {
		return readWhole(asUTF8(s.In))
	}
	return readText(f.File)
}

// withOptions puts flags in place of a request's own fields. A request that is not an object is left for the library to refuse.
func withOptions(request []byte, options []givenOption) []byte {
	var fields map[string]jsontext.Value
	if options == nil || json.Unmarshal(request, &fields) != nil || fields == nil {
		return request
	}
	for _, option := range options {
		text, isString := option.value.(string)
		if number := jsontext.Value(text); isString && !option.isText && number.IsValid() {
			fields[option.name] = number
		} else {
			fields[option.name], _ = json.Marshal(option.value, jsonOptions) // Strings and truth values always marshal.
		}
	}
	merged, _ := json.Marshal(fields, jsonOptions)
	return merged
}
