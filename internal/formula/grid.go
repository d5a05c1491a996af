package formula

import (
	"slices"

	"ldsperf/internal/diag"
)

// ParseGrid reads a formula of a tile's row and col.
func ParseGrid(text string) (*Formula, error) { return Parse(text, "row", "col") }

// Grid evaluates formulas from ParseGrid for every element of a tile. A part
// that names only row is worked out once for each row, and likewise for col.
// It keeps its buffers between calls.
type Grid struct {
	Rows, Cols int

	stack []operand
	spare []int64 // a buffer that widen swaps with its operand's
}

// A grid is evaluated in patches, which bounds the memory of a deep formula.
const (
	patchCols     = 1 << 10
	patchElements = 1 << 14
)

type patch struct{ firstRow, firstCol, rows, cols int }

// axes are the variables that a value depends on.
type axes uint8

const (
	byRow axes = 1 << iota
	byCol
)

// axesOf gives those of a step's result. Whether a guarded one has a fault depends on its conditions too.
func (s *step) axesOf(x, y axes) axes {
	if s.guard != nil {
		return byRow | byCol
	}
	return x | y
}

type operand struct {
	axes   axes
	values []int64 // row after row, with one row or column on an axis that it lacks
}

func (p patch) shape(a axes) (rows, cols int) {
	rows, cols = 1, 1
	if a&byRow != 0 {
		rows = p.rows
	}
	if a&byCol != 0 {
		cols = p.cols
	}
	return rows, cols
}

func (g *Grid) patches(yield func(patch) bool) {
	cols := min(g.Cols, patchCols)
	rows := patchElements / cols
	for row := 0; row < g.Rows; row += rows {
		for col := 0; col < g.Cols; col += cols {
			if !yield(patch{row, col, min(rows, g.Rows-row), min(cols, g.Cols-col)}) {
				return
			}
		}
	}
}

// Operations is the work of Eval, and at least one for each element.
func (g *Grid) Operations(f *Formula) int {
	var (
		steps [byRow | byCol + 1]int
		stack = make([]axes, 0, f.depth)
	)
	for _, s := range f.steps {
		switch top := len(stack) - 1; s.op {
		case constant:
			stack = append(stack, 0)
		case variable:
			stack = append(stack, 1<<s.value)
		case choose:
			stack = append(stack[:top-2], byRow|byCol)
		default:
			stack = append(stack[:top-1], s.axesOf(stack[top-1], stack[top]))
		}
		steps[stack[len(stack)-1]]++
	}
	operations := 0
	for p := range g.patches {
		for a, count := range steps {
			rows, cols := p.shape(axes(a))
			operations += count * rows * cols
		}
	}
	return max(operations, g.Rows*g.Cols)
}

// Eval fills out with the formula's values, row after row.
func (g *Grid) Eval(f *Formula, out []int64) error {
	for len(g.stack) < f.depth {
		g.stack = append(g.stack, operand{})
	}
	for p := range g.patches {
		if err := g.evalPatch(f, p); err != nil {
			return err
		}
		g.widen(&g.stack[0], byRow|byCol, p)
		for row := range p.rows {
			copy(out[(p.firstRow+row)*g.Cols+p.firstCol:], g.stack[0].values[row*p.cols:][:p.cols])
		}
	}
	return nil
}

func (g *Grid) evalPatch(f *Formula, p patch) error {
	top := -1
	everywhere := func(slot int) []int64 {
		g.widen(&g.stack[slot], byRow|byCol, p)
		return g.stack[slot].values
	}
	for _, s := range f.steps {
		switch s.op {
		case constant:
			top++
			g.stack[top].setSequence(0, s.value, 1)
		case variable:
			top++
			g.stack[top].setSequence(1<<s.value, int64([]int{p.firstRow, p.firstCol}[s.value]), []int{p.rows, p.cols}[s.value])
		case choose:
			top -= 2
			pick(everywhere(top), everywhere(top+1), everywhere(top+2))
		default:
			top--
			x, y := &g.stack[top], &g.stack[top+1]
			g.widen(x, s.axesOf(x.axes, y.axes), p)
			g.widen(y, x.axes, p)
			if i, reason := s.apply(x.values, y.values, func(slot, item int) int64 { return everywhere(slot)[item] }); reason != "" {
				_, cols := p.shape(x.axes)
				return diag.Invalidf("bad_formula", "column %d: %s for row %d, col %d", s.column, reason, p.firstRow+i/cols, p.firstCol+i%cols)
			}
		}
	}
	return nil
}

// setSequence makes the operand n consecutive integers.
func (o *operand) setSequence(a axes, first int64, n int) {
	o.axes, o.values = a, slices.Grow(o.values[:0], n)[:n]
	for i := range o.values {
		o.values[i] = first + int64(i)
	}
}

// widen repeats an operand's values along the axes that it lacks.
func (g *Grid) widen(o *operand, to axes, p patch) {
	if o.axes == to {
		return
	}
	rows, cols := p.shape(to)
	wide := slices.Grow(g.spare[:0], rows*cols)[:rows*cols]
	for row := range rows {
		line := wide[row*cols:][:cols]
		if o.axes == byCol {
			copy(line, o.values)
			continue
		}
		value := o.values[min(row, len(o.values)-1)]
		for i := range line {
			line[i] = value
		}
	}
	o.axes, o.values, g.spare = to, wide, o.values
}
