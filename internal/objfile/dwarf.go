package objfile

import (
	"cmp"
	"context"
	"debug/dwarf"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sort"
	"strings"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/work"
)

// lineTable says where each instruction of a code object was compiled from. Nil is a table with no lines.
type lineTable struct {
	rows  []lineRow  // by place
	spans []callSpan // by place
}

// lineRow holds from its place to the next row's. Line 0 is code that belongs to no line.
type lineRow struct {
	place place
	file  *dwarf.LineFile
	line  int
}

// inlinedCall is a call whose code stands in its place.
type inlinedCall struct {
	file  *dwarf.LineFile
	line  int
	outer *inlinedCall // that the call itself was inlined through
}

// callSpan is some code of an inlined call. In a lineTable it lasts until the next span, and the call may be nil.
type callSpan struct {
	place, end place
	call       *inlinedCall
}

// dwarfSections are those that lines and calls are read from. Most of the bytes are in others, which locate variables.
var dwarfSections = []string{"abbrev", "info", "line", "ranges", "str", "addr", "line_str", "str_offsets", "rnglists"}

// lineReader gathers the rows and the inlined calls of every unit.
type lineReader struct {
	data   *dwarf.Data
	budget *work.Budget
	files  []*dwarf.LineFile // of the unit that is being read
	paths  map[string]bool   // the absolute ones that the line tables have
	lineTable
}

// open reads the sections. It leaves the data nil if the code object has no lines.
func (r *lineReader) open(ctx context.Context, o *codeObject) error {
	content := map[string][]byte{}
	for i := range o.sections {
		name, isDebug := strings.CutPrefix(o.sections[i].name, ".debug_")
		if !isDebug || !slices.Contains(dwarfSections, name) || content[name] != nil {
			continue
		}
		var err error
		if content[name], err = o.readUnpacked(ctx, &o.sections[i]); err != nil {
			return err
		}
		relocateData(content[name], o.relocations[i])
	}
	if len(content["info"]) == 0 || len(content["line"]) == 0 {
		return nil
	}
	for name := range strings.SplitSeq(string(content["line_str"]), "\x00") {
		if path.IsAbs(name) && r.budget.Spend(1) == nil {
			r.paths[path.Clean(name)] = true
		}
	}
	data, err := dwarf.New(content["abbrev"], nil, nil, content["info"], content["line"], nil, content["ranges"], content["str"])
	for name, bytes := range content {
		if err == nil {
			err = data.AddSection(".debug_"+name, bytes)
		}
	}
	r.data = data
	return err
}

func (o *codeObject) readLines(ctx context.Context) (table *lineTable, err error) {
	// debug/dwarf says that it is not hardened, and it does panic on some damaged tables.
	defer func() {
		if cause := recover(); cause != nil {
			table, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	const bytesPerRecord = 64
	limit := work.Limit{Steps: int(o.mostBytes / bytesPerRecord), UnitsPerStep: 100, Exceeded: diag.TooLargef("it has too many records")}
	r := &lineReader{budget: work.NewBudget(ctx, limit), paths: map[string]bool{}}
	if err := r.open(ctx, o); err != nil || r.data == nil {
		return nil, err
	}
	if err := r.readEntries(); err != nil {
		return nil, err
	}
	// Where one sequence of rows ends and another starts, the start must come later.
	slices.SortStableFunc(r.rows, func(a, b lineRow) int {
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(endsFirst(a), endsFirst(b)))
	})
	return &lineTable{rows: r.rows, spans: flatten(r.spans)}, nil
}

func endsFirst(row lineRow) int {
	if row.file == nil {
		return 0
	}
	return 1
}

func (r *lineReader) readEntries() error {
	enclosing := []*inlinedCall{nil} // for each level of the tree that is open, the innermost call
	for entries := r.data.Reader(); r.budget.Spend(1) == nil; {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			return err
		}
		call := enclosing[len(enclosing)-1]
		switch entry.Tag {
		case 0:
			enclosing = enclosing[:max(len(enclosing)-1, 1)]
		case dwarf.TagCompileUnit:
			err = r.readRows(entry)
		case dwarf.TagInlinedSubroutine:
			call, err = r.readCall(entry, call)
		}
		if err != nil {
			return err
		}
		if entry.Children {
			enclosing = append(enclosing, call)
		}
	}
	return r.budget.Err()
}

func (r *lineReader) readRows(unit *dwarf.Entry) error {
	r.files = nil
	rows, err := r.data.LineReader(unit)
	if rows == nil || err != nil {
		return err
	}
	var row dwarf.LineEntry
	for first := len(r.rows); r.budget.Spend(1) == nil; {
		if err := rows.Next(&row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if !row.EndSequence {
			r.rows = append(r.rows, lineRow{place: row.Address, file: row.File, line: row.Line})
			continue
		}
		r.rows = append(r.rows, lineRow{place: row.Address})
		if r.rows[first].place == 0 { // The linker leaves the rows of a function that it dropped at address 0.
			r.rows = r.rows[:first]
		}
		first = len(r.rows)
	}
	r.files = rows.Files()
	folder, _ := unit.Val(dwarf.AttrCompDir).(string)
	if !path.IsAbs(folder) {
		folder = ""
	}
	for _, file := range r.files {
		if file != nil {
			file.Name = asmfile.SourcePath(folder, r.withoutFalseFolder(file.Name))
		}
	}
	return r.budget.Spend(len(r.files))
}

// withoutFalseFolder undoes a fault of debug/dwarf, which in version 5 joins a file to its folder even if the file's path is absolute.
func (r *lineReader) withoutFalseFolder(name string) string {
	for i := 1; i < min(len(name), asmfile.LongestPath); i++ {
		if name[i] == '/' && r.paths[name[i:]] && (r.paths[name[:i]] || !path.IsAbs(name)) {
			return name[i:]
		}
	}
	return name
}

func (r *lineReader) readCall(entry *dwarf.Entry, outer *inlinedCall) (*inlinedCall, error) {
	file, _ := entry.Val(dwarf.AttrCallFile).(int64)
	line, _ := entry.Val(dwarf.AttrCallLine).(int64)
	call := &inlinedCall{line: int(line), outer: outer}
	if 0 <= file && file < int64(len(r.files)) {
		call.file = r.files[file]
	}
	ranges, err := r.data.Ranges(entry)
	if err := cmp.Or(err, r.budget.Spend(len(ranges))); err != nil {
		return nil, err
	}
	for _, bounds := range ranges {
		if 0 < bounds[0] && bounds[0] < bounds[1] {
			r.spans = append(r.spans, callSpan{place: bounds[0], end: bounds[1], call: call})
		}
	}
	return call, nil
}

// flatten turns nested spans, each of which is listed after those around it, into the innermost call at each place.
func flatten(nested []callSpan) (flat []callSpan) {
	slices.SortStableFunc(nested, func(a, b callSpan) int { return cmp.Compare(a.place, b.place) })
	open := []callSpan{{end: ^place(0)}}
	closeUntil := func(limit place) {
		for len(open) > 1 && open[len(open)-1].end <= limit {
			end := max(open[len(open)-1].end, flat[len(flat)-1].place)
			open = open[:len(open)-1]
			flat = append(flat, callSpan{place: end, call: open[len(open)-1].call})
		}
	}
	for _, span := range nested {
		closeUntil(span.place)
		open, flat = append(open, span), append(flat, span)
	}
	closeUntil(^place(0))
	return flat
}

// sourcesFrom returns a function that gives the source of the instruction at an offset from a place.
func (t *lineTable) sourcesFrom(start place) func(offset int) *ir.Source {
	if t == nil {
		return func(int) *ir.Source { return nil }
	}
	var source *ir.Source
	lastRow, callers := -1, map[*inlinedCall][]ir.Caller{}
	return func(offset int) *ir.Source {
		index := sort.Search(len(t.rows), func(i int) bool { return t.rows[i].place > start+place(offset) }) - 1
		if index == lastRow {
			return source
		}
		lastRow, source = index, nil
		if index < 0 || t.rows[index].line <= 0 || t.rows[index].file == nil {
			return nil
		}
		row := t.rows[index]
		source = &ir.Source{File: row.file.Name, Line: row.line}
		if span := sort.Search(len(t.spans), func(i int) bool { return t.spans[i].place > row.place }) - 1; span >= 0 {
			call := t.spans[span].call
			if callers[call] == nil {
				callers[call] = call.callers()
			}
			source.InlinedAt = callers[call]
		}
		return source
	}
}

func (c *inlinedCall) callers() (callers []ir.Caller) {
	for depth := 0; c != nil && depth < ir.MaxCallers; c, depth = c.outer, depth+1 {
		if c.file != nil && c.line > 0 {
			callers = append(callers, ir.Caller{File: c.file.Name, Line: c.line})
		}
	}
	return callers
}
