package reorder

import (
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/scheduler"
)

// tenancy is the places in an order, both included, for which a value holds a register.
type tenancy struct{ from, to, web int }

// A web needs only so many instructions between itself and the other tenants of its registers. Asking for more leaves none for the rest.
const loadHorizon, arithmeticHorizon = 64, 16

// allocator moves webs, one at a time, to registers that are free for their lives in some order. That order therefore stays legal.
type allocator struct {
	*renaming

	limit     int
	horizon   int       // of the webs that are being settled
	lives     []tenancy // by value
	shifts    []int     // by web
	isSettled []bool    // by web
	tenancies [renamable][]tenancy
}

// rename returns a plan with the same order, whose webs have the registers that leave them the most room. It is nil if none moves.
func (r *reorderer) rename(g *region, p *plan) *plan {
	if g.renaming == nil {
		return nil
	}
	a := newAllocator(g.renaming, p, r.vgprLimit)
	before := slices.Clone(a.shifts)
	// Loads gain most from starting early, so they choose first.
	for _, loaded := range []bool{true, false} {
		a.horizon = arithmeticHorizon
		if loaded {
			a.horizon = loadHorizon
		}
		for _, id := range p.order {
			for _, web := range g.renaming.operandWebs[id] {
				if web >= 0 && !a.isSettled[web] && a.webs[web].isLoaded == loaded {
					a.settle(web)
				}
			}
		}
	}
	if slices.Equal(a.shifts, before) {
		return nil
	}
	renamed := &plan{order: p.order, ops: make([]*scheduler.Op, len(g.nodes)), shifts: a.shifts}
	for id, n := range g.nodes {
		renamed.ops[id] = n.op
		if in := shifted(n.op.Instruction, g.renaming.operandWebs[id], a.shifts); in != nil {
			renamed.ops[id] = new(r.newOp(n.index, in))
		}
	}
	return renamed
}

func newAllocator(values *renaming, p *plan, limit int) *allocator {
	a := &allocator{
		renaming: values, limit: limit,
		lives: make([]tenancy, len(values.values)), shifts: make([]int, len(values.webs)), isSettled: make([]bool, len(values.webs)),
	}
	copy(a.shifts, p.shifts)
	places := make([]int, len(p.order))
	for place, id := range p.order {
		places[id] = place
	}
	for v, value := range a.values {
		life := tenancy{from: -1, web: value.web}
		if value.writer != fromOutside {
			life.from = places[value.writer]
		}
		life.to = life.from
		for _, reader := range value.readers {
			life.to = max(life.to, places[reader])
		}
		if value.isKept {
			life.to = len(p.order)
		}
		if a.lives[v] = life; life.to >= 0 {
			a.occupy(v)
		}
	}
	for web := range a.webs {
		a.isSettled[web] = a.webs[web].isPinned
	}
	return a
}

func (a *allocator) registerOf(v int) int { return a.values[v].register + a.shifts[a.values[v].web] }

func byStart(t tenancy, from int) int { return t.from - from }

func (a *allocator) occupy(v int) {
	list := &a.tenancies[a.registerOf(v)]
	at, _ := slices.BinarySearchFunc(*list, a.lives[v].from, byStart)
	*list = slices.Insert(*list, at, a.lives[v])
}

// settle moves a web to where it is furthest from its neighbours in time. It stays where it is unless another place is better.
func (a *allocator) settle(web int) {
	values := a.webs[web].values
	low, high := renamable, 0
	for _, v := range values {
		list := &a.tenancies[a.registerOf(v)]
		*list = slices.DeleteFunc(*list, func(t tenancy) bool { return t.web == web })
		low, high = min(low, a.values[v].register), max(high, a.values[v].register)
	}
	step := min(high-low+1, 2) // Ranges of registers keep their alignment.
	most := max(a.room(values, a.shifts[web], 0), 0)
	for shift := -low / step * step; high+shift < a.limit && most < a.horizon; shift += step {
		if room := a.room(values, shift, most); room > most {
			a.shifts[web], most = shift, room
		}
	}
	for _, v := range values {
		a.occupy(v)
	}
	a.isSettled[web] = true
}

// room is the least distance in the order between some values, if they were shifted, and the other tenants of their registers. It
// is 0 or less if they would meet. A later tenant that can still move away is not counted. The count stops once it is no more than least.
func (a *allocator) room(values []int, shift, least int) int {
	room := a.horizon
	for _, v := range values {
		life, list := a.lives[v], a.tenancies[a.values[v].register+shift]
		at, _ := slices.BinarySearchFunc(list, life.from, byStart)
		if at > 0 {
			room = min(room, life.from-list[at-1].to)
		}
		if at < len(list) && (a.isSettled[list[at].web] || list[at].from <= life.to) {
			room = min(room, list[at].from-life.to)
		}
		if room <= least {
			break
		}
	}
	return room
}

var vgprName = regexp.MustCompile(`(?i)\bv(\d+\b|\[[^\]]*\])`)

// shifted returns an instruction with its operands' webs moved, or nil if none of them is.
func shifted(in *asm.Instruction, webs, shifts []int) *asm.Instruction {
	if !slices.ContainsFunc(webs, func(web int) bool { return web >= 0 && shifts[web] != 0 }) {
		return nil
	}
	moved := *in
	moved.Operands, moved.Reads, moved.Writes = slices.Clone(in.Operands), slices.Clone(in.Reads), slices.Clone(in.Writes)
	mnemonicEnd := strings.IndexAny(in.Text, " \t")
	text, rest := in.Text[:mnemonicEnd], in.Text[mnemonicEnd:]
	for i, web := range webs {
		o := &moved.Operands[i]
		between, after, _ := strings.Cut(rest, o.Text)
		if web >= 0 && shifts[web] != 0 {
			old := o.Registers
			o.Registers.First = uint16(int(old.First) + shifts[web])
			o.Text = vgprName.ReplaceAllLiteralString(o.Text, o.Registers.String())
			if i < in.Dests {
				replaceAll(moved.Writes, in.Writes, old, o.Registers)
			}
			if i >= in.Dests || in.Form.Operands[i].Read {
				replaceAll(moved.Reads, in.Reads, old, o.Registers)
			}
		}
		text, rest = text+between+o.Text, after
	}
	moved.Text = text + rest
	return &moved
}

// replaceAll changes a copy of a list wherever the list itself has the old registers.
func replaceAll(copied, list []isa.Registers, old, replacement isa.Registers) {
	for i := range list {
		if list[i] == old {
			copied[i] = replacement
		}
	}
}
