package scheduler

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// Limits on a program.
const (
	MaxStreams = 256
	MaxNops    = 16 * ir.MaxInstructions // wait states of the caller's own
)

// Program is the streams of one request.
type Program struct {
	Options
	waits   *waitcount.Rules
	hazards *hazard.Rules
	decoder *asm.Decoder

	streams   [][]*entry
	count     int      // of entries
	spare     []entry  // from which they are cut
	nops      int      // that they spell out
	reference []*entry // some order that the syncs allow
	// endings has, for each stream, the index of the turn that ends the program, or else its length.
	endings []int

	recent       map[string]classified // by text, since unrolled code repeats its lines
	labels       map[string]*entry
	symbols      map[string]symbol
	syncs        map[string]*syncName
	syncOrder    []*syncName
	buffers      map[int]int32
	hasAddresses bool
}

// NewProgram returns a program with no streams.
func NewProgram(options Options) (*Program, error) {
	p := &Program{
		Options: options, waits: waitcount.For(options.GPU.ID, options.Model), hazards: hazard.For(options.GPU, options.Model),
		recent: map[string]classified{}, labels: map[string]*entry{}, symbols: map[string]symbol{}, syncs: map[string]*syncName{}, buffers: map[int]int32{},
	}
	p.decoder = asm.NewDecoder(options.GPU, p.valueOf)
	return p, nil
}

// Len is the number of entries.
func (p *Program) Len() int { return p.count }

// NewStream begins a stream, to which entries are then added.
func (p *Program) NewStream() {
	p.streams = append(p.streams, nil)
	clear(p.recent) // symbols are a stream's own
}

// Add appends an entry to the newest stream. An error's pointer is relative to the entry.
func (p *Program) Add(given Entry) error { return p.add(given, 0) }

// AddAssembly appends an entry for each line that is not blank. An error has its line.
func (p *Program) AddAssembly(text string) error {
	number, open := 0, false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		// Other streams' code may come between the lines of a block comment, so each must stand alone.
		code, stillOpen := asm.StripComments(line, open)
		if (open || stillOpen) && code == "" {
			line = "// " + line
		} else if open || stillOpen {
			line = code
		}
		open = stillOpen
		if err := p.add(Entry{Text: line}, number); err != nil {
			return diag.OnLine(err, number)
		}
	}
	if open {
		return diag.OnLine(diag.Invalidf("bad_syntax", "a /* comment is not closed"), number)
	}
	return nil
}

func (p *Program) add(given Entry, line int) error {
	if p.count++; p.count > ir.MaxInstructions {
		return diag.TooLargef("a request may have %d instructions; split it", ir.MaxInstructions)
	}
	if len(p.spare) == 0 {
		p.spare = make([]entry, min(p.count+3, 512))
	}
	e, stream := &p.spare[0], &p.streams[len(p.streams)-1]
	*e = entry{stream: len(p.streams) - 1, index: len(*stream), line: line, text: strings.TrimSpace(strings.TrimPrefix(given.Text, "\ufeff")), lock: given.Lock, unlock: given.Unlock}
	p.spare, *stream = p.spare[1:], append(*stream, e)

	if err := p.classify(e); err != nil {
		return err
	}
	if p.nops += e.Nops; p.nops > MaxNops {
		return diag.TooLargef("a request's s_nop lines may add up to %d wait states; split it", MaxNops)
	}
	e.comment = e.Kind == asm.Comment && given.Wait == nil && given.Lock == NoLock && given.Unlock == NoLock && given.Sync == ""
	p.takeWait(e, given.Wait)
	if given.Sync != "" {
		p.arrive(e, given.Sync)
	}
	if err := p.takeBuffers(e, given.Buffers); err != nil {
		return diag.At(err, "lds")
	}
	return p.price(e, given.Addresses)
}

func (p *Program) takeWait(e *entry, given *waitcount.Wait) {
	if given != nil {
		e.Explicit = *given
	}
	if e.Has(asm.Wait) {
		counts := waitcount.Counts(e.Wait)
		if counts.Empty() { // it waits for nothing, and is still not to be lost
			counts = waitcount.Max(p.GPU.ID, p.Model)
		}
		e.Explicit.Counts = e.Explicit.Counts.Combine(counts)
	}
	e.Explicit.Counts = e.Explicit.Counts.Saturate(p.GPU.ID, p.Model)
	if p.ExplicitWaits == RecomputeWaits { // all but xcnt, which nothing would put back
		e.Explicit = waitcount.Wait{Counts: waitcount.Counts{asm.XCounter: e.Explicit.Counts[asm.XCounter]}}
	}
}

func (p *Program) takeBuffers(e *entry, tags []int) error {
	switch {
	case len(tags) == 0:
	case !e.Has(asm.LDS | asm.IntoLDS | asm.Tensor | asm.Async | asm.Flat | asm.Barrier):
		return diag.Invalidf("unexpected_field", "only an LDS instruction, a load into LDS or a barrier takes an lds tag")
	case len(tags) > 1 && !e.Has(asm.Barrier):
		return diag.Invalidf("wrong_type", "only a barrier takes a list of tags; give %s one", e.Name)
	}
	for _, tag := range tags {
		if _, seen := p.buffers[tag]; !seen {
			p.buffers[tag] = int32(len(p.buffers))
		}
		e.Buffers = append(e.Buffers, p.buffers[tag])
	}
	return nil
}

// price works out what an entry costs the timeline and the observers, so that its addresses need not be kept.
func (p *Program) price(e *entry, addresses []int64) error {
	if e.passes = e.Passes(p.GPU.ID, p.Model); e.passes == 0 && e.Has(asm.MFMA|asm.WMMA) && p.Model == target.RocRoller {
		return diag.Invalidf("not_modelled", "rocRoller has no latency for %s on %s; use %s", e.Name, p.GPU, diag.HardwareModel)
	}
	if addresses == nil {
		if e.step = p.StepOf(e.Instruction, nil); p.Model == target.Hardware {
			e.estimate = e.step.LDS
		}
		return nil
	}
	op, found := ldsmodel.FindOpcode(p.GPU.ID, e.Name)
	if !found {
		return diag.At(diag.Invalidf("unexpected_field", "only an LDS instruction that forms addresses takes them, and %s is none", diag.Quote(e.Text)), "addresses")
	}
	a := ldsmodel.Access{Opcode: op, Addresses: addresses}
	if op.Addresses() == 2 {
		for i, name := range []string{"offset0", "offset1"} {
			offset, _ := e.Modifier(name)
			a.Offsets[i] = offset.Value & 0xff * int64(op.OffsetUnit)
		}
	}
	p.hasAddresses = true
	analysis, err := ldsmodel.Analyze(p.GPU, target.Hardware, a, false)
	e.step, e.warnings = p.StepOf(e.Instruction, &analysis.Cost), analysis.Warnings
	switch {
	case p.Model == target.Hardware:
		e.estimate = e.step.LDS
	case p.DSObserver == Queue:
	case op.InRocRoller():
		e.estimate, err = ldsmodel.RocRollerRequest(p.GPU.ID, a)
	default:
		e.warnings = append(e.warnings, diag.Warningf("not_modelled", "rocRoller's LDS observer ignores %s; %s does not", e.Name, diag.HardwareModel))
	}
	return err
}

func (p *Program) chooseObserver() {
	if p.DSObserver == 0 {
		if p.DSObserver = Queue; p.hasAddresses {
			p.DSObserver = LDSModel
		}
	}
}
