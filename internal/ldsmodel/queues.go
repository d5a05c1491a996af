package ldsmodel

const (
	// SlotCycles is the time that any instruction takes to issue.
	SlotCycles = 4
	// RoundTripCycles pass between the banks finishing a command and the wave's counter dropping.
	RoundTripCycles = 40

	commandSlots = 8
	dataSlots    = 10
)

// Request is one instruction's load on the queues. RocRollerRequest and HardwareRequest make them.
type Request struct {
	IssueCycles int // that the wave spends issuing it
	BusyCycles  int // that the LDS spends on it, for all waves

	dataRegisters int
	sharers       int // waves that each put a command in these queues
}

// queueSharers is how many waves use one set of queues. A pair of SIMDs has one,
// and the third wave is the first to land in a pair that is in use.
func queueSharers(waves int) int {
	if waves > 2 {
		return 2
	}
	return 1
}

// Queues are the command and data queues in front of the LDS, with their clock.
// The zero value is empty at cycle 0, and a copy is independent.
type Queues struct {
	now int
	// commands has the cycle at which the banks finish each command. Finished ones stay, because
	// a wait still sees them for RoundTripCycles. No more than 21 can matter at once.
	commands ring
	data     ring // the cycle at which each data slot is freed
	dataHead int  // how many data slots have been freed and dropped
}

// ring keeps the last values of a list that never decreases.
type ring struct {
	values [32]int
	count  int
}

func (r *ring) push(value int) {
	r.values[r.count%len(r.values)] = value
	r.count++
}

// back returns the value that was pushed before the given number of younger ones.
// If that is no longer kept, it returns a cycle in the distant past.
func (r *ring) back(younger int) int {
	const never = -1 << 30
	if younger >= min(r.count, len(r.values)) {
		return never
	}
	return r.values[(r.count-1-younger)%len(r.values)]
}

// Now is the clock.
func (q *Queues) Now() int { return q.now }

// Advance moves the clock on and drops what has finished.
func (q *Queues) Advance(cycles int) {
	q.now += cycles
	for q.dataHead < q.data.count && q.data.back(q.data.count-1-q.dataHead) <= q.now {
		q.dataHead++
	}
}

// IdleAt is when the banks finish all that is queued.
func (q *Queues) IdleAt() int { return max(q.commands.back(0), q.now) }

// Stalls returns how long from now each queue makes a request wait for room.
func (q *Queues) Stalls(r Request) (command, data int) {
	command = max(q.commands.back(commandSlots-r.sharers)-q.now, 0)

	mayStay := dataSlots - (1+r.dataRegisters)*r.sharers
	if q.data.back(mayStay) <= q.now {
		return command, 0
	}
	// A write into an empty queue frees its address slot at once. Until the
	// clock is next advanced rocRoller counts that slot as free but still
	// looks past it, and so waits for one slot fewer.
	if q.data.back(q.data.count-1-q.dataHead) <= q.now {
		mayStay++
	}
	return command, q.data.back(mayStay) - q.now
}

// Push queues a request that has just been issued, and returns when the wave's counter drops for it.
func (q *Queues) Push(r Request) (arrival int) {
	start := q.IdleAt()
	for i := range r.sharers {
		begin, end := q.IdleAt(), start+r.BusyCycles*(i+1)/r.sharers
		q.commands.push(end)
		if r.dataRegisters == 0 {
			q.data.push(end)
			continue
		}
		q.data.push(begin) // a write's address is taken first
		for range r.dataRegisters {
			q.data.push(end)
		}
	}
	return start + r.BusyCycles + RoundTripCycles
}

// WaitStall is how long from now until at most so many commands are outstanding.
// As in rocRoller, commands of the other wave that shares the queues count too.
func (q *Queues) WaitStall(outstanding int) int {
	return max(q.commands.back(outstanding)+RoundTripCycles-q.now, 0)
}
