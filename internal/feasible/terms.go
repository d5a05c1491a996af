package feasible

import (
	"hash/fnv"
	"math"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// Terms name what the registers of a slice hold at one point.
type Terms struct {
	*Slice
	bySlot []term
	rank   int // of the block being run
}

// allLanes is EXEC as a wave starts.
var allLanes = named(variable{name: mix(isa.EXEC, 0)})

// Start returns the terms with which a wave starts. Its ids are its own, and it shares the other registers with every wave.
func (s *Slice) Start(wave int) *Terms {
	t := &Terms{Slice: s, bySlot: make([]term, len(s.registers))}
	for _, register := range s.Registers() {
		name := mix(uint64(register), 1)
		if register < isa.FirstSGPR || register == isa.FirstTTMP+8 {
			name = mix(name, uint64(wave))
		}
		t.bySlot[s.slots[register]] = named(input(name, -1))
	}
	t.bySlot[s.slots[isa.EXEC]], t.bySlot[s.slots[isa.EXEC+1]] = allLanes, allLanes
	return t
}

// activeLanes identifies the value of EXEC.
func (t *Terms) activeLanes() uint64 {
	low, high := t.get(isa.EXEC), t.get(isa.EXEC+1)
	if low == allLanes && high == allLanes {
		return 0
	}
	return mix(low.hash(), high.hash())
}

func (t *Terms) get(register int) term {
	held := t.bySlot[t.slots[register]]
	if held.exec == 0 {
		return held
	}
	if held.exec != t.activeLanes() { // some of the lanes now active may hold something older
		return named(variable{name: mix(held.exec, uint64(register))}.with(held))
	}
	held.exec = 0
	return held
}

func (t *Terms) set(register int, held term) {
	if register < isa.FirstSGPR {
		held.exec = t.activeLanes()
	}
	t.bySlot[t.slots[register]] = held
}

// Know records that a register holds one word in every lane.
func (t *Terms) Know(register int, word uint32) {
	if register&^1 != isa.EXEC {
		t.bySlot[t.slots[register]] = constant(word)
	}
}

// Forget gives a register a value of which nothing is known. Calls with the same occasion give it the same one.
func (t *Terms) Forget(register int, occasion uint64) {
	t.set(register, named(input(mix(occasion, uint64(register)), t.rank)))
}

func (t *Terms) operand(in *asm.Instruction, index, half int) term {
	switch o := &in.Operands[index]; {
	case o.Kind == asm.RegisterOperand && half < int(o.Registers.Count):
		return t.get(int(o.Registers.First) + half)
	case o.Kind == asm.Integer:
		return constant(uint32(o.Value >> (32 * half)))
	default:
		return named(variable{name: mix(hashText(o.Text), uint64(half))})
	}
}

func hashText(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // It never fails.
	return h.Sum64()
}

// Step passes the instruction at an index. The occasion tells apart its executions, which may load different data.
func (t *Terms) Step(index int, occasion uint64) {
	in := t.flow.Code[index]
	occasion = mix(occasion, uint64(index))
	switch {
	case isOpaque(in):
		for _, register := range t.Registers() {
			t.Forget(register, occasion)
		}
	case !isPure(in) || in.Second != nil:
		for _, written := range in.Writes {
			for register := written.First; register < written.End(); register++ {
				t.Forget(int(register), occasion)
			}
		}
	case !t.interpret(in):
		t.nameResults(in)
	}
}

// nameResults names what an instruction writes by its operation and by all that it reads.
func (t *Terms) nameResults(in *asm.Instruction) {
	v := variable{name: hashText(string(in.Op()))}
	for i := in.Dests; i < len(in.Operands); i++ {
		v.name = mix(v.name, uint64(in.Operands[i].Needs&asm.Alterations))
		v = v.with(t.operand(in, i, 0))
	}
	for _, m := range in.Modifiers {
		v.name = mix(v.name, mix(hashText(m.Name), hashText(m.Text)))
	}
	for _, read := range in.Reads {
		for register := read.First; register < min(read.End(), isa.FirstHardware); register++ {
			v = v.with(t.get(int(register)))
		}
	}
	for _, written := range in.Writes {
		for register := written.First; register < written.End(); register++ {
			v.name = mix(v.name, 1)
			t.set(int(register), named(v))
		}
	}
}

// maskTest is whether a mask of lanes has any bit set.
func (t *Terms) maskTest(low, high term) Test {
	if t.waveSize == 32 || low == high {
		return low.within(notZero)
	}
	return opaqueTest(eitherHalf, low, high)
}

// BranchTest is the condition under which a conditional branch is taken. It fails for one that tests no register.
func (t *Terms) BranchTest(in *asm.Instruction) (Test, bool) {
	register, ifZero, found := in.Form.BranchCondition()
	if !found {
		return Test{}, false
	}
	test := t.get(register).within(notZero)
	if register != isa.SCC {
		test = t.maskTest(t.get(register), t.get(register+1))
	}
	if ifZero {
		return test.not(), true
	}
	return test, true
}

func flag(t Test) term { return choice(t, math.MaxUint32, 0) }
