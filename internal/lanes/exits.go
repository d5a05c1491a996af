package lanes

import "slices"

// This file chooses among the exits of a loop that has several, as an unrolled one does. Each may leave other traffic unordered.

// leavesFromLatch reports whether a branch chooses between another trip of a loop and leaving it.
func (x *explorer) leavesFromLatch(header int) bool {
	return slices.ContainsFunc(x.exits[header], func(e edge) bool { return x.Blocks[e.from].Next == header || x.Blocks[e.from].Taken == header })
}

// noteExit records that a wave was free to leave a loop from a block, and whether it did.
func (x *explorer) noteExit(header, block int, leaves bool) {
	for _, e := range x.exits[header] {
		if e.from == block && len(x.exits[header]) > 1 {
			x.isTried[e] = x.isTried[e] || leaves
		}
	}
}

// seeksOtherExit reports whether an earlier path has left a loop from a block, and has passed an exit that none has taken.
func (g *guide) seeksOtherExit(header, block int) bool {
	var isTaken, hasOther bool
	for _, e := range g.exits[header] {
		wasTried, isFree := g.wasTried[e]
		isTaken, hasOther = isTaken || wasTried && e.from == block, hasOther || isFree && !wasTried
	}
	return isTaken && hasOther
}
