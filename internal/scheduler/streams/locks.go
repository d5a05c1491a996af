package scheduler

import (
	"math/bits"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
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

// exclusive locks shut all other streams out. The rest only hold back their requests for locks.
const exclusive lockSet = 1<<BranchLock | 1<<SCCLock

func (s lockSet) has(lock Lock) bool { return s&(1<<lock) != 0 }

func (s lockSet) top() Lock { return Lock(max(bits.Len8(uint8(s))-1, 0)) }

// checkLocks follows each stream's stack of locks, which does not depend on the order, and records it on the entries.
func (p *Program) checkLocks() error {
	for _, stream := range p.streams {
		var (
			stack []*entry // that took each lock
			held  lockSet
		)
		for _, e := range stream {
			e.before = held
			switch top := held.top(); {
			case e.lock != NoLock && e.lock < top:
				return e.fault("lock_order", "%s is taken while %s is held; take locks in the order branch, m0, vcc, scc", e.lock, top)
			case e.lock != NoLock:
				stack, held = append(stack, e), held|1<<e.lock
			case e.unlock != NoLock && top == NoLock:
				return e.fault("not_locked", "no lock is held here")
			case e.unlock != NoLock && e.unlock != TopLock && e.unlock != top:
				return e.fault("lock_order", "%s is released, but the top lock is %s", e.unlock, top)
			case e.unlock != NoLock:
				if stack = stack[:len(stack)-1]; len(stack) == 0 || stack[len(stack)-1].lock != top {
					held &^= 1 << top
				}
			}
			e.after = held
		}
		if len(stack) > 0 {
			e := stack[len(stack)-1]
			return e.fault("unreleased_lock", "the stream ends without releasing this %s lock", e.lock)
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

// endingOf finds the turn with a stream's closing s_endpgm, which must not come before another stream's code.
func endingOf(stream []*entry) int {
	last := len(stream) - 1
	for last >= 0 && stream[last].Kind != asm.Operation && stream[last].Kind != asm.Label {
		last--
	}
	if last < 0 || !stream[last].Has(asm.EndProgram) {
		return len(stream)
	}
	for ; stream[last].before&exclusive != 0; last-- {
		if stream[last].meeting != nil { // which orders it already
			return len(stream)
		}
	}
	return last
}

// checkGuarded refuses an entry that lacks a lock or a sync that it needs.
func (p *Program) checkGuarded(e *entry) error {
	shared := e.Kind == asm.Label || e.Has(asm.Control|asm.Barrier) && (!e.Has(asm.EndProgram) || e.index < p.endings[e.stream] && e.before&exclusive == 0)
	if shared && len(p.streams) > 1 && e.meeting == nil && !(e.before | e.after).has(BranchLock) {
		return e.fault("unguarded_control", "with several streams, a label, branch or barrier must be on a %s entry or under the branch lock", diag.SyncEntry)
	}
	if len(p.streams) > 1 && e.Has(asm.GetPC) && e.after&exclusive == 0 {
		return e.fault("needs_lock", "the offsets that follow this count from it; keep other streams out of them with the scc lock")
	}
	if !p.StrictLocks {
		return nil
	}
	if e.Has(asm.Branch) && !e.before.has(BranchLock) {
		return e.fault("needs_lock", "with %s, a branch needs the branch lock", diag.StrictLocks)
	}
	if special, found := specialRead(e.Instruction); found && e.before&^(1<<BranchLock) == 0 {
		return e.fault("needs_lock", "with %s, an instruction that reads %s needs the m0, vcc or scc lock", diag.StrictLocks, special)
	}
	return nil
}

// specialRead finds a read of scc, vcc, m0 or exec, other than as the mask of every vector instruction.
func specialRead(in *asm.Instruction) (asm.Registers, bool) {
	for _, r := range in.Reads {
		named := slices.ContainsFunc(in.Sources(), func(o asm.Operand) bool { return o.Registers == r })
		if r.IsSpecial() && (r.First != asm.EXEC || named || in.Has(asm.SALU|asm.Branch)) {
			return r, true
		}
	}
	return asm.Registers{}, false
}
