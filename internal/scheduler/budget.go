package scheduler

import "slices"

// ration limits how often the search tries long turns. A locked region is one turn,
// and trying it after every step of another stream would take quadratic time.
type ration struct {
	lengths [][]int // of the turn that each entry opens, by stream and index
	credit  int     // in entries
}

func (p *Program) newRation() *ration {
	const enoughForShortCode = 1 << 16
	r := &ration{credit: p.Trials() + enoughForShortCode}
	for _, stream := range p.streams {
		lengths := make([]int, len(stream))
		for i, e := range slices.Backward(stream) {
			if lengths[i] = 1; i+1 < len(stream) && (e.after&exclusive != 0 || stream[i+1].comment) {
				lengths[i] += lengths[i+1]
			}
		}
		r.lengths = append(r.lengths, lengths)
	}
	return r
}

// affords pays for a try of the turn that an entry opens, if it can. Short turns are free.
func (r *ration) affords(e *entry) bool {
	const short = 32
	length := r.lengths[e.stream][e.index]
	if e.meeting != nil {
		for _, member := range e.meeting.members[:len(e.meeting.members)-1] {
			length += r.lengths[member.stream][member.index] - 1
		}
	}
	if length <= short {
		return true
	}
	if length > r.credit {
		return false
	}
	r.credit -= length
	return true
}
