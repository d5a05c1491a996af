package reorder

import (
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/rewrite"
)

// splices returns the best layout as changes to the file.
func (r *reorderer) splices() (splices []rewrite.Splice) {
	l := r.best
	if l == nil || l == r.asWritten {
		return nil
	}
	if !slices.ContainsFunc(r.Positions, func(p ir.Position) bool { return p.Source != nil }) {
		r.located.line = r.Code[0].Line // There is no need to look through the whole file.
	}
	hasDelays := slices.ContainsFunc(r.Code, func(in *asm.Instruction) bool { return in.Op() == isa.DelayALU })
	for i, g := range r.regions {
		if l.plans[i] != nil {
			first, last := r.Code[g.first].Line, r.Code[g.end-1].Line
			splices = append(splices, rewrite.Splice{First: first, Count: last + 1 - first, Lines: r.printRegion(i, hasDelays)})
		}
	}
	for i, index := range l.indexes {
		if index == planned {
			continue
		}
		line := r.Code[index].Line
		if before, after := r.paddingBefore(i, line), r.indented(line, l.fixes[i].After(r.GPU.ID)...); len(before)+len(after) > 0 {
			splices = append(splices, rewrite.Splice{First: line, Count: 1, Lines: slices.Concat(before, []string{r.File.Line(line)}, after)})
		}
	}
	return append(splices, r.newCounts()...)
}

// paddingBefore returns the wait and the fix of one of the best layout's ops, indented as a line of the file is.
func (r *reorderer) paddingBefore(i, like int) []string {
	l := r.best
	return r.indented(like, slices.Concat(l.waits[i].Final().Lines(r.GPU.ID), l.fixes[i].Before(r.GPU.ID, l.ops[i].Instruction))...)
}

func (r *reorderer) indented(like int, texts ...string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, rewrite.Indent(r.File.Line(like))+text)
	}
	return lines
}

// trimmings are the lines that belong to a node.
type trimmings struct {
	location string   // the .loc that is in force there
	comments []string // just above it
	closing  []string // the comment that ends inline assembly, just below it
	// labels are those just above it. They mark ranges of debug information, so they keep their own order, and stay where they are.
	labels []string
}

// trimmingsOf has an element for each node, and one for the region's end. It also returns the .loc in force at the start.
func (r *reorderer) trimmingsOf(g *region) (all []trimmings, location string) {
	first, last := r.Code[g.first].Line, r.Code[g.end-1].Line
	location = r.locationAbove(first)
	all = make([]trimmings, len(g.nodes)+1)
	all[0].location = location
	next, index := 0, g.first
	for number := first; number <= last; number++ {
		line, t := r.File.Line(number), &all[next]
		switch kind := kindOfLine(line); {
		case number == r.Code[index].Line:
			if !isPadding(r.Code[index]) {
				next++
				all[next].location = t.location
			}
			index++
		case kind == locationLine:
			t.location = line
		case kind == labelLine:
			t.labels = append(t.labels, line)
		case next > 0 && t.comments == nil && strings.Contains(line, "#ASMEND"):
			all[next-1].closing = append(all[next-1].closing, line)
		default:
			t.comments = append(t.comments, line)
		}
	}
	return all, location
}

// locationAbove returns the last .loc above a line, or "". It must be asked about lines in rising order.
func (r *reorderer) locationAbove(line int) string {
	for number := line - 1; number > r.located.line; number-- {
		if kindOfLine(r.File.Line(number)) == locationLine {
			r.located.directive = r.File.Line(number)
			break
		}
	}
	r.located.line = line - 1
	return r.located.directive
}

func (r *reorderer) printRegion(region int, hasDelays bool) (lines []string) {
	l, g := r.best, r.regions[region]
	p, start, clauses := l.plans[region], l.starts[region], l.clausesOf(region, g)
	trimmed, location := r.trimmingsOf(g)
	open := func(place int, t *trimmings, like int) {
		lines = append(lines, trimmed[place].labels...)
		if t.location != location && t.location != "" {
			lines, location = append(lines, t.location), t.location
		}
		lines = append(append(lines, r.paddingBefore(start+place, like)...), t.comments...)
	}
	var hints delays
	for place, id := range p.order {
		index, in := g.nodes[id].index, p.ops[id].Instruction
		open(place, &trimmed[id], in.Line)
		if hint := hints.before(in); hasDelays && hint != "" {
			lines = append(lines, r.indented(in.Line, hint)...)
		}
		if length := clauses[place]; length > 0 {
			lines = append(lines, r.indented(in.Line, asm.SpellClause(length))...)
		}
		line := r.File.Line(in.Line)
		if position := &r.Positions[index]; in != r.Code[index] {
			line = line[:position.Start] + in.Text + line[position.End:]
		}
		lines = append(append(lines, line), trimmed[id].closing...)
		lines = append(lines, r.indented(in.Line, l.fixes[start+place].After(r.GPU.ID)...)...)
	}
	open(len(p.order), &trimmed[len(p.order)], r.Code[g.end-1].Line)
	return lines
}
