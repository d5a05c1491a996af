package scheduler

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
)

// Streams are independent when no allowed order changes a value that an instruction reads,
// or that is left in an ordinary register. Syncs order entries, and vector clocks say which.
// Locks order nothing, but keep writes from coming between a read and the write that it is for.
// So this is a race detector, run once along any order that the syncs allow.

// use is a stream's latest read or write of a register under some locks.
type use struct {
	*entry
	// For a write, the locks that are held. For a read, those held ever since its stream wrote the value.
	locks lockSet
}

// shields reports whether locks keep a write out of the stretch before a read. No
// stream can take the branch lock, which is the lowest, while another holds any.
func shields(read, write use) bool {
	return read.locks&write.locks != 0 || read.locks != 0 && write.locks.has(BranchLock)
}

// history is what has been done to one register.
type history struct {
	reads, writes []use
	rivals        []use // the writes that no other is sure to follow
}

type raceDetector struct {
	*Program
	shared    asm.RegisterSet // written by one stream and used by another
	histories [asm.RegisterCount]history
	// For each stream, the index at which it took each lock that it holds, and at which it last wrote each shared register.
	lockedAt  [][TopLock]int
	writtenAt []map[uint16]int
}

func (p *Program) checkIndependence(ctx context.Context) error {
	if len(p.streams) < 2 || p.AllowSharedRegisters {
		return nil
	}
	flow, err := flowOf(p.reference)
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
	d := &raceDetector{Program: p, shared: p.sharedRegisters(), lockedAt: make([][TopLock]int, len(p.streams)), writtenAt: make([]map[uint16]int, len(p.streams))}
	unseen := p.restoredRegisters()
	for i, e := range p.reference {
		if i%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := d.visit(e, live[i], unseen[e]); err != nil {
			return err
		}
	}
	for register := range uint16(asm.RegisterCount) {
		if r, rivals := one(register), d.histories[register].rivals; len(rivals) > 1 && !r.IsSpecial() {
			return sharing(rivals[1].entry, "writes", r, rivals[0].entry)
		}
	}
	return nil
}

func one(register uint16) asm.Registers { return asm.Registers{First: register, Count: 1} }

func (p *Program) sharedRegisters() (shared asm.RegisterSet) {
	var usedEarlier, writtenEarlier asm.RegisterSet
	for _, stream := range p.streams {
		var used, written asm.RegisterSet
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
// unseen registers are undone before any other stream runs.
func (d *raceDetector) visit(e *entry, live, unseen *asm.RegisterSet) error {
	if e.lock != NoLock && !e.before.has(e.lock) {
		d.lockedAt[e.stream][e.lock] = e.index
	}
	reads := slices.Clip(e.Reads)
	if e.Has(asm.Merges) {
		reads = slices.Concat(reads, e.Writes)
	}
	for register := uint16(0); live != nil && register < asm.RegisterCount; register++ {
		if live.HasAny(one(register)) {
			reads = append(reads, one(register))
		}
	}
	for _, r := range reads {
		for register := r.First; register < r.End(); register++ {
			if d.shared.HasAny(one(register)) {
				if err := d.read(e, register); err != nil {
					return err
				}
			}
		}
	}
	for _, r := range e.Writes {
		for register := r.First; register < r.End(); register++ {
			if d.shared.HasAny(one(register)) && (unseen == nil || !unseen.HasAny(one(register))) {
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
	if index, written := d.writtenAt[e.stream][register]; written {
		for lock := BranchLock; lock < TopLock; lock++ {
			if e.before.has(lock) && d.lockedAt[e.stream][lock] <= index {
				read.locks |= 1 << lock
			}
		}
	}
	if read.locks&exclusive != 0 {
		return nil
	}
	for _, write := range h.writes {
		if !write.precedes(e) && !shields(read, write) {
			return sharing(e, "reads", one(register), write.entry)
		}
	}
	for i, write := range h.rivals {
		if len(h.rivals) > 1 && write.stream != e.stream && !shields(read, write) {
			return sharing(h.rivals[(i+1)%len(h.rivals)].entry, "writes", one(register), write.entry)
		}
	}
	h.reads = renew(h.reads, read)
	return nil
}

func (d *raceDetector) write(e *entry, register uint16) error {
	write, h := use{e, e.before | e.after}, &d.histories[register]
	for _, read := range h.reads {
		if !read.precedes(e) && !shields(read, write) {
			return sharing(read.entry, "reads", one(register), e)
		}
	}
	h.writes = renew(h.writes, write)
	h.rivals = append(slices.DeleteFunc(h.rivals, func(rival use) bool { return rival.precedes(e) }), write)
	if d.writtenAt[e.stream] == nil {
		d.writtenAt[e.stream] = map[uint16]int{}
	}
	d.writtenAt[e.stream][register] = e.index
	return nil
}

// renew replaces the stream's earlier use under the same locks: whatever races with that also races with this.
func renew(uses []use, latest use) []use {
	for i := len(uses) - 1; i >= 0; i-- {
		if uses[i].stream == latest.stream && uses[i].locks == latest.locks {
			uses[i] = latest
			return uses
		}
	}
	return append(uses, latest)
}

func sharing(e *entry, verb string, r asm.Registers, writer *entry) error {
	if verb == "reads" && e.Has(asm.Branch) && !r.OverlapsAny(e.Reads) {
		verb = "goes to code that reads"
	}
	return e.fault("shared_register", `it %s %s, which %s writes, and the result depends on their order; `+
		`separate them with a sync or a lock, or set %s`, verb, r, writer, diag.AllowSharedRegisters)
}
