package cu

import (
	"math"

	"ldsperf/internal/asm"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// obstacle returns a cycle before which a wave cannot issue an op, and why. If that cycle has come, nothing is in the way.
func (s *simulator) obstacle(w *wave, o *op) (until int, cause Cause) {
	if o.producer > 0 {
		if ready := w.issueCycles[uint(w.issued-int(o.producer))%history] + int(o.latency); ready > s.now {
			return ready, Issue
		}
	}
	for counter := asm.Counter(0); o.raises>>counter != 0; counter++ {
		if o.raises.Has(counter) { // A full counter holds the op back.
			if until, cause := s.awaited(w, counter, s.counterLimits[counter]-1); until > s.now {
				return until, cause
			}
		}
	}
	unit := w.simd
	switch o.kind {
	case vectorOp:
		switch {
		case o.avoidsMatrix && unit.matrixFree > 0 && unit.matrixFree+s.packedAfterMatrix > s.now:
			return unit.matrixFree + s.packedAfterMatrix, Matrix
		case o.isSimple && unit.simpleAt == s.now:
			return 0, running
		}
		return unit.vectorFree, unit.vectorHolder
	case matrixOp:
		if unit.matrixFree > s.now {
			return unit.matrixFree, Matrix
		}
		return unit.vectorFree, unit.vectorHolder
	case scalarOp, scalarLoadOp:
		return max(unit.scalarFree, w.scalarReady), Issue
	case branchOp:
		return unit.branchFree, Issue
	case waitOp:
		return s.waitEnd(w, &o.wait)
	case ldsOp:
		if ready := max(unit.ldsFree, w.memoryReady); ready > s.now {
			return ready, Issue
		}
		return unit.port.commands.atMost(ldsQueueCommands - 1), CommandQueue
	case memoryOp:
		if w.memoryReady > s.now {
			return w.memoryReady, Issue
		}
		return max(s.addressFree, s.roomInFlight(int(o.bytes))), MemoryQueue
	case barrierOp, barrierWaitOp:
		if o.kind == barrierOp && !w.hasArrived {
			s.arrive(w)
		}
		return w.releasedAt, Barrier
	}
	return 0, running
}

// issue takes the units that an op needs.
func (s *simulator) issue(w *wave, o *op) {
	unit, nextTurn := w.simd, s.now+s.turn
	switch o.kind {
	case vectorOp, matrixOp:
		s.issueVector(w, o)
	case scalarOp:
		unit.scalarFree = nextTurn
	case scalarLoadOp:
		unit.scalarFree, w.scalarArrival = nextTurn, nextTurn+timeline.ScalarLoadCycles
		w.expect(o.raises, w.scalarArrival)
	case branchOp:
		unit.branchFree = nextTurn
	case priorityOp:
		w.priority, unit.reorder = o.priority, len(unit.waves) > 1
	case nopOp:
		s.charge(w, Nop, int(o.hold))
	case ldsOp:
		s.issueLDS(w, o)
	case memoryOp:
		s.issueMemory(w, o)
	case signalOp:
		s.arrive(w)
	case barrierOp, barrierWaitOp:
		w.hasArrived = false
	}
}

func (s *simulator) charge(w *wave, cause Cause, cycles int) {
	if w.isMeasured {
		s.stalls[cause] += cycles
	}
}

func (s *simulator) issueVector(w *wave, o *op) {
	unit := w.simd
	if o.isSimple && unit.simpleAt != s.now {
		unit.simpleAt = s.now
	} else {
		unit.simpleAt = never
	}
	unit.vectorFree, unit.vectorHolder = s.now+int(o.port), VALU
	if o.kind == matrixOp {
		unit.matrixFree, unit.vectorHolder = s.now+int(o.matrix), Matrix
	}
	if o.delaysMemory {
		w.memoryReady = s.now + s.valuToMemory
	}
	if o.writesScalar {
		w.scalarReady = s.now + s.valuToScalar
	}
}

// issueLDS sends a command through its pair's port, to the banks, and back.
func (s *simulator) issueLDS(w *wave, o *op) {
	port := w.simd.port
	w.simd.ldsFree = s.now + s.turn
	start := max(s.now, port.sendFree)
	port.sendFree = start + int(o.hold)
	// An address is taken at once, but a wave must stay until the port has taken its data.
	if int(o.hold) > timeline.SlotCycles {
		w.ready = port.sendFree
		s.charge(w, DataQueue, start-s.now)
	}
	s.banksFree = max(s.banksFree, float64(port.sendFree)) + float64(o.banks)
	port.receiveFree = max(port.receiveFree, port.sendFree) + int(o.port)
	done := max(port.receiveFree, int(math.Ceil(s.banksFree)))
	port.commands.add(done)
	w.expect(o.raises, done+s.ldsRoundTrip)
}

func (s *simulator) issueMemory(w *wave, o *op) {
	s.addressFree = s.now + addressCycles
	s.transfer(o)
	arrival := int(s.memoryFree) + s.memory.LatencyCycles
	if o.bytes > 0 {
		s.inFlight, s.inFlightBytes = append(s.inFlight, transfer{arrival: arrival, bytes: int(o.bytes)}), s.inFlightBytes+int(o.bytes)
	}
	// A flat access, which is taken to be global, leaves the LDS's counter early.
	const ldsCounter = 1 << asm.DSCounter
	w.expect(o.raises&^ldsCounter, arrival)
	w.expect(o.raises&ldsCounter, s.now+s.ldsRoundTrip)
}

// transfer moves memoryFree past an op's bytes.
//
// A unit's share of bandwidth is a mean, and not a cap: while it computes, other units take its share, and it takes theirs
// later. So most of the time for which it asks for nothing becomes credit, which it spends at the speed of its own link.
func (s *simulator) transfer(o *op) {
	now, cycles := float64(s.now), s.memory.transferCycles(o)
	idle := max(now-s.memoryFree, 0)
	fastest := min(float64(o.bytes)/s.linkBandwidth, cycles)
	s.credit = min(s.credit+recoveredShare*idle, bytesInFlight/s.memory.StreamingBytesPerCycle)
	spent := min(s.credit, cycles-fastest)
	s.credit -= spent
	s.memoryFree += idle + cycles - spent
}

// roomInFlight returns 0 if so many more bytes can be in flight, and otherwise when the next transfer arrives.
func (s *simulator) roomInFlight(bytes int) int {
	for len(s.inFlight) > 0 && s.inFlight[0].arrival <= s.now {
		s.inFlightBytes -= s.inFlight[0].bytes
		s.inFlight = s.inFlight[1:]
	}
	if s.inFlightBytes+bytes <= bytesInFlight {
		return 0
	}
	return s.inFlight[0].arrival
}

// expect records when an operation leaves some counters.
func (w *wave) expect(counters waitcount.CounterSet, cycle int) {
	for counter := asm.Counter(0); counters>>counter != 0; counter++ {
		if !counters.Has(counter) {
			continue
		}
		if w.counters[counter] == nil {
			w.counters[counter] = &completions{}
		}
		w.counters[counter].add(cycle)
	}
}

func (s *simulator) waitEnd(w *wave, wait *waitcount.Counts) (until int, cause Cause) {
	for counter := range asm.Counters {
		if pending, isSet := wait.Get(counter); isSet {
			if until, cause := s.awaited(w, waitcount.Shared(s.kernel.GPU.ID, counter), pending); until > s.now {
				return until, cause
			}
		}
	}
	return 0, running
}

// awaited returns when at most so many operations are pending on a counter's register, and what the last of the others is.
func (s *simulator) awaited(w *wave, register asm.Counter, pending int) (until int, cause Cause) {
	until = w.counters[register].atMost(pending)
	switch {
	case register == asm.KMCounter, register == asm.DSCounter && until == w.scalarArrival:
		return until, WaitSMEM
	case register == asm.DSCounter:
		return until, WaitLDS
	}
	return until, WaitVMEM
}

func (s *simulator) arrive(w *wave) {
	w.hasArrived = true
	if len(w.workgroup) > 1 {
		w.arrivals++
		w.releasedAt = never
		s.release(w.workgroup)
	}
}

// release lets go the waves whose barrier all the others have reached. A wave that has ended is not waited for.
func (s *simulator) release(workgroup []wave) {
	reached := never
	for i := range workgroup {
		if w := &workgroup[i]; !w.hasEnded() {
			reached = min(reached, w.arrivals)
		}
	}
	for i := range workgroup {
		w := &workgroup[i]
		if w.releasedAt != never || w.arrivals > reached || w.hasEnded() {
			continue
		}
		w.releasedAt = s.now + s.barrier - s.turn // The barrier's own turn follows.
		if w.ready == never {
			w.ready = w.releasedAt
			w.simd.next = min(w.simd.next, w.ready)
		}
	}
}
