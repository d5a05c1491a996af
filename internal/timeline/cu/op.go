package cu

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/waitcount"
)

// kind is what the simulator does with an op.
type kind uint8

const (
	idleOp kind = iota // takes its wave's time, and no unit
	nopOp
	waitOp
	scalarOp
	scalarLoadOp
	branchOp
	priorityOp
	vectorOp
	matrixOp
	ldsOp
	memoryOp
	signalOp      // arrives at a split barrier
	barrierWaitOp // waits at one
	barrierOp     // does both
)

// op is an instruction, reduced to the numbers that time it.
type op struct {
	kind kind
	// The op issues no sooner than latency cycles after the one so many places before it.
	producer, latency uint8
	priority          uint8 // that it sets

	writesScalar bool // a vector op that holds back the wave's scalar ones
	delaysMemory bool // a vector op that holds back the wave's memory ones
	isSimple     bool // a vector op that can share a turn with another wave's
	avoidsMatrix bool // a vector op that cannot run beside a matrix one
	streams      bool // a non-temporal access

	raises waitcount.CounterSet // the hardware's registers, where counters share one
	wait   waitcount.Counts

	index  int32 // of its instruction in the code
	hold   int32 // cycles until its wave can try the next op
	port   int32 // cycles of the vector port, or of the port that brings an LDS result back
	matrix int32 // cycles of the matrix unit
	flops  int32
	bytes  int32   // of vector memory, for the wave
	banks  float32 // cycles of the LDS's banks; it is the mean of the workgroup's waves
}

// history is how many ops back a wave remembers the cycle of issue.
const history = 16

// compile makes the ops of every block.
func (m *Model) compile() {
	flow := m.kernel.Flow
	m.ops, m.firstOp = make([]op, 0, len(flow.Code)), make([]int, len(flow.Blocks)+1)
	var writers [isa.RegisterCount]int32 // the last op that wrote each register, plus one
	for block, b := range flow.Blocks {
		for i := b.First; i < b.End; i++ {
			step := &m.kernel.Steps[i]
			m.addPadding(i, step)
			if in := flow.Code[i]; step.IssueCycles > 0 && in.Op() != isa.DelayALU {
				m.ops = append(m.ops, m.newOp(i, in, step))
				m.findProducer(in, &writers, m.firstOp[block])
			}
		}
		m.firstOp[block+1] = len(m.ops)
	}
}

// addPadding adds the wait and the nops of a step.
func (m *Model) addPadding(index int, step *timeline.Step) {
	if step.WaitLines > 0 {
		m.ops = append(m.ops, op{kind: waitOp, index: int32(index), wait: step.Wait, hold: int32(step.WaitLines * m.turn)})
	}
	if step.Nops > 0 {
		m.ops = append(m.ops, op{kind: nopOp, index: int32(index), hold: int32(step.Nops * m.turn)})
	}
}

func (m *Model) newOp(index int, in *asm.Instruction, step *timeline.Step) op {
	gpu, rate := m.kernel.GPU, &in.Form.Rate
	o := op{index: int32(index), hold: int32(m.turn)}
	for counter := asm.Counter(0); step.Raises>>counter != 0; counter++ {
		if step.Raises.Has(counter) {
			o.raises |= 1 << waitcount.Shared(gpu.ID, counter)
		}
	}
	switch {
	case step.MatrixCycles > 0:
		o.kind, o.port, o.matrix, o.flops = matrixOp, int32(rate.Cycles), int32(step.MatrixCycles), int32(rate.Flops)
		if in.Form.Unscaled() != in.Op() { // Its scales are loaded by a vector instruction of their own.
			o.hold, o.delaysMemory = 2*o.hold, true
		}
	case in.Has(isa.Vector):
		o.kind, o.delaysMemory = vectorOp, true
		o.hold = max(o.hold, int32(rate.Cycles))
		o.port, o.flops = o.hold, int32(rate.Flops)
		if in.Second != nil {
			o.flops += int32(in.Second.Form.Rate.Flops)
		}
		o.isSimple = m.pairsSimpleALU && in.Tagged(isa.SimpleALU)
		o.avoidsMatrix = m.packedAfterMatrix > 0 && in.Tagged(isa.PackedFloat32)
		for _, written := range in.Writes {
			o.writesScalar = o.writesScalar || !written.IsVector()
		}
	case step.BankCycles > 0:
		send, receive := ldsmodel.PortCycles(gpu, ldsOpcode(gpu.ID, in))
		o.kind, o.hold, o.port = ldsOp, int32(send), int32(receive)
		o.banks = float32(step.BankCycles) / float32(m.waves)
	case in.Has(isa.VectorMemory | isa.Tensor):
		o.kind, o.bytes, o.streams = memoryOp, int32(rate.Bytes*min(gpu.WaveSize, m.kernel.WorkItems)), isNonTemporal(gpu.ID, in)
	case in.Has(isa.SMEM):
		o.kind = scalarLoadOp
	case in.Has(isa.Branch | isa.Jump):
		o.kind = branchOp
	case in.Op() == isa.BarrierWait:
		o.kind = barrierWaitOp
	case in.Tagged(isa.ArrivesAtBarrier) && len(in.Operands) > 0:
		o.kind = signalOp
	case in.Tagged(isa.ArrivesAtBarrier):
		o.kind = barrierOp
	case in.Op() == isa.SetPriority && len(in.Operands) > 0:
		o.kind, o.priority = priorityOp, uint8(in.Operands[0].Value&3)
	case in.Has(isa.SALU):
		o.kind = scalarOp
	}
	return o
}

// ldsOpcode takes an instruction that forms no address, such as a permute, to pass as the narrowest read does.
func ldsOpcode(gpu target.ID, in *asm.Instruction) *ldsmodel.Opcode {
	opcode, formsAddresses := ldsmodel.OpcodeOf(gpu, in.Op())
	if !formsAddresses {
		opcode, _ = ldsmodel.OpcodeOf(gpu, isa.NarrowestRead)
	}
	return opcode
}

// isNonTemporal reports whether an access says that its data will not be used again. Each generation spells that in its own way.
func isNonTemporal(gpu target.ID, in *asm.Instruction) bool {
	if gpu.Generation() >= target.GFX12 {
		hint, _ := in.Modifier("th")
		return strings.HasSuffix(strings.ToUpper(hint.Text), "_NT")
	}
	_, nt := in.Modifier("nt")
	_, slc := in.Modifier("slc")
	return nt || slc
}

// findProducer gives the newest op the earlier one of its block that is likely to keep it waiting longest, and records what it writes.
func (m *Model) findProducer(in *asm.Instruction, writers *[isa.RegisterCount]int32, blockStart int) {
	newest := len(m.ops) - 1
	o, longest := &m.ops[newest], 0
	tracksVectors := m.kernel.GPU.Generation() > target.GFX9 // CDNA's vector results are ready by the next turn.
	for _, read := range in.Reads {
		for r := read.First; r < read.End() && (tracksVectors || !read.IsVector()); r++ {
			producer := int(writers[r]) - 1
			distance := newest - producer
			if producer < blockStart || distance >= history {
				continue
			}
			latency := m.latency(&m.ops[producer], o, r)
			if stall := latency - distance*m.turn; stall > longest {
				longest, o.producer, o.latency = stall, uint8(distance), uint8(latency)
			}
		}
	}
	for _, written := range in.Writes {
		for r := written.First; r < written.End() && (tracksVectors || !written.IsVector()); r++ {
			writers[r] = int32(newest + 1)
		}
	}
}

func (m *Model) latency(producer, consumer *op, register uint16) int {
	cycles := m.kernel.Flow.Code[producer.index].Form.Rate.Latency
	switch {
	case producer.kind == scalarOp && (consumer.kind == branchOp || consumer.kind == memoryOp) && register != isa.M0:
		return max(cycles, m.scalarResult)
	case producer.kind == vectorOp && (consumer.kind == scalarOp || consumer.kind == branchOp):
		return max(cycles, m.valuScalarResult)
	case producer.kind == vectorOp && consumer.kind == ldsOp:
		return max(cycles, m.valuToLDS)
	}
	return cycles
}
