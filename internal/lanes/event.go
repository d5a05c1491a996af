package lanes

import (
	"ldsperf/internal/ldsmodel"
)

// Indefinite is the iteration or the epoch of an event that stands for executions which differ in it.
const Indefinite = -1

// Event is one wave's execution of an instruction that addresses the LDS. It is valid only during the call that gives it.
//
// A loop whose branches are known gives events for each iteration, within the unrolling budget. Any
// other loop gives them for its first iteration, and then a few that stand for all the later ones together.
// Both sides of a branch that is not known give events, so two events need not lie on one path.
type Event struct {
	Wave  int
	Index int // of the instruction in the kernel's code
	Site  *Site
	// Iteration is how often the wave has branched back since it entered the outermost loop around the instruction.
	Iteration int
	// Epoch is how many barriers the wave has arrived at.
	Epoch int
	// First says that on some path this is the wave's first execution of the instruction.
	First bool

	// The addresses are worked out only if asked for, since most listeners skip most events.
	wave *wave
	// pathUncertainty is what the wave's own values do not show: a jump that was not followed, or the rounding of a reciprocal.
	pathUncertainty uncertainty
}

// Listener receives events, wave by wave and in the order in which each wave runs. Its error ends the trace.
type Listener func(*Event) error

// execution is a site's address in each lane, with the lanes that take part.
type execution struct {
	address value
	active  condition
}

func (e *Event) execution() execution {
	return execution{address: e.Site.form(e.wave), active: e.wave.takingPart()}
}

// mayBeActive returns the lanes that are active or may be. The analyses take all of them to be.
func (x *execution) mayBeActive() uint64 { return x.active.holds | x.active.lanes }

// Access returns what the wave accesses, with an address for each lane. The addresses reuse the buffer.
// It also says how far they can be trusted, and unless they are known, why.
func (e *Event) Access(buffer []int64) (access ldsmodel.Access, status Status, reason string) {
	x := e.execution()
	active := x.mayBeActive() &^ e.wave.absent
	buffer = buffer[:0]
	for lane := range e.wave.gpu.WaveSize {
		if active>>lane&1 != 0 {
			buffer = append(buffer, int64(x.address.at(lane)))
		} else {
			buffer = append(buffer, ldsmodel.Inactive)
		}
	}
	status, reason = statusOf(x.address.union(e.pathUncertainty).inLanes(active), x.active.inLanes(active))
	return ldsmodel.Access{Opcode: e.Site.Opcode, Addresses: buffer, Offsets: e.Site.offsets}, status, reason
}

// Bytes is how many bytes each lane moves at each of its addresses.
func (s *Site) Bytes() int { return s.bytes }
