package ldsperf

import (
	"cmp"
	"context"

	"ldsperf/internal/diag"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/scheduler/streams"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
)

// Schedule interleaves streams of instructions, and inserts the waits and nops that make the result safe to run.
func Schedule(ctx context.Context, request ScheduleRequest) (ScheduleReply, error) {
	return call(ctx, &request, schedule)
}

func schedule(ctx context.Context, r *ScheduleRequest) (reply ScheduleReply, err error) {
	w, err := newWorkgroup(ctx, r.Arch, r.WaveSize, r.WorkgroupSize)
	if err != nil {
		return reply, err
	}
	if r.Streams == nil {
		return reply, required("streams", `give a list of streams, such as [{"instructions": ["s_nop 0"]}]`)
	}
	options, err := r.options(w)
	if err := cmp.Or(err, r.checkSize()); err != nil {
		return reply, err
	}
	reader := streamReader{ctx: ctx, workgroup: w, model: options.Model, streams: streams.NewReader(options), evaluated: map[Formula]LaneValues{}}
	if err := eachItem("streams", r.Streams, reader.addStream); err != nil {
		return reply, err
	}
	program, err := reader.streams.Program(ctx)
	if err != nil {
		return reply, err
	}
	result, err := streams.Schedule(ctx, program)
	if err != nil {
		return reply, err
	}
	return newScheduleReply(ctx, r, result), nil
}

func (r *ScheduleRequest) options(w *workgroup) (streams.Options, error) {
	model, modelErr := models.value(r.Model)
	procedure, procedureErr := procedures.value(r.Procedure)
	cost, costErr := costs.value(r.Cost)
	observer, observerErr := dsObservers.value(r.DSObserver)
	waits, waitsErr := explicitWaits.value(r.ExplicitWaits)
	return streams.Options{
		Terms: timeline.Terms{GPU: w.gpu, WorkItems: w.size, MemoryLatency: valueOr(r.MemoryLatencyCycles, timeline.DefaultMemoryLatency)},
		Model: model, Procedure: procedure, Cost: cost, DSObserver: observer,
		Seed: uint64(r.Seed), Effort: cmp.Or(r.Effort, scheduler.DefaultEffort), ExplicitWaits: waits,
		StrictLocks: r.StrictLocks, AllowSharedRegisters: r.AllowSharedRegisters, Annotate: r.Annotate,
	}, cmp.Or(modelErr, procedureErr, costErr, observerErr, waitsErr)
}

func (r *ScheduleRequest) checkSize() error {
	entries := 0
	for i, stream := range r.Streams {
		entries += len(stream.Instructions)
		if entries > entryLimit.most {
			return diag.At(entryLimit.exceeded(), "streams", i)
		}
	}
	return streamLimit.check("streams", len(r.Streams))
}

// streamReader hands a request's streams to the scheduler.
type streamReader struct {
	ctx       context.Context
	workgroup *workgroup
	model     target.Model
	streams   *streams.Reader
	// Unrolled code repeats its formulas, and parsing one costs more than scheduling its entry.
	evaluated map[Formula]LaneValues
}

func (r *streamReader) addStream(_ int, stream *Stream) error {
	r.streams.NewStream()
	switch {
	case (stream.Assembly == "") == (stream.Instructions == nil):
		return diag.Invalidf("bad_stream", "a stream has either instructions, a list, or assembly, a text")
	case stream.Assembly != "":
		return diag.At(r.streams.AddAssembly(stream.Assembly), "assembly")
	}
	return eachItem("instructions", stream.Instructions, r.addEntry)
}

func (r *streamReader) addEntry(_ int, given *Entry) error {
	entry, err := r.parseEntry(given)
	// An entry is added even if it is bad, so that later ones keep their indexes.
	addErr := r.streams.Add(entry)
	if err != nil || addErr == nil {
		return err
	}
	return addressing{given.Address, given.Addresses}.blame(addErr)
}

func (r *streamReader) parseEntry(given *Entry) (entry streams.Entry, err error) {
	entry = streams.Entry{Text: given.Text, Sync: string(given.Sync)}
	if entry.Lock, err = locks.value(given.Lock); err != nil {
		return entry, err
	}
	if entry.Unlock, err = given.Unlock.parse(); err != nil {
		return entry, err
	}
	if err := tagLimit.check("lds", len(given.LDS)); err != nil {
		return entry, err
	}
	entry.Buffers = given.LDS
	if given.Wait != nil {
		wait, err := given.Wait.parse(r.workgroup.gpu, r.model)
		if err != nil {
			return entry, diag.At(err, "wait")
		}
		entry.Wait = &wait
	}
	if addresses := (addressing{given.Address, given.Addresses}); addresses.given() {
		if entry.Addresses, err = r.resolve(addresses); err != nil {
			return entry, err
		}
	}
	if entry.Lock != streams.NoLock && entry.Unlock != streams.NoLock {
		return entry, diag.At(diag.Invalidf("unexpected_field", "an entry takes a lock or releases one, not both"), "unlock")
	}
	return entry, nil
}

func (r *streamReader) resolve(addresses addressing) (LaneValues, error) {
	if values, seen := r.evaluated[addresses.formula]; seen && addresses.list == nil {
		return values, r.ctx.Err()
	}
	values, err := addresses.resolve(r.ctx, r.workgroup)
	if err != nil {
		return nil, err
	}
	if addresses.formula != "" {
		const mostRemembered = 256
		if len(r.evaluated) == mostRemembered {
			clear(r.evaluated)
		}
		r.evaluated[addresses.formula] = values
	}
	return values, r.ctx.Err()
}
