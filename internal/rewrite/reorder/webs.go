package reorder

import (
	"context"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
)

// renamable is how many VGPRs an operand can name. Those in gfx1250's other banks keep their numbers, and so do AGPRs.
const renamable = 256

// value is what one VGPR holds, from a write until the next.
type value struct {
	register int     // as it is written
	writer   int32   // a node, or fromOutside
	readers  []int32 // nodes
	isKept   bool    // it outlives the region
	web      int
}

const fromOutside = -1

// web is values that must move together, because an operand spans them or one is written over part of another.
type web struct {
	values   []int
	isPinned bool
	isLoaded bool // a load writes some of it
}

// renaming is a region's values. They are the same in every legal order.
type renaming struct {
	values []value
	webs   []web
	// operandWebs has, by node and then by operand, the web that the operand names, or -1.
	operandWebs [][]int
}

// prepareRenaming finds each region's webs, and the registers that there are for them.
func (r *reorderer) prepareRenaming(ctx context.Context) error {
	// With any of these, the code does not show which registers are free.
	hidesRegisters := func(in *asm.Instruction) bool { return in.Has(isa.Call) || in.Tagged(isa.AllocatesVGPRs) }
	if slices.ContainsFunc(r.Code, hidesRegisters) || r.Descriptor["shared_vgpr_count"] > 0 {
		return nil
	}
	r.vgprLimit = r.findVGPRLimit()
	fullExec, err := r.FullExec(ctx, r.flow, r.WholeWaves)
	if err != nil {
		return err
	}
	// A write that leaves some lanes or bits does not end the old value's life.
	code := slices.Clone(r.Code)
	for i, in := range code {
		if len(in.Writes) > 0 && (!fullExec[i] || in.MayKeepOldBits()) {
			code[i] = &asm.Instruction{Is: isa.Merges, Reads: in.Reads, Writes: in.Writes}
		}
	}
	var everything isa.RegisterSet
	everything.Add(isa.Registers{Count: isa.RegisterCount})
	liveness, err := r.flow.WithCode(code).Liveness(ctx, everything)
	if err != nil {
		return err
	}
	next := len(r.regions) - 1
	for block, b := range slices.Backward(r.flow.Blocks) {
		live := liveness.Out[block]
		for i := b.End - 1; next >= 0 && r.regions[next].first >= b.First; i-- {
			if g := r.regions[next]; g.end == i+1 {
				g.renaming = r.findWebs(g, &live, code)
				next--
			}
			if !code[i].Has(isa.Merges) {
				live.Remove(code[i].Writes...)
			}
			live.Add(code[i].Reads...)
		}
	}
	return nil
}

// webFinder joins values into webs as it goes through a region.
type webFinder struct {
	renaming

	current  [renamable]int // the value in each register
	parent   []int          // by value: another of its web, or itself
	isPinned []bool         // by value
}

// findWebs takes the registers that are live after the region, and code in which every write that keeps something merges.
func (r *reorderer) findWebs(g *region, liveAfter *isa.RegisterSet, code []*asm.Instruction) *renaming {
	f := &webFinder{renaming: renaming{operandWebs: make([][]int, len(g.nodes))}}
	for register := range f.current {
		f.write(register, fromOutside)
	}
	isFinished := make([]bool, len(g.nodes))
	for _, id := range g.exit.finished {
		isFinished[id] = true
	}
	for id := range g.nodes {
		n, firstNew := &g.nodes[id], len(f.values)
		f.pass(int32(id), r.Code[n.index], code[n.index].Has(isa.Merges), canRespell(r.Code[n.index], &r.Positions[n.index]))
		for v := firstNew; v < len(f.values); v++ {
			f.values[v].isKept = n.ticket != 0 && !isFinished[id] // A pending load will write its registers, whether or not they are read.
		}
	}
	for register, v := range f.current {
		f.values[v].isKept = f.values[v].isKept || liveAfter.HasAny(isa.Register(uint16(register)))
	}
	return f.finish(g)
}

// canRespell is false where other registers might not be legal, or the text might not be found.
func canRespell(in *asm.Instruction, position *ir.Position) bool {
	isFussy := func(o asm.Operand) bool {
		isVGPR := o.Registers.IsVector() && o.Registers.First < isa.FirstAGPR
		return isVGPR && (o.Needs.Has(isa.LowHalf|isa.HighHalf) || o.Registers.End() > renamable || len(vgprName.FindAllString(o.Text, 2)) != 1)
	}
	// The short encoding of a 16-bit operation reaches only the low half of the file, and gfx90a's 64-bit shifts avoid some registers.
	isShort := in.Tagged(isa.NarrowData) && in.Has(isa.VALU) && !in.Has(isa.WMMA) &&
		slices.ContainsFunc(in.Form.Operands, func(o isa.Operand) bool { return o.Accepts.Has(isa.VGPR) && !o.Accepts.Has(isa.Above127) })
	return position.End > 0 && position.LineText[position.Start:position.End] == in.Text && in.Second == nil && !isShort &&
		!in.Tagged(isa.OneScalarSource) && !slices.ContainsFunc(in.Operands, isFussy)
}

func (f *webFinder) write(register int, writer int32) int {
	v := len(f.values)
	f.values, f.parent, f.isPinned = append(f.values, value{register: register, writer: writer}), append(f.parent, v), append(f.isPinned, false)
	f.current[register] = v
	return v
}

func (f *webFinder) root(v int) int {
	for f.parent[v] != v {
		f.parent[v] = f.parent[f.parent[v]]
		v = f.parent[v]
	}
	return v
}

func (f *webFinder) join(a, b int) { f.parent[f.root(a)] = f.root(b) }

// pass records what a node reads, and then what it writes.
func (f *webFinder) pass(id int32, in *asm.Instruction, merges, canRespell bool) {
	f.operandWebs[id] = slices.Repeat([]int{-1}, len(in.Operands))
	name := func(operands []asm.Operand, first int) {
		for i, o := range operands {
			if o.Registers.Count > 0 && o.Registers.First < renamable {
				f.operandWebs[id][first+i] = f.current[o.Registers.First]
			}
		}
	}
	span := func(r isa.Registers, visit func(register int) int) {
		for register := int(r.First); register < min(int(r.End()), renamable); register++ {
			v := visit(register)
			f.join(v, f.current[r.First])
			f.isPinned[v] = f.isPinned[v] || !canRespell
		}
	}
	read := func(register int) int {
		v := f.current[register]
		f.values[v].readers = append(f.values[v].readers, id)
		return v
	}
	for _, r := range in.Reads {
		span(r, read)
	}
	name(in.Sources(), in.Dests)
	for i, r := range in.Writes {
		// A matrix instruction that adds to its own destination is faster than one that adds to other registers.
		isUpdate := merges || i < in.Dests && in.Form.Operands[i].Read || in.Has(isa.MFMA|isa.WMMA) && r.OverlapsAny(in.Reads)
		span(r, func(register int) int {
			if !isUpdate {
				return f.write(register, id)
			}
			old := read(register)
			v := f.write(register, id)
			f.join(v, old)
			return v
		})
	}
	name(in.Operands[:in.Dests], 0)
}

func (f *webFinder) finish(g *region) *renaming {
	numbers := map[int]int{}
	for v := range f.values {
		value := &f.values[v]
		number, isKnown := numbers[f.root(v)]
		if !isKnown {
			number, numbers[f.root(v)], f.webs = len(f.webs), len(f.webs), append(f.webs, web{})
		}
		w := &f.webs[number]
		value.web, w.values = number, append(w.values, v)
		w.isPinned = w.isPinned || f.isPinned[v] || value.isKept || value.writer == fromOutside
		w.isLoaded = w.isLoaded || value.writer != fromOutside && g.nodes[value.writer].ticket != 0
	}
	for _, operands := range f.operandWebs {
		for i, v := range operands {
			if v >= 0 {
				operands[i] = f.values[v].web
			}
		}
	}
	return &f.renaming
}
