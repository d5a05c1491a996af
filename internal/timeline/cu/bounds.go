package cu

import "ldsperf/internal/ir"

// demand is what one wave asks of each unit: cycles, but for flops and bytes.
type demand [demands]float64

const (
	needsMatrix = iota
	needsVALU
	needsScalar
	needsIssue // of the wave itself
	needsBanks
	needsSendPort
	needsReceivePort
	needsMemory
	needsAddresses
	doesFlops
	doesVectorFlops
	movesBytes
	demands
)

func (d *demand) add(other *demand, times float64) {
	for i := range d {
		d[i] = saturate(d[i] + times*other[i])
	}
}

// demandsOf returns a route's demand for one iteration of each region, with inner loops run.
func (m *Model) demandsOf(r *route, memory *Memory) []demand {
	byBlock := make([]demand, len(m.kernel.Flow.Blocks))
	for block := range byBlock {
		ops := m.opsOf(block)
		for i := range ops {
			m.addDemand(&byBlock[block], &ops[i], memory)
		}
	}
	byRegion := make([]demand, len(m.regions))
	for i, path := range r.paths {
		for place, block := range path {
			byRegion[i].add(&byBlock[block], 1)
			if m.branchesAt(i, path, place) {
				byRegion[i][needsIssue] = saturate(byRegion[i][needsIssue] + float64(m.takenBranch-m.turn))
			}
			if inner := m.innerLoop(i, block); inner != ir.Nowhere {
				byRegion[i].add(&byRegion[inner], float64(m.regions[inner].trips-1))
			}
		}
	}
	return byRegion
}

func (m *Model) addDemand(d *demand, o *op, memory *Memory) {
	d[needsIssue] += float64(o.hold)
	switch o.kind {
	case vectorOp, matrixOp:
		d[needsMatrix] += float64(o.matrix)
		if o.kind == matrixOp {
			d[doesFlops] += float64(o.flops)
		} else {
			d[doesVectorFlops] += float64(o.flops)
		}
		d[needsVALU] += float64(o.port)
		if o.isSimple && m.waves*m.kernel.Workgroups > m.kernel.SIMDs {
			d[needsVALU] -= float64(o.port) / 2
		}
	case scalarOp, scalarLoadOp:
		d[needsScalar] += float64(m.turn)
	case ldsOp:
		d[needsBanks] += float64(o.banks)
		d[needsSendPort] += float64(o.hold)
		d[needsReceivePort] += float64(o.port)
	case memoryOp:
		d[needsMemory] += memory.transferCycles(o)
		d[needsAddresses] += addressCycles
		d[movesBytes] += float64(o.bytes)
	}
}

// Bounds are the cycles that each part of the compute unit would need, if it were the only one, for all the resident waves.
type Bounds struct{ Matrix, VALU, LDS, Memory, Issue float64 }

func (b Bounds) greatest() float64 { return max(b.Matrix, b.VALU, b.LDS, b.Memory, b.Issue) }

// bottleneck names the part that is busy for most of so many cycles. If none is, the waves are waiting for results or for each other.
func (b Bounds) bottleneck(cycles float64) string {
	const busy = 0.75
	switch greatest := b.greatest(); {
	case greatest < busy*cycles:
		return "latency"
	case greatest == b.Matrix:
		return "matrix"
	case greatest == b.Memory:
		return "memory"
	case greatest == b.LDS:
		return "lds"
	case b.VALU >= b.Issue*busy && b.VALU >= busy*cycles: // A lone wave's issue includes all its vector work.
		return "valu"
	}
	return "issue"
}

// boundsOf adds up the demands of a workgroup's waves, over all the resident workgroups.
func (m *Model) boundsOf(waves []demand) (b Bounds) {
	var whole demand
	var ports [2]demand
	simds := make([]demand, m.kernel.SIMDs)
	for slot := range m.waves * m.kernel.Workgroups {
		d := &waves[slot%m.waves]
		whole.add(d, 1)
		simds[slot%len(simds)].add(d, 1)
		ports[slot%len(ports)].add(d, 1)
		b.Issue = max(b.Issue, d[needsIssue])
	}
	for _, d := range simds {
		b.Matrix, b.VALU, b.Issue = max(b.Matrix, d[needsMatrix]), max(b.VALU, d[needsVALU]), max(b.Issue, d[needsScalar])
	}
	b.LDS = whole[needsBanks]
	for _, d := range ports {
		b.LDS = max(b.LDS, d[needsSendPort], d[needsReceivePort])
	}
	b.Memory = max(whole[needsMemory], whole[needsAddresses])
	return b
}
