// Package scheduler puts instructions in an order, makes that order safe to run, and times it.
//
// It keeps what is legal apart from what is preferred. A [Problem] says what is legal: its
// [ReadySet] offers the turns that may come next. A [Procedure], or the search, says what is
// preferred, and only ever chooses among those turns. [Machine.Finish] then inserts the waits
// and nops that the chosen order needs, so a poor choice gives slow code but never wrong code.
//
// Package streams provides a Problem made of instruction streams, and package rocroller
// provides the costs by which rocRoller chooses.
package scheduler

import "iter"

// Problem is some ops and the rules for ordering them.
type Problem interface {
	// Ops lists every op, each after all those that must precede it. Their IDs count from 0, in any order.
	Ops() []*Op
	// Width is the most turns that can be ready at once.
	Width() int
	// Precedes reports whether a comes no later than b in every legal order.
	Precedes(a, b *Op) bool
	// AppendSuccessors appends the IDs of the ops that depend directly on op.
	AppendSuccessors(ids []int, op *Op) []int
	// Start returns the ready set before the first turn, and any ops that are issued without one.
	Start() (ReadySet, []*Op)
}

// ReadySet is how far a schedule has got, and so which turns may come next.
// All the legal orders of a problem must take the same number of turns.
type ReadySet interface {
	// Next returns the ready turn with the lowest choice that is not below from.
	Next(from int) (turn Turn, found bool)
	// Take makes a ready turn, and appends the ops that it issues to order.
	// An error means that the turn cannot be completed, and leaves the set unusable.
	Take(choice int, order []*Op) ([]*Op, error)
	// Deadlock is asked once no turn is ready. It says why ops are left, or is nil if none are.
	Deadlock() error
	// AppendFrontier appends the IDs of some unissued ops, such that every other must follow one of them.
	// Two sets give the same list exactly when they have issued the same ops.
	AppendFrontier(ids []int) []int
	// CopyTo returns an independent copy. It reuses the memory of spare, which is nil or a set of the same problem.
	CopyTo(spare ReadySet) ReadySet
}

// Turn is one step of a schedule: an op, or a run of ops that nothing may come between.
type Turn struct {
	// Choice names the turn to its ready set, and orders it among the others. It may be a stream's number, or a node's.
	Choice int
	// Op is the op by which the turn is priced.
	Op *Op
	// Length is about how many ops the turn issues.
	Length int
	// Duplicate says that another ready choice makes the very same turn.
	Duplicate bool
}

// readyTurns yields each ready turn once, going up from a choice and then wrapping around.
func readyTurns(ready ReadySet, from int) iter.Seq[Turn] {
	return func(yield func(Turn) bool) {
		for next, wrapped := from, false; !wrapped || next < from; {
			turn, found := ready.Next(next)
			switch {
			case !found && !wrapped:
				next, wrapped = 0, true
			case !found || wrapped && turn.Choice >= from || !yield(turn):
				return
			default:
				next = turn.Choice + 1
			}
		}
	}
}
