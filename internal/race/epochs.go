package race

import (
	"context"
	"math/bits"
	"slices"

	"ldsperf/internal/lanes"
	"ldsperf/internal/work"
)

// longestPending is the most barriers across which a pending access is followed. It keeps the cost linear.
const longestPending = 16

// compareEpochs goes through the stretches between barriers. Each has the accesses that are issued in it, or are still pending.
func (d *Detector) compareEpochs(ctx context.Context, waves []*wave) error {
	var open []*access
	budget := work.NewBudget(ctx, work.Limit{Steps: 1 << 62, UnitsPerStep: 1})
	next := make([]int, len(waves))
	for epoch, remaining := 0, true; remaining; epoch++ {
		open = slices.DeleteFunc(open, func(a *access) bool { return min(a.arrivedAtEnd, a.arrived+longestPending) < epoch })
		carried := len(open)
		remaining = false
		for i, w := range waves {
			for ; next[i] < len(w.accesses) && w.accesses[next[i]].passed == epoch; next[i]++ {
				open = append(open, &w.accesses[next[i]])
			}
			remaining = remaining || next[i] < len(w.accesses)
		}
		if len(open) == carried {
			continue
		}
		// Most of a loop's epochs repeat an earlier one, and so do most of those of a later path.
		key := signature(open, epoch)
		if d.compared[key] {
			continue
		}
		if err := d.compare(budget, open, epoch); err != nil {
			return err
		}
		// A read that goes unused here may be used where the epoch repeats.
		d.compared[key] = !slices.ContainsFunc(open, func(a *access) bool { return a.isUnused })
	}
	return budget.Flush()
}

// signature is the same for epochs whose accesses are alike in all that compare looks at.
func signature(open []*access, epoch int) (hash uint64) {
	for _, a := range open {
		var pendingFor, barrier, merged int
		if a.bypasses {
			pendingFor = min(a.endPosition-a.position, never/2)
		}
		if a.arrived < epoch && epoch <= len(a.wave.arrivals) {
			arrival := &a.wave.arrivals[epoch-1]
			barrier = arrival.index<<32 | int(arrival.issued[a.ticket.Stream]-a.issued[a.ticket.Stream]) + 1
		}
		if a.MayBeMerged {
			merged = 1
		}
		order := (epoch-a.passed)<<40 | (a.arrived-a.passed)<<32 | pendingFor
		for _, word := range [...]int{a.wave.index<<32 | a.index, a.Key(), order, barrier, a.unseen<<9 | merged<<8 | int(a.doubt)} {
			hash = bits.RotateLeft64(hash^uint64(word), 23) * 0x9e3779b97f4a7c15
		}
	}
	return hash
}

// compare looks for faults among the accesses of one epoch.
func (d *Detector) compare(budget *work.Budget, open []*access, epoch int) error {
	compareUnknown(open, epoch)
	t := &d.writes
	t.reset(d.gpu.LDSBytes())
	for _, a := range open {
		if a.Site.Kind != lanes.Read && a.doubt != UnknownAddress {
			t.add(a)
		}
		if err := t.charge(budget); err != nil {
			return err
		}
	}
	for _, a := range open {
		if len(t.entries) == 1 || a.doubt == UnknownAddress || !t.mayHold(a) {
			continue
		}
		t.eachMeeting(a, func(write *access, byteAddress int, isOwn bool) {
			if max(a.passed, write.passed) == epoch && a.unseen == write.unseen {
				d.judge(write, a, byteAddress, isOwn)
			}
		})
		if err := t.charge(budget); err != nil {
			return err
		}
	}
	return nil
}

// overtakes reports whether a wave issues an access while an earlier one of its own, which it does not queue behind, is pending.
func (a *access) overtakes(earlier *access) bool {
	inOrder := a.ticket.Stream == earlier.ticket.Stream
	return earlier.bypasses && !inOrder && earlier.position < a.position && a.position < earlier.endPosition
}

// judge takes a write and another access to one of its bytes, and records any fault.
func (d *Detector) judge(write, other *access, byteAddress int, isOwn bool) {
	doubt := max(write.doubt, other.doubt)
	if write.MayBeLaterCopy(byteAddress) || other.MayBeLaterCopy(byteAddress) {
		doubt = max(doubt, AssumedAddress)
	}
	if write.wave == other.wave {
		for _, pair := range [...][2]*access{{write, other}, {other, write}} {
			if pair[1].overtakes(pair[0]) {
				pair[0].mustFinishBy(&pair[1].point, pair[1], byteAddress, doubt)
			}
		}
		return
	}
	if d.hasCertainRace[write.index] && write.arrived >= other.passed && other.arrived >= write.passed {
		return // A write that races usually does so with very many accesses.
	}
	switch {
	case write.Site.Kind == lanes.Atomic && other.Site.Kind == lanes.Atomic:
		return
	case write.Site.Kind == lanes.Write && other.Site.Kind == lanes.Write:
		doubt = max(doubt, BothWrite)
	case isOwn:
		doubt = max(doubt, OwnWrite)
	case d.isIdlePrefetch(other):
		doubt = max(doubt, UnusedRead)
	}
	switch {
	case write.arrived < other.passed:
		write.mustFinishBefore(other, byteAddress, doubt)
		return
	case other.arrived < write.passed:
		other.mustFinishBefore(write, byteAddress, doubt)
		return
	}
	if known := d.Races[write.index]; known == nil || doubt < known.Doubt {
		d.Races[write.index] = &Race{Write: write.party(), Other: other.party(), Byte: byteAddress, Doubt: doubt}
		d.hasCertainRace[write.index] = doubt == Certain
		needOwnShare(write, other, byteAddress, doubt)
	}
}

// needOwnShare handles a read of another wave's load into LDS, while the reader's own share of that load is pending.
// Such code lacks the wait as well as the barrier.
func needOwnShare(write, read *access, byteAddress int, doubt Doubt) {
	if !write.bypasses {
		return
	}
	for _, own := range read.wave.copies[write.index] {
		if own.passed == write.passed && read.overtakes(own) {
			own.mustFinishBy(&read.point, read, byteAddress, doubt)
		}
	}
}

// compareUnknown handles pending traffic that cannot be compared with what follows it, because one of the two has no addresses.
func compareUnknown(open []*access, epoch int) {
	if !slices.ContainsFunc(open, func(a *access) bool { return a.doubt == UnknownAddress }) {
		return
	}
	// Accesses of one class are alike for this purpose, so one stands for all.
	type class struct {
		wave      *wave
		kind      lanes.Kind
		isUnknown bool
	}
	classOf := func(a *access) class { return class{a.wave, a.Site.Kind, a.doubt == UnknownAddress} }
	mayMeet := func(a, b *access) bool {
		commute := a.Site.Kind == b.Site.Kind && a.Site.Kind != lanes.Write
		return !commute && max(a.doubt, b.doubt) == UnknownAddress && a.unseen == b.unseen
	}
	var issued []*access
	seen, bypassing := map[class]bool{}, map[class]*access{}
	for _, a := range open {
		if a.passed == epoch && !seen[classOf(a)] {
			seen[classOf(a)], issued = true, append(issued, a)
		}
		for _, c := range [...]class{{a.wave, lanes.Write, false}, {a.wave, lanes.Write, true}, {a.wave, lanes.Read, false}, {a.wave, lanes.Read, true}} {
			if earlier := bypassing[c]; earlier != nil && mayMeet(a, earlier) && a.overtakes(earlier) {
				earlier.mustFinishBy(&a.point, a, 0, UnknownAddress)
			}
		}
		if a.bypasses {
			bypassing[classOf(a)] = a
		}
	}
	for _, a := range open {
		for _, later := range issued {
			if a.arrived < epoch && a.wave != later.wave && mayMeet(a, later) {
				a.mustFinishBefore(later, 0, UnknownAddress)
			}
		}
	}
}
