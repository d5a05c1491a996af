package streams

import (
	"context"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/work"
)

// Streams are independent when no legal order changes a value that an instruction reads, or one that
// is left in an ordinary register. That is the absence of data races, so the check is a race detector.
// Syncs order entries, and vector clocks say which. Locks order nothing, but they can keep another
// stream's write from coming between a write and a read of its value. One run of the detector,
// along any order that respects the syncs, covers all the legal orders.

// use is a stream's latest read or write of a register under some locks.
type use struct {
	*entry
	// locks are those held at a write. For a read, they are those held ever since its own stream wrote the value.
	locks lockSet
}

// lockedOut reports whether locks keep a write from coming between a read and the write that feeds it. Either
// both hold the same lock, or the write holds the branch lock, which cannot be taken while another stream holds any.
func lockedOut(read, write use) bool {
	return read.locks&write.locks != 0 || read.locks != 0 && write.locks.has(BranchLock)
}

// history is what has been done to one register.
type history struct {
	reads, writes []use
	lastWrites    []use // the writes that may be the last so far, because no other is sure to follow them
}

type raceDetector struct {
	shared    isa.RegisterSet // written by one stream and used by another
	histories [isa.RegisterCount]history
	lockedAt  [][TopLock]int   // for each stream, the index at which it took each lock that it holds
	writtenAt []map[uint16]int // for each stream, the index at which it last wrote each shared register
}

// checkIndependence refuses streams whose results would depend on the order.
func (p *Program) checkIndependence(ctx context.Context) error {
	if len(p.streams) < 2 || p.options.AllowSharedRegisters {
		return nil
	}
	flow, err := scheduler.FlowOf(p.syncOrder)
	if err != nil {
		return err
	}
	if err := p.checkBranches(ctx, flow); err != nil {
		return err
	}
	live, err := liveAtBranches(ctx, flow)
	if err != nil {
		return err
	}
	d := &raceDetector{
		shared:    p.sharedRegisters(),
		lockedAt:  make([][TopLock]int, len(p.streams)),
		writtenAt: make([]map[uint16]int, len(p.streams)),
	}
	restored := p.restoredRegisters()
	const unitsPerEntry = 16
	meter := work.NewBudget(ctx, work.Limit{Steps: len(p.entries), UnitsPerStep: unitsPerEntry})
	for i, op := range p.syncOrder {
		if err := meter.Spend(1); err != nil {
			return err
		}
		e := p.entryOf(op)
		if err := d.visit(e, live[i], restored[e]); err != nil {
			return err
		}
	}
	// The value that the streams leave in an ordinary register must not depend on the order either.
	for register := range uint16(isa.RegisterCount) {
		if r, lastWrites := isa.Register(register), d.histories[register].lastWrites; len(lastWrites) > 1 && !r.IsSpecial() {
			return raceError(lastWrites[1].entry, "writes", r, lastWrites[0].entry)
		}
	}
	return nil
}

// sharedRegisters finds those that one stream writes and another uses. Only they can race.
func (p *Program) sharedRegisters() (shared isa.RegisterSet) {
	var usedEarlier, writtenEarlier isa.RegisterSet
	for _, stream := range p.streams {
		var used, written isa.RegisterSet
		for _, e := range stream {
			used.Add(e.Reads...)
			written.Add(e.Writes...)
		}
		used.Join(&written)
		for i := range shared {
			shared[i] |= used[i]&writtenEarlier[i] | written[i]&usedEarlier[i]
		}
		usedEarlier.Join(&used)
		writtenEarlier.Join(&written)
	}
	return shared
}

// visit checks an entry. A branch also reads what is live at its label. Writes to
// restored registers are undone before any other stream runs, so they race with nothing.
func (d *raceDetector) visit(e *entry, live, restored *isa.RegisterSet) error {
	if e.lock != NoLock && !e.heldBefore.has(e.lock) {
		d.lockedAt[e.stream()][e.lock] = e.index
	}
	reads := slices.Clip(e.Reads)
	if e.Has(isa.Merges) {
		reads = slices.Concat(reads, e.Writes)
	}
	for register := uint16(0); live != nil && register < isa.RegisterCount; register++ {
		if live.HasAny(isa.Register(register)) {
			reads = append(reads, isa.Register(register))
		}
	}
	for _, r := range reads {
		for register := r.First; register < r.End(); register++ {
			if d.shared.HasAny(isa.Register(register)) {
				if err := d.read(e, register); err != nil {
					return err
				}
			}
		}
	}
	for _, r := range e.Writes {
		for register := r.First; register < r.End(); register++ {
			if d.shared.HasAny(isa.Register(register)) && (restored == nil || !restored.HasAny(isa.Register(register))) {
				if err := d.write(e, register); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (d *raceDetector) read(e *entry, register uint16) error {
	read, h := use{entry: e}, &d.histories[register]
	if index, written := d.writtenAt[e.stream()][register]; written {
		for lock := BranchLock; lock < TopLock; lock++ {
			if e.heldBefore.has(lock) && d.lockedAt[e.stream()][lock] <= index {
				read.locks |= 1 << lock
			}
		}
	}
	if read.locks.isExclusive() {
		return nil
	}
	for _, write := range h.writes {
		if !write.precedes(e) && !lockedOut(read, write) {
			return raceError(e, "reads", isa.Register(register), write.entry)
		}
	}
	// Even writes that all precede the read race with each other, if any of them may be the last.
	for i, write := range h.lastWrites {
		if len(h.lastWrites) > 1 && write.stream() != e.stream() && !lockedOut(read, write) {
			return raceError(h.lastWrites[(i+1)%len(h.lastWrites)].entry, "writes", isa.Register(register), write.entry)
		}
	}
	h.reads = record(h.reads, read)
	return nil
}

func (d *raceDetector) write(e *entry, register uint16) error {
	write, h := use{entry: e, locks: e.heldBefore | e.heldAfter}, &d.histories[register]
	for _, read := range h.reads {
		if !read.precedes(e) && !lockedOut(read, write) {
			return raceError(read.entry, "reads", isa.Register(register), e)
		}
	}
	h.writes = record(h.writes, write)
	h.lastWrites = append(slices.DeleteFunc(h.lastWrites, func(earlier use) bool { return earlier.precedes(e) }), write)
	if d.writtenAt[e.stream()] == nil {
		d.writtenAt[e.stream()] = map[uint16]int{}
	}
	d.writtenAt[e.stream()][register] = e.index
	return nil
}

// record adds a use. It replaces the stream's earlier use under the same locks, because whatever races with that one races with this one too.
func record(uses []use, latest use) []use {
	for i := len(uses) - 1; i >= 0; i-- {
		if uses[i].stream() == latest.stream() && uses[i].locks == latest.locks {
			uses[i] = latest
			return uses
		}
	}
	return append(uses, latest)
}

func raceError(e *entry, verb string, r isa.Registers, writer *entry) error {
	if verb == "reads" && e.Has(isa.Branch) && !r.OverlapsAny(e.Reads) {
		verb = "goes to code that reads"
	}
	return e.errorf("shared_register", `it %s %s, which %s writes, and the result depends on their order; `+
		`separate them with a sync or a lock, or set %s`, verb, r, writer, diag.AllowSharedRegisters)
}
