package tritonlayout

import (
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// Registers is a register layout: the element that each bit of a register's, a lane's and a warp's number selects.
type Registers struct {
	register, lane, warp bases
	families             []target.Family // whose matrix instructions it is for, if it is for any
}

// Suits reports whether Triton could use the layout on a GPU.
func (r *Registers) Suits(gpu target.Target) bool {
	return r.families == nil || slices.Contains(r.families, gpu.Family())
}

// WaveSize is the number of lanes that the layout is written for.
func (r *Registers) WaveSize() int { return 1 << len(r.lane) }

// WorkItems is the size of the workgroup.
func (r *Registers) WorkItems() int { return 1 << (len(r.lane) + len(r.warp)) }

// ParseRegisters reads a register layout, and fits it to a tile.
func ParseRegisters(text string, definitions Definitions, t Tile) (*Registers, error) {
	a, err := parse(text, definitions)
	if err != nil {
		return nil, err
	}
	s, err := t.shape(a)
	if err != nil {
		return nil, err
	}
	r, err := a.registers(s)
	switch {
	case err != nil:
		return nil, err
	case len(r.lane)+len(r.warp) > log2(target.MaxWorkgroupSize):
		a.fail(badLayout, "its warps have more than the %d work-items of a workgroup", target.MaxWorkgroupSize)
	case len(slices.Concat(r.register, r.lane, r.warp).independent()) != log2(t.elements()):
		a.fail(badLayout, "its bases do not reach every element of a tile of %d by %d", t.Rows, t.Cols)
	}
	return r, a.err
}

func (a *attribute) registers(s shape) (*Registers, error) {
	var r *Registers
	switch a.kind {
	case "blocked":
		r = a.blocked(s, noDimension)
	case "linear":
		r = a.linear(s)
	case "amd_mfma", "amd_wmma":
		r = a.matrixCore(s).accumulator(s)
	case "dot_op":
		return a.operand(s)
	case "slice":
		return a.slice(s)
	default:
		return nil, diag.Invalidf(unsupported, "%s is not a supported register layout; use #ttg.blocked, linear, dot_op, amd_mfma, amd_wmma or slice", diag.Quote(a.name))
	}
	return r, a.finish()
}

const noDimension = -1

// blocked reads a blocked layout. As the parent of a dot's operand, it gives each thread the whole of the dimension k.
func (a *attribute) blocked(s shape, k int) *Registers {
	a.oneWorkgroup(s)
	rank := len(s)
	perThread, threads, warps, order := a.sizes("sizePerThread", rank), a.sizes("threadsPerWarp", rank), a.sizes("warpsPerCTA", rank), a.order(rank)
	if k != noDimension {
		perThread[k] = s[k]
	}
	r, b := &Registers{}, newBuilder(s)
	for _, dim := range order {
		b.add(&r.register, dim, perThread[dim])
		b.add(&r.lane, dim, threads[dim])
		b.add(&r.warp, dim, warps[dim])
	}
	b.fill(&r.register, order...)
	return r
}

// linear reads a layout's bases. Over a larger tile, further registers repeat it.
func (a *attribute) linear(s shape) *Registers {
	a.oneWorkgroup(s)
	r := &Registers{register: a.bases("register", s), lane: a.bases("lane", s), warp: a.bases("warp", s)}
	b, all := newBuilder(s), slices.Concat(r.register, r.lane, r.warp)
	var order []int // as the registers, and then the threads, first move along the dimensions
	for _, basis := range all {
		for dim := range s {
			if int(basis)/s.stride(dim)%s[dim] != 0 && !slices.Contains(order, dim) {
				order = append(order, dim)
			}
		}
	}
	for dim := len(s) - 1; dim >= 0; dim-- {
		b.taken[dim] = log2(1 + int(all.mask())/s.stride(dim)%s[dim])
		order = append(order, dim)
	}
	b.fill(&r.register, order...)
	return r
}

// slice reads a layout that is its parent's with one dimension squeezed out.
func (a *attribute) slice(s shape) (*Registers, error) {
	dims := make([]int, len(s)+1)
	for i := range dims {
		dims[i] = i
	}
	dim, parent := a.among(dims, "dim"), a.parent()
	if err := a.finish(); err != nil {
		return nil, err
	}
	r, err := parent.registers(slices.Insert(slices.Clone(s), dim, 1))
	if err != nil {
		return nil, err
	}
	r.register = slices.DeleteFunc(r.register, func(basis uint32) bool { return basis == 0 })
	return r, nil
}

// operand reads the layout of a dot's operand: 0 is M by K, and 1 is K by N.
func (a *attribute) operand(s shape) (*Registers, error) {
	index, parent := a.among([]int{0, 1}, "opIdx"), a.parent()
	if len(s) != 2 {
		a.fail(unsupported, "only operands of 2 dimensions are supported")
	}
	if a.err != nil {
		return nil, a.err
	}
	var r *Registers
	switch parent.kind {
	case "blocked":
		a.ignore("kWidth")
		r = parent.blocked(s, 1-index)
	case "amd_mfma", "amd_wmma":
		r = parent.matrixCore(s).operand(s, index, a.size("kWidth"))
	default:
		a.fail(unsupported, "the parent %s is not supported; use #ttg.amd_mfma, amd_wmma or blocked", diag.Quote(parent.name))
	}
	if err := a.finish(); err != nil {
		return nil, err
	}
	return r, parent.finish()
}
