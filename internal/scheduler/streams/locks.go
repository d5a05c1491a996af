package streams

import (
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
)

// Lock is one of rocRoller's locks. They compare by rank.
type Lock uint8

// The locks, and TopLock, which an unlock may name in place of the one that it releases.
const (
	NoLock Lock = iota
	BranchLock
	M0Lock
	VCCLock
	SCCLock
	TopLock
)

var lockNames = []string{"branch", "m0", "vcc", "scc"}

func (l Lock) String() string { return lockNames[l-1] }

// lockSet has a bit for each lock.
type lockSet uint8

// exclusiveLocks shut all other streams out. The other locks only keep those streams from taking locks.
const exclusiveLocks lockSet = 1<<BranchLock | 1<<SCCLock

func (s lockSet) has(lock Lock) bool { return s&(1<<lock) != 0 }

func (s lockSet) isExclusive() bool { return s&exclusiveLocks != 0 }

// top is the highest lock in the set, or NoLock.
func (s lockSet) top() Lock { return Lock(max(bits.Len8(uint8(s))-1, 0)) }

// checkLocks records which locks each entry holds and where each stream ends, and checks that no entry lacks a lock.
func (p *Program) checkLocks() error {
	for _, stream := range p.streams {
		if err := trackLocks(stream); err != nil {
			return err
		}
		p.endings = append(p.endings, endingOf(stream))
		for _, e := range stream {
			if err := p.checkGuarded(e); err != nil {
				return err
			}
		}
	}
	return nil
}

// trackLocks follows a stream's stack of locks, which is the same in every order, and records it on the entries.
func trackLocks(stream []*entry) error {
	var (
		stack []*entry // the entries that took the locks that are held
		held  lockSet
	)
	for _, e := range stream {
		e.heldBefore = held
		switch top := held.top(); {
		case e.lock != NoLock && e.lock < top:
			return e.errorf("lock_order", "%s is taken while %s is held; take locks in the order branch, m0, vcc, scc", e.lock, top)
		case e.lock != NoLock:
			stack = append(stack, e)
			held |= 1 << e.lock
		case e.unlock != NoLock && top == NoLock:
			return e.errorf("not_locked", "no lock is held here")
		case e.unlock != NoLock && e.unlock != TopLock && e.unlock != top:
			return e.errorf("lock_order", "%s is released, but the top lock is %s", e.unlock, top)
		case e.unlock != NoLock:
			// A lock may be taken again while it is held, and then only the last unlock releases it.
			stack = stack[:len(stack)-1]
			if len(stack) == 0 || stack[len(stack)-1].lock != top {
				held &^= 1 << top
			}
		}
		e.heldAfter = held
	}
	if len(stack) > 0 {
		e := stack[len(stack)-1]
		return e.errorf("unreleased_lock", "the stream ends without releasing this %s lock", e.lock)
	}
	return nil
}

// checkGuarded refuses an entry that lacks a lock or a sync that it needs.
func (p *Program) checkGuarded(e *entry) error {
	// A stream's closing s_endpgm needs no guard, because the cursor holds it back until the other streams finish.
	safeEnding := e.Has(isa.EndProgram) && (e.index >= p.endings[e.stream()] || e.heldBefore.isExclusive())
	affectsAllStreams := e.Kind == asm.Label || e.Has(isa.Control|isa.Barrier) && !safeEnding
	if affectsAllStreams && len(p.streams) > 1 && e.sync == nil && !(e.heldBefore | e.heldAfter).has(BranchLock) {
		return e.errorf("unguarded_control", "with several streams, a label, branch or barrier must be on a %s entry or under the branch lock", diag.SyncEntry)
	}
	if len(p.streams) > 1 && e.Has(isa.GetPC) && !e.heldAfter.isExclusive() {
		return e.errorf("needs_lock", "the offsets that follow this count from it; keep other streams out of them with the scc lock")
	}
	if !p.options.StrictLocks {
		return nil
	}
	if e.Has(isa.Branch) && !e.heldBefore.has(BranchLock) {
		return e.errorf("needs_lock", "with %s, a branch needs the branch lock", diag.StrictLocks)
	}
	if special, found := specialRead(e.Instruction); found && e.heldBefore&^(1<<BranchLock) == 0 {
		return e.errorf("needs_lock", "with %s, an instruction that reads %s needs the m0, vcc or scc lock", diag.StrictLocks, special)
	}
	return nil
}

// specialRead finds a read of scc, vcc, m0 or exec, other than as the mask of every vector instruction.
func specialRead(in *asm.Instruction) (isa.Registers, bool) {
	for _, r := range in.Reads {
		named := slices.ContainsFunc(in.Sources(), func(o asm.Operand) bool { return o.Registers == r })
		if r.IsSpecial() && r.First < isa.FirstHardware && (r.First != isa.EXEC || named || in.Has(isa.SALU|isa.Branch)) {
			return r, true
		}
	}
	return isa.Registers{}, false
}
