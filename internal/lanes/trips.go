package lanes

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/feasible"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// DefaultTrips is how often a loop is taken to run if nothing says.
const DefaultTrips = 32

const (
	// A loop of unknown length is run this often, which shows up to five buffers taking turns.
	// Its middle trips then stand for the rest. Loops around other loops, and those of later paths, get fewer.
	sampledTrips = 6
	fewTrips     = 3
)

// openLoop is a loop that the wave is in.
type openLoop struct {
	loopEntry
	iteration int
	startWork int
	// The wave's visits at the start of the first three iterations, and of the latest.
	firstVisit, secondVisit, thirdVisit, latestVisit int

	isOpenEnded, hasInner bool
	// trips is set when the loop is left, if it stands for more trips than have run.
	trips Trips
	// gaps has, by exiting block, its comparison in the iteration before.
	gaps map[int]gap
	// lastTest is that of its only exit, in the iteration before.
	lastTest feasible.Test
}

type loopEntry struct{ header, ordinal int }

// gap is the distance between two words that were compared.
type gap struct {
	distance int32
	// flipsAtZero says that the comparison changes its outcome as the distance reaches 0, and not only once it is past.
	flipsAtZero bool
}

func (r *pathRun) innermost() *openLoop {
	if len(r.loops) == 0 {
		return nil
	}
	return &r.loops[len(r.loops)-1]
}

// follow takes an edge, into and out of loops.
func (r *pathRun) follow(from, to int) {
	for len(r.loops) > 0 && !r.nest.Holds(r.innermost().header, to) {
		r.weigh(r.innermost())
		r.doubtSpeculation(r.innermost())
		r.loops = r.loops[:len(r.loops)-1]
	}
	if to == ir.Nowhere {
		return
	}
	if loop := r.innermost(); loop != nil && loop.header == to && r.nest.Rank[to] <= r.nest.Rank[from] {
		loop.iteration++
		loop.latestVisit = len(r.Visits)
		switch loop.iteration {
		case 1:
			loop.secondVisit = len(r.Visits)
		case 2:
			loop.thirdVisit = len(r.Visits)
		}
	}
	r.enterLoops(to)
}

func (r *pathRun) enterLoops(block int) {
	open := len(r.loops)
	for header := r.nest.Innermost[block]; r.nest.DepthOf(header) > open; header = r.nest.Parent[header] {
		r.entries[header]++
		r.loops = append(r.loops, openLoop{loopEntry: loopEntry{header, r.entries[header]}, startWork: r.work, firstVisit: len(r.Visits)})
	}
	slices.Reverse(r.loops[open:])
	if open > 0 && len(r.loops) > open {
		r.loops[open-1].hasInner = true
	}
}

// exitTest is a branch that may leave a loop.
type exitTest struct {
	block int
	// isSettled says that the code decides it, and isForced that the code or an earlier guess does. Then leaves is the outcome.
	isSettled, isForced, leaves bool
	why                         cause // it is not known
}

// hasNoCounter reports whether a loop's only exit tests what it did before. Such a loop would never end, so
// it is a fragment whose counter was left out, and it runs as any loop of unknown length does.
func (r *pathRun) hasNoCounter(loop *openLoop, test feasible.Test) bool {
	isSame := loop.iteration > 0 && loop.lastTest == test
	loop.lastTest = test
	return isSame && len(r.exits[loop.header]) == 1
}

// leaves decides whether the wave leaves its innermost loop.
func (r *pathRun) leaves(loop *openLoop, exit exitTest) bool {
	done := loop.iteration + 1
	b := &r.Blocks[exit.block]
	isLatch := b.Next == loop.header || b.Taken == loop.header
	if exit.block == loop.header && !isLatch && r.orders[exit.block] == 0 {
		done-- // the test comes before the body
	}
	wanted, sample, isGiven := r.tripsOf(loop)
	// Given trips are whole ones. Otherwise each path leaves by an exit that none has taken yet.
	if isGiven && !isLatch && r.leavesFromLatch(loop.header) || !isGiven && r.seeksOtherExit(loop.header, exit.block) {
		sample++
	}
	if !exit.isSettled {
		loop.isOpenEnded = loop.isOpenEnded || !isGiven
		r.isDoubtful = r.isDoubtful || loop.iteration == 0 && r.pollsLDS(loop.header, exit.why)
	}
	leaves := exit.isForced && exit.leaves || !exit.isForced && done >= sample
	if !isGiven && !exit.isForced {
		r.noteExit(loop.header, exit.block, leaves)
	}
	remaining, isCounted := r.remainingTrips(loop, exit.block)
	isCounted = isCounted && exit.isSettled
	isCut := !leaves && r.mustCut(loop, done, isCounted && remaining <= done)
	if isCut {
		if !isCounted && done > wanted {
			r.path.Endless = append(r.path.Endless, loop.header)
		}
		if exit.isSettled {
			wanted = done + 1
		}
		if isCounted {
			wanted = done + remaining
		}
		r.cutShort(loop)
		leaves, exit.isSettled = true, false
	}
	if leaves && !exit.isSettled {
		loop.trips = Trips{Run: done, Counted: max(wanted, done), IsCut: isCut}
		if isGiven && !isCut { // An earlier guess may have kept the wave in the loop for longer.
			loop.trips.Counted = wanted
		}
	}
	if exit.isSettled && !leaves {
		if loop.gaps == nil {
			loop.gaps = map[int]gap{}
		}
		loop.gaps[exit.block] = r.compared
	}
	return leaves
}

// tripsOf returns how many trips a loop of unknown length is taken to make, and how many of them are run.
func (r *pathRun) tripsOf(loop *openLoop) (wanted, sample int, isGiven bool) {
	switch given, isGiven := r.givenTrips(loop.header); {
	case isGiven:
		return given, given, true
	case loop.hasInner || r.number > 0 || r.isRehearsal:
		return DefaultTrips, fewTrips, false
	}
	return DefaultTrips, sampledTrips, false
}

func (r *pathRun) givenTrips(header int) (trips int, isGiven bool) {
	if len(r.launch.Trips) == 0 {
		return 0, false
	}
	if r.tripsByLoop == nil {
		r.tripsByLoop = map[int]int{}
		for _, block := range slices.Backward(r.order) {
			first := r.Code[r.Blocks[block].First]
			if trips, found := r.launch.Trips[first.Label]; found && first.Kind == asm.Label {
				r.tripsByLoop[r.nest.Innermost[block]] = trips
			}
		}
	}
	trips, isGiven = r.tripsByLoop[header]
	return trips, isGiven
}

// mustCut reports whether a loop has had its share of the work. All waves leave it after the same trip, so that their barriers still pair up.
func (r *pathRun) mustCut(loop *openLoop, done int, isHalfDone bool) bool {
	if trips, found := r.cuts[loop.loopEntry]; found {
		return done >= trips
	}
	allowance, inAll := r.share(stepsPerNest), r.share(stepsPerWave)
	if r.number > 0 { // The first path has already run the long loops.
		allowance /= 8
	}
	if r.index > 0 { // A wave with a little more to do must not leave a loop that the first one finished.
		allowance, inAll = 2*allowance, 2*inAll
	}
	spent := r.work - r.loops[0].startWork
	isOver := spent > allowance || r.work > inAll || r.index == 0 && r.tracer.pathSteps > stepsPerTrace || r.isRehearsal
	least := sampledTrips
	if loop.hasInner || spent > 2*allowance {
		least = 2
	}
	if isOver && done >= least && (!isHalfDone || r.isRehearsal || spent > 3*allowance) {
		r.cuts[loop.loopEntry] = done
		return true
	}
	return false
}

// remainingTrips works out how many more trips a counted loop would make, from how its last comparison has moved.
func (r *pathRun) remainingTrips(loop *openLoop, block int) (trips int, isKnown bool) {
	distance := int(r.compared.distance)
	stride := distance - int(loop.gaps[block].distance)
	if stride == 0 || distance*stride > 0 {
		return 0, false
	}
	trips = -distance / stride
	if !r.compared.flipsAtZero || distance%stride != 0 {
		trips++
	}
	return trips, true
}

// cutShort leaves a loop before its last trip, so all that it writes is a guess from now on.
func (r *pathRun) cutShort(loop *openLoop) {
	r.noteGuess(loop.header)
	why := guessed(r.here(cutLoop))
	doubt := func(register int) {
		if v := r.get(register); !isEXEC(register) && v != unset {
			v.uncertainty = v.union(why)
			r.put(register, v)
			if register < isa.RegisterCount {
				r.terms.Forget(register, uint64(loop.header)<<32|uint64(loop.ordinal))
			}
		}
	}
	var written isa.RegisterSet
	stores, seen := false, newBlockSet(len(r.Blocks))
	for _, visit := range r.Visits[max(loop.firstVisit, 2*loop.latestVisit-len(r.Visits)-len(r.Blocks)):] {
		if seen.has(visit.Block) {
			continue
		}
		seen.add(visit.Block)
		for _, i := range r.relevant[visit.Block] {
			stores = stores || r.Code[i].Has(isa.Store) && r.Code[i].Has(isa.Scratch|isa.Flat|isa.Buffer)
			written.Add(r.Code[i].Writes...)
		}
	}
	for register := range isa.RegisterCount {
		if written.HasAny(isa.Register(uint16(register))) {
			doubt(register)
		}
	}
	for slot := firstSlot; stores && slot < len(r.pages)*pageSize; slot++ {
		doubt(slot)
	}
}

// weigh lets the trips that a loop has run stand for those that it has not. The first and the last are often special, so the others do.
func (r *pathRun) weigh(loop *openLoop) {
	trips := loop.trips
	if trips.Run == trips.Counted {
		return
	}
	r.path.Loops[loop.header] = trips
	typical, count := r.Visits[loop.firstVisit:], 1
	switch {
	case trips.Counted < trips.Run:
		count = trips.Run
	case loop.iteration >= 2:
		typical, count = r.Visits[loop.secondVisit:loop.latestVisit], loop.iteration-1
	case loop.iteration == 1:
		typical = r.Visits[loop.firstVisit:loop.latestVisit]
	}
	for i := range typical {
		typical[i].Weight *= 1 + float64(trips.Counted-trips.Run)/float64(count)
	}
}

// pollsLDS reports whether a loop with no barrier runs until something in the LDS changes. Waves can order their accesses that way.
func (r *pathRun) pollsLDS(header int, why cause) bool {
	if why.kind() != loadedData {
		return false
	}
	polls := false
	for _, visit := range r.Visits[r.innermost().firstVisit:] {
		for _, i := range r.relevant[visit.Block] {
			if r.Code[i].Has(isa.Barrier) {
				return false
			}
			polls = polls || r.sites[i] != nil && why == because(loadedData, r.Code[i].Line) && r.nest.Innermost[visit.Block] == header
		}
	}
	return polls
}
