package streams

import (
	"context"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/scheduler/rocroller"
	"ldsperf/internal/waitcount"
)

// Limits on a program.
const (
	MaxStreams = 256
	MaxNops    = 16 * ir.MaxInstructions // wait states of the caller's own
	// MaxSearchSize bounds entries times streams, since two of the search's baselines price every stream at every turn.
	MaxSearchSize = 64 * ir.MaxInstructions
)

// Reader builds a Program, one stream after another.
type Reader struct {
	options Options
	machine *scheduler.Machine
	decoder *asm.Decoder

	entries []*entry
	starts  []int   // the index in entries at which each stream begins
	spare   []entry // entries are allocated in batches, and these are not yet used
	nops    int     // the wait states that the entries' s_nop lines add up to

	recent       map[lineKey]classified // since unrolled code repeats its lines
	labels       map[string]*entry
	withNames    []*entry // those that name a symbol which had no value when they were read
	symbols      map[string]symbol
	syncs        syncTable
	buffers      map[int]int32 // numbers the caller's LDS tags from 0
	hasAddresses bool
}

// NewReader returns a reader with no streams.
func NewReader(options Options) *Reader {
	r := &Reader{
		options: options,
		machine: scheduler.NewMachine(options.Terms, options.Model),
		recent:  map[lineKey]classified{},
		labels:  map[string]*entry{},
		symbols: map[string]symbol{},
		syncs:   syncTable{byName: map[string]*syncName{}},
		buffers: map[int]int32{},
	}
	r.decoder = asm.NewDecoder(options.GPU, r.valueOf)
	r.decoder.InOrder = true
	return r
}

// NewStream begins a stream, to which entries are then added.
func (r *Reader) NewStream() {
	r.starts = append(r.starts, len(r.entries))
	r.decoder.VGPRBanks = 0
	clear(r.recent) // a line may mean something else here, because each stream has its own symbols
}

// stream is the number of the stream that is being read.
func (r *Reader) stream() int { return len(r.starts) - 1 }

// Add appends an entry to the newest stream. An error's pointer is relative to the entry.
func (r *Reader) Add(given Entry) error { return r.add(given, 0) }

// AddAssembly appends an entry for each line that is not blank. An error has its line.
func (r *Reader) AddAssembly(text string) error {
	number, inComment := 0, false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		// Other streams' code may come between the lines of a block comment, so each must stand alone.
		code, stillInComment := asm.StripComments(line, inComment)
		if (inComment || stillInComment) && code == "" {
			line = "// " + line
		} else if inComment || stillInComment {
			line = code
		}
		inComment = stillInComment
		// Other streams' code may follow a label, so it is an entry of its own.
		for label, rest, found := asm.CutLabel(line); found && hasCode(rest); label, rest, found = asm.CutLabel(line) {
			if err := r.add(Entry{Text: label + ":"}, number); err != nil {
				return diag.OnLine(err, number)
			}
			line = rest
		}
		if err := r.add(Entry{Text: line}, number); err != nil {
			return diag.OnLine(err, number)
		}
	}
	if inComment {
		return diag.OnLine(diag.Invalidf("bad_syntax", "a /* comment is not closed"), number)
	}
	return nil
}

func hasCode(text string) bool {
	code, _ := asm.StripComments(text, false)
	return code != ""
}

func (r *Reader) add(given Entry, line int) error {
	if len(r.entries) == ir.MaxInstructions {
		return diag.TooLargef("a request may have %d instructions; split it", ir.MaxInstructions)
	}
	e := r.newEntry()
	e.line = int32(line)
	e.text = strings.TrimSpace(strings.TrimPrefix(given.Text, "\ufeff"))
	e.lock, e.unlock = given.Lock, given.Unlock

	if err := r.classify(e); err != nil {
		return err
	}
	r.nops += e.Nops
	if r.nops > MaxNops {
		return diag.TooLargef("a request's s_nop lines may add up to %d wait states; split it", MaxNops)
	}
	e.onlyComment = e.Kind == asm.Comment && given.Wait == nil && given.Lock == NoLock && given.Unlock == NoLock && given.Sync == ""
	r.takeWait(e, given.Wait)
	if given.Sync != "" {
		r.syncs.add(e, given.Sync)
	}
	if err := r.takeBuffers(e, given.Buffers); err != nil {
		return diag.At(err, "lds")
	}
	return r.price(e, given.Addresses)
}

// newEntry appends an empty entry to the newest stream.
func (r *Reader) newEntry() *entry {
	if len(r.spare) == 0 {
		r.spare = make([]entry, min(len(r.entries)+4, 512))
	}
	e := &r.spare[0]
	r.spare = r.spare[1:]
	e.ID, e.Chain = len(r.entries), r.stream()
	e.index = e.ID - r.starts[r.stream()]
	r.entries = append(r.entries, e)
	return e
}

// takeWait combines the wait that came with an entry and the one that its text spells.
func (r *Reader) takeWait(e *entry, given *waitcount.Wait) {
	if given != nil {
		e.Explicit = *given
	}
	if e.Has(isa.Wait) {
		counts := waitcount.Counts(e.Wait)
		if counts.Empty() { // the line waits for nothing, but must still be printed
			counts = waitcount.Max(r.options.GPU.ID, r.options.Model)
		}
		e.Explicit.Counts = e.Explicit.Counts.Combine(counts)
	}
	e.Explicit.Counts = e.Explicit.Counts.Saturate(r.options.GPU.ID, r.options.Model)
	if r.options.ExplicitWaits == RecomputeWaits { // a wait on xcnt is kept: it may guard a volatile access, which looks like any other
		e.Explicit = waitcount.Wait{Counts: waitcount.Counts{asm.XCounter: e.Explicit.Counts[asm.XCounter]}}
	}
}

// takeBuffers records which LDS buffers an entry touches or orders.
func (r *Reader) takeBuffers(e *entry, tags []int) error {
	switch {
	case len(tags) == 0:
	case !e.Has(isa.LDS | isa.IntoLDS | isa.Tensor | isa.Async | isa.Flat | isa.Barrier):
		return diag.Invalidf("unexpected_field", "only an LDS instruction, a load into LDS or a barrier takes an lds tag")
	case len(tags) > 1 && !e.Has(isa.Barrier):
		return diag.Invalidf("wrong_type", "only a barrier takes a list of tags; give %s one", e.Name)
	}
	for _, tag := range tags {
		if _, seen := r.buffers[tag]; !seen {
			r.buffers[tag] = int32(len(r.buffers))
		}
		e.Buffers = append(e.Buffers, r.buffers[tag])
	}
	return nil
}

// Program makes the checks that need all the streams, and returns them ready to schedule. The reader must not be used again.
func (r *Reader) Program(ctx context.Context) (*Program, error) {
	p := &Program{options: r.options, machine: r.machine, entries: r.entries}
	bounds := slices.Concat(r.starts, []int{len(r.entries)})
	for stream := range r.starts {
		p.streams = append(p.streams, r.entries[bounds[stream]:bounds[stream+1]])
	}
	if p.options.DSObserver == 0 {
		p.options.DSObserver = rocroller.Queue
		if r.hasAddresses {
			p.options.DSObserver = rocroller.LDSModel
		}
	}

	if err := p.checkProcedure(); err != nil {
		return nil, err
	}
	if err := r.checkNames(); err != nil {
		return nil, err
	}
	if err := p.checkLocks(); err != nil {
		return nil, err
	}
	syncs, err := r.syncs.match()
	if err != nil {
		return nil, err
	}
	if err := p.orderBySyncs(); err != nil {
		return nil, err
	}
	if err := p.checkIndependence(ctx); err != nil {
		return nil, err
	}
	if err := p.checkBanks(ctx); err != nil {
		return nil, err
	}
	p.bindTurns()
	if err := p.holdBackReleases(ctx); err != nil {
		return nil, err
	}
	p.measureTurns(syncs)
	return p, nil
}
