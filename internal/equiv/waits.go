package equiv

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/waitcount"
)

// This file has its own account of the counters. Of package waitcount it takes only which counter an instruction raises.

// flight is an execution of a memory instruction that may not have finished.
type flight struct {
	index   int32
	counter asm.Counter
	stream  stream
	lap     lap
	effect  effect
	// younger is the fewest operations that have followed it in its stream, on any path.
	younger uint8
}

// lap tells apart the executions of an instruction by how long ago they were. A pipelined
// loop waits for the copies of an earlier trip, or of its prologue, and not for this trip's.
type lap struct {
	reruns uint8 // of the instruction
	trips  uint8 // of any loop that have begun; counted only until the first rerun
}

const (
	mostLaps    = 4
	mostYounger = 64
)

// stream is the operations of one counter that finish in order.
type stream uint8

const (
	mainStream stream = iota
	outwardCopies
	inAnyOrder // only a wait for 0 shows that one of these has finished
)

func streamOf(gpu target.ID, in *asm.Instruction) stream {
	_, isGDS := in.Modifier("gds")
	switch {
	case isGDS, in.Has(isa.SMEM | isa.Export | isa.Message | isa.Barrier), in.Has(isa.Flat) && gpu.Generation() == target.GFX9:
		return inAnyOrder
	case in.Has(isa.FromLDS) && in.Has(isa.Async|isa.Tensor):
		return outwardCopies
	}
	return mainStream
}

// need is why an instruction may depend on a flight.
type need uint8

const (
	noNeed need = iota
	registers
	visibility // to other waves
	sameBytes  // of the LDS, one of the two being a copy
)

// exposure is an instruction that may issue while a flight that it may depend on is unfinished.
type exposure struct {
	user, producer int // the user is outside for the code that follows a fragment or a function
	lap            lap
	need           need
}

const outside = -1

// checkWaits refuses an exposure that the original does not have.
func (p *proof) checkWaits(ctx context.Context) error {
	if p.onlyAddsWaits() {
		return nil
	}
	known := map[exposure]bool{}
	if err := p.eachExposure(ctx, p.before, func(e exposure) { known[e] = true }); err != nil {
		return err
	}
	var first error
	err := p.eachExposure(ctx, p.after, func(e exposure) {
		user := "the code that follows"
		if e.producer = p.origin[e.producer]; e.user != outside {
			e.user = p.origin[e.user]
			user = p.before.code[e.user].Text
		}
		if first == nil && !known[e] && (e.need != sameBytes || !p.areApart(e.producer, e.user)) {
			first = differ(Wait, "%q may not have finished at %q", p.before.code[e.producer].Text, user)
		}
	})
	return cmp.Or(err, first)
}

// onlyAddsWaits reports whether the instructions are as they were, each after a wait that is at least as strict.
func (p *proof) onlyAddsWaits() bool {
	type step struct {
		wait waitcount.Counts
		in   *asm.Instruction
	}
	stepsOf := func(program *program) (steps []step) {
		var wait waitcount.Counts
		for i, in := range program.code {
			if wait = wait.Combine(waitcount.Counts(in.Wait)); program.roles[i] != padding {
				steps, wait = append(steps, step{wait, in}), waitcount.Counts{}
			}
		}
		return append(steps, step{wait, asm.NewBlank()})
	}
	return slices.EqualFunc(stepsOf(p.before), stepsOf(p.after), func(before, after step) bool {
		return after.wait.Combine(before.wait) == after.wait && isSame(before.in, after.in)
	})
}

// eachExposure follows the flights along every path. The visitor may see an exposure more than once.
func (p *proof) eachExposure(ctx context.Context, program *program, visit func(exposure)) error {
	states, err := ir.Dataflow[[]flight]{
		Through: func(block int, flights []flight) []flight { return p.fly(program, block, flights, nil) },
		Join:    p.join,
	}.Forward(ctx, program.flow)
	if err != nil {
		return err
	}
	for block, flights := range states {
		p.fly(program, block, flights, visit)
	}
	return p.budget.Err()
}

// join keeps the flight with fewer followers, of two that are otherwise alike.
func (p *proof) join(into *[]flight, from []flight) (grew bool) {
	if p.budget.Spend(len(*into)*len(from)) != nil {
		return false
	}
	for _, f := range from {
		at := slices.IndexFunc(*into, func(other flight) bool {
			return other.index == f.index && other.counter == f.counter && other.lap == f.lap
		})
		if at < 0 {
			*into, grew = append(*into, f), true
		} else if f.younger < (*into)[at].younger {
			(*into)[at], grew = f, true
		}
	}
	return grew
}

// fly takes flights through a block. The visitor may be nil.
func (p *proof) fly(program *program, block int, flights []flight, visit func(exposure)) []flight {
	b, gpu := &program.flow.Blocks[block], program.GPU.ID
	flights = slices.Clone(flights)
	if slices.ContainsFunc(b.Predecessors, func(other int) bool { return other >= block }) {
		for i := range flights {
			if l := &flights[i].lap; l.reruns == 0 {
				l.trips = min(l.trips+1, mostLaps)
			}
		}
	}
	for i := b.First; i < b.End && p.budget.Spend(1+len(flights)) == nil; i++ {
		in := program.code[i]
		if in.Has(isa.Wait) {
			flights = land(gpu, flights, waitcount.Counts(in.Wait))
		}
		if program.roles[i] == padding || in.Kind != asm.Operation {
			continue
		}
		effect := program.effects[i]
		for f := 0; f < len(flights) && visit != nil; f++ {
			program.expose(flights[f], i, effect, visit)
		}
		if in.Has(isa.Call) { // By the calling convention, the function waits for all but stores.
			flights = slices.DeleteFunc(flights, func(f flight) bool { return f.counter != asm.StoreCounter })
		}
		for counter := range waitcount.Raised(gpu, in).All() {
			flights = launch(gpu, flights, flight{index: int32(i), counter: waitcount.Shared(gpu, counter), stream: streamOf(gpu, in), effect: effect})
		}
	}
	for _, f := range flights {
		if b.Leaves && visit != nil && len(program.code[f.index].Writes) > 0 {
			visit(exposure{user: outside, producer: int(f.index), need: registers})
		}
	}
	return flights
}

// land drops the flights that a wait shows to have finished. A count at the counter's maximum is no wait.
func land(gpu target.ID, flights []flight, wait waitcount.Counts) []flight {
	for counter := range asm.Counters {
		if count, isSet := wait.Get(counter); isSet && count < counter.Maximum(gpu) {
			shared := waitcount.Shared(gpu, counter)
			flights = slices.DeleteFunc(flights, func(f flight) bool { return f.counter == shared && int(f.younger) >= count })
		}
	}
	return flights
}

func launch(gpu target.ID, flights []flight, newest flight) []flight {
	for i := range flights {
		f := &flights[i]
		if f.counter == newest.counter && f.stream == newest.stream && f.stream != inAnyOrder {
			f.younger = min(f.younger+1, mostYounger)
		}
		if f.index == newest.index && f.counter == newest.counter {
			f.lap = lap{reruns: min(f.lap.reruns+1, mostLaps)}
		}
	}
	if gpu.Generation() == target.GFX9 { // A full counter holds the next operation back until the oldest has finished.
		full := newest.counter.Maximum(gpu)
		flights = slices.DeleteFunc(flights, func(f flight) bool { return f.counter == newest.counter && int(f.younger) >= full })
	}
	return append(flights, newest)
}

// expose visits each reason why the instruction at an index may depend on a flight.
func (p *program) expose(f flight, index int, effect effect, visit func(exposure)) {
	producer, user := p.code[f.index], p.code[index]
	if p.needsRegisters(f, user) {
		visit(exposure{user: index, producer: int(f.index), need: registers})
	}
	if effect != 0 {
		if need := needsMemory(producer, user, f.effect, effect); need != noNeed {
			visit(exposure{user: index, producer: int(f.index), lap: f.lap, need: need})
		}
	}
}

func (p *program) needsRegisters(f flight, user *asm.Instruction) bool {
	producer, gpu := p.code[f.index], p.GPU.ID
	for _, result := range producer.Writes {
		if result.OverlapsAny(user.Reads) {
			return true
		}
		if result.OverlapsAny(user.Writes) {
			// A later load of the same stream may have the same destination, where results are written in order.
			writesInOrder := f.stream == mainStream && !user.Has(isa.Flat) && (f.counter == asm.DSCounter || gpu.Generation() < target.GFX12)
			return !writesInOrder || streamOf(gpu, user) != mainStream || !waitcount.Raised(gpu, user).Has(f.counter)
		}
	}
	overwrites := func(source isa.Registers) bool { return source.OverlapsAny(user.Writes) }
	return f.counter == asm.ExpCounter && slices.ContainsFunc(producer.Reads, overwrites)
}

func needsMemory(producer, user *asm.Instruction, pending, effect effect) need {
	isRelease := effect&synchronizes != 0 && (effect&writesMemory != 0 || user.Has(isa.CacheControl|isa.Message))
	switch {
	case user.Tagged(isa.ArrivesAtBarrier) && pending&(touchesLDS|writesMemory) != 0,
		isRelease && pending&writesMemory != 0,
		user.Has(isa.CacheControl) && pending&synchronizes != 0:
		return visibility
	// A copy bypasses the queue that keeps a wave's other LDS accesses in order.
	case producer.Has(isa.IntoLDS|isa.FromLDS) && !user.Has(isa.IntoLDS) && meetIn(touchesLDS, pending, effect),
		user.Has(isa.FromLDS) && pending&writesLDS != 0:
		return sameBytes
	}
	return noNeed
}
