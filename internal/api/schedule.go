package api

import (
	"ldsperf/internal/diag"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
)

var scheduleRoute = route{cost{perByte: 512, most: 384 * mebibyte}, jsonOrText, schedule}

type scheduleRequest struct {
	workgroupFields
	Model                target.Model            `json:"model"`
	Procedure            scheduler.Procedure     `json:"procedure"`
	Cost                 scheduler.Cost          `json:"cost"`
	DSObserver           scheduler.DSObserver    `json:"ds_observer"`
	Seed                 int64                   `json:"seed"`
	Effort               *int                    `json:"effort" validate:"omitnil,min=1,max=10"`
	MemoryLatency        *int                    `json:"memory_latency_cycles" validate:"omitnil,min=0,max=1000000"`
	ExplicitWaits        scheduler.ExplicitWaits `json:"explicit_waits"`
	StrictLocks          bool                    `json:"strict_locks"`
	AllowSharedRegisters bool                    `json:"allow_shared_registers"`
	Annotate             bool                    `json:"annotate"`
	Streams              streamList              `json:"streams"`
}

func schedule(c *call) error {
	var request scheduleRequest
	if err := c.decode(&request); err != nil {
		return err
	}
	w, err := request.workgroup()
	if err != nil {
		return err
	}
	if request.Streams == nil {
		return required("streams", `give a list of streams, such as [{"instructions": ["s_nop 0"]}]`)
	}
	program, err := scheduler.NewProgram(scheduler.Options{
		Terms: timeline.Terms{GPU: w.gpu, WorkItems: w.size, MemoryLatency: valueOr(request.MemoryLatency, timeline.DefaultMemoryLatency)},
		Model: request.Model, Procedure: request.Procedure, Cost: request.Cost, DSObserver: request.DSObserver,
		Seed: uint64(request.Seed), Effort: valueOr(request.Effort, scheduler.DefaultEffort), ExplicitWaits: request.ExplicitWaits,
		StrictLocks: request.StrictLocks, AllowSharedRegisters: request.AllowSharedRegisters, Annotate: request.Annotate,
	})
	if err != nil {
		return err
	}
	reader := streamReader{call: c, workgroup: w, program: program}
	if err := eachItem("streams", request.Streams, reader.addStream); err != nil {
		return err
	}
	// A search of a few lines can be long work.
	const smallTrials = 4096
	if program.Trials() > smallTrials {
		if err := c.becomeHeavy(min(c.route.cost.weight(len(c.body))+program.SearchBytes(), c.route.cost.most)); err != nil {
			return err
		}
	}
	result, err := program.Schedule(c.ctx)
	if err != nil {
		return err
	}
	c.items = program.Len()
	return c.writeReport(result)
}

// streamReader hands a request's streams to the scheduler.
type streamReader struct {
	*call
	workgroup
	program *scheduler.Program
	// Unrolled code repeats its formulas, and parsing one costs more than scheduling its entry.
	recent map[string]laneValues
}

func (r *streamReader) addStream(_ int, stream *streamFields) error {
	r.program.NewStream()
	switch {
	case (stream.Assembly == nil) == (stream.Instructions == nil):
		return diag.Invalidf("bad_stream", "a stream has either instructions, a list, or assembly, a text")
	case stream.Assembly != nil:
		return diag.At(r.program.AddAssembly(*stream.Assembly), "assembly")
	}
	return eachItem("instructions", stream.Instructions, r.addEntry)
}

func (r *streamReader) addEntry(_ int, value *entryValue) (err error) {
	f := value.fields
	if f == nil {
		return r.program.Add(scheduler.Entry{Text: value.text})
	}
	entry := scheduler.Entry{Text: f.Text, Lock: f.Lock, Unlock: scheduler.Lock(f.Unlock), Sync: valueOr(f.Sync, ""), Buffers: f.LDS}
	if f.Wait != nil {
		wait, waitErr := f.Wait.wait(r.gpu, r.program.Model)
		entry.Wait, err = &wait, diag.At(waitErr, "wait")
	}
	if f.given() && err == nil {
		entry.Addresses, err = r.addresses(f.addressFields)
	}
	// An entry is added even if it is bad, so that later ones keep their indexes.
	added := f.place(r.program.Add(entry))
	switch {
	case err != nil:
		return err
	case f.Lock != scheduler.NoLock && entry.Unlock != scheduler.NoLock:
		return diag.At(diag.Invalidf("unexpected_field", "an entry takes a lock or releases one, not both"), "unlock")
	case f.Sync != nil && *f.Sync == "":
		return required("sync", "give the sync a name")
	}
	return added
}

func (r *streamReader) addresses(f addressFields) (laneValues, error) {
	if err := f.checkOneForm(); err != nil {
		return nil, err
	}
	const mostRecent = 256
	values, seen := r.recent[valueOr(f.Address, "")]
	if !seen {
		var err error
		if values, err = r.resolve(r.workgroup, f.Address, f.Addresses); err != nil {
			return nil, diag.At(err, f.field())
		}
		if r.recent == nil || len(r.recent) == mostRecent {
			r.recent = map[string]laneValues{}
		}
		if f.Address != nil {
			r.recent[*f.Address] = values
		}
	}
	return values, r.ctx.Err()
}
