package buffers

import (
	"cmp"
	"slices"

	"ldsperf/internal/lanes"
)

// step is one of an instruction's distinct executions, in one epoch of a path.
type step struct {
	epoch int
	executionID
}

type executionID struct{ index, number int }

// thinned puts a path's steps in order, and drops the repeats that can show no further flow of data:
// those of an execution that has had a few turns since the path last did anything new.
func thinned(steps []step) []step {
	const enoughTurns = 3
	type history struct{ novelties, turns int }
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(a.epoch-b.epoch, a.index-b.index, a.number-b.number) })
	seen := map[executionID]history{}
	return slices.Clone(slices.DeleteFunc(slices.Compact(steps), func(s step) bool {
		h, isKnown := seen[s.executionID]
		novelties := len(seen)
		if !isKnown {
			novelties++
		}
		if h.novelties != novelties {
			h = history{novelties: novelties}
		}
		h.turns++
		seen[s.executionID] = h
		return h.turns > enoughTurns
	}))
}

// replay follows data through the LDS. It starts with a group for each use.
type replay struct {
	groups  []*group
	leaders []int       // a forest over the groups
	writes  []lastWrite // by byte
}

// lastWrite is who wrote a byte, as the group's index plus one, and in which epoch. It is zero if nobody has.
type lastWrite struct{ group, epoch int32 }

// joinByFlow replays each path. It joins each read with the last writers of its bytes, and notes that they are live in between.
func joinByFlow(uses []*use, paths [][]step) (groups []*group) {
	type actor struct {
		group int
		*execution
	}
	r, actors, end := replay{}, map[executionID][]actor{}, 0
	for i, u := range uses {
		g := newGroup(u)
		r.groups, r.leaders, end = append(r.groups, g), append(r.leaders, i), max(end, g.bytes.end)
		for _, x := range g.executions {
			id := executionID{u.index, x.number}
			actors[id] = append(actors[id], actor{i, x})
		}
	}
	r.writes = make([]lastWrite, end)
	for path, steps := range paths {
		clear(r.writes)
		for _, s := range steps {
			for _, a := range actors[s.executionID] {
				g, since := r.groups[a.group], r.run(a.group, a.execution, s.epoch)
				g.during = append(g.during, span{timeOf(path, since), timeOf(path, s.epoch) + 1})
			}
		}
	}

	for _, g := range r.groups {
		g.during = newLifetime(g.during)
	}
	for i, g := range r.groups {
		if leader := r.leader(i); leader != i {
			r.groups[leader].absorb(g)
		} else {
			groups = append(groups, g)
		}
	}
	return groups
}

// run returns the epoch of the oldest data that an execution reads, or its own if it reads none.
func (r *replay) run(index int, x *execution, epoch int) (since int) {
	u, since := r.groups[index].uses[0], epoch
	var previous lastWrite
	for _, address := range x.active {
		for at := address; at < address+u.bytes; at++ {
			if write := r.writes[at]; u.kind != lanes.Write {
				since = min(since, int(write.epoch))
				if write.group != 0 && write != previous {
					r.leaders[r.leader(int(write.group)-1)], previous = r.leader(index), write
				}
			}
			if u.kind != lanes.Read {
				r.writes[at] = lastWrite{int32(index) + 1, int32(epoch)}
			}
		}
	}
	return since
}

func (r *replay) leader(i int) int {
	for ; r.leaders[i] != i; i = r.leaders[i] {
		r.leaders[i] = r.leaders[r.leaders[i]]
	}
	return i
}
