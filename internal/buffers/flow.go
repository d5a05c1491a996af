package buffers

import (
	"cmp"
	"math"
	"slices"

	"ldsperf/internal/lanes"
)

// step is the first time that a path has one of an instruction's distinct executions.
type step struct {
	moment
	index, execution int
}

// joinByFlow replays each path, and joins each read with the last writers of its bytes. Repeats are not replayed:
// if one reads from another writer, that writer runs between two of the reader's executions, so the two are live together.
func joinByFlow(uses []*use, replays [][]step) (groups []*group) {
	type key struct{ index, execution int }
	type actor struct {
		use int
		*execution
	}
	own, leader, actors, end := make([]*group, len(uses)), make([]int, len(uses)), map[key][]actor{}, 0
	for i, u := range uses {
		own[i], leader[i] = newGroup(u), i
		end = max(end, own[i].bytes.end)
		for _, x := range own[i].executions {
			actors[key{u.index, x.number}] = append(actors[key{u.index, x.number}], actor{i, x})
		}
	}
	find := func(i int) int {
		for ; leader[i] != i; i = leader[i] {
			leader[i] = leader[leader[i]]
		}
		return i
	}

	writers := make([]int, end) // by byte: its last writer's index plus one, or 0
	replay := func(path int, a actor) {
		u := uses[a.use]
		for _, address := range a.active {
			for at := address; at < address+u.bytes; at++ {
				switch {
				case u.kind == lanes.Write:
				case writers[at] != 0:
					leader[find(writers[at]-1)] = find(a.use)
				default: // It reads what was there from the start.
					own[a.use].during[path].first = always.first
				}
				if u.kind != lanes.Read {
					writers[at] = a.use + 1
				}
			}
		}
	}
	for path, steps := range replays {
		clear(writers)
		slices.SortFunc(steps, func(a, b step) int { return cmp.Or(a.epoch-b.epoch, a.index-b.index, a.execution-b.execution) })
		for _, s := range steps {
			for _, a := range actors[key{s.index, s.execution}] {
				replay(path, a)
			}
		}
	}

	for i, g := range own {
		if first := find(i); first != i {
			own[first].absorb(g)
		} else {
			groups = append(groups, g)
		}
	}
	return groups
}

// lifetime has, for each path, the epochs from a first access to a last. The span is empty on a path that has none.
type lifetime []span

var (
	always = span{0, math.MaxInt}
	never  = span{math.MaxInt, 0}
)

func (l lifetime) overlaps(other lifetime) bool {
	for path, epochs := range l {
		if epochs.overlaps(other[path]) {
			return true
		}
	}
	return false
}

func (l lifetime) extend(other lifetime) {
	for path, epochs := range other {
		l[path] = l[path].union(epochs)
	}
}
