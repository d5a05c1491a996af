package race

import (
	"ldsperf/internal/isa"
	"ldsperf/internal/lanes"
)

// isIdlePrefetch reports whether a read's result goes unused on this path, though the code uses it on others. A
// pipelined loop reads ahead for a trip that may not come, and what overwrites those bytes then does no harm.
func (d *Detector) isIdlePrefetch(a *access) bool {
	if a.Site.Kind != lanes.Read || a.bypasses || a.doubt != Certain {
		return false
	}
	if !a.isUseKnown {
		a.isUseKnown, a.isUnused = true, d.findsNoUse(a)
	}
	return a.isUnused
}

func (d *Detector) findsNoUse(a *access) bool {
	const furthest = 4000 // instructions
	liveness, err := d.liveness()
	if err != nil { // The read is then taken to be used.
		return false
	}
	var result isa.RegisterSet
	result.Add(d.flow.Code[a.index].Writes...)
	isUsedElsewhere, looked, from := false, 0, a.index+1
	visits := a.wave.visits[a.Visit:]
	for i, visit := range visits {
		b := &d.flow.Blocks[visit.Block]
		if i > 0 {
			from = b.First
		}
		for _, in := range d.flow.Code[from:b.End] {
			looked++
			isReadAgain := in.Has(isa.LDS) && result.HasAny(in.Writes...) && !isUsedElsewhere
			if looked > furthest || isReadAgain || in.Has(isa.Unknown|isa.Call|isa.Indexed) || result.HasAny(in.Reads...) {
				return false
			}
			result.Remove(in.Writes...)
		}
		if result == (isa.RegisterSet{}) {
			return isUsedElsewhere
		}
		isLive := overlap(&result, &liveness.Out[visit.Block])
		if !isLive || i == len(visits)-1 {
			return isUsedElsewhere && !isLive
		}
		isUsedElsewhere = isUsedElsewhere || !overlap(&result, &liveness.In[visits[i+1].Block])
	}
	return false
}

func overlap(a, b *isa.RegisterSet) bool {
	for i := range a {
		if a[i]&b[i] != 0 {
			return true
		}
	}
	return false
}
