// Package tracefile reads rocprofv3's thread traces: code.json, and stats_*.csv.
//
// Each lists a kernel's instructions, with the time that the traced waves spent on them. The
// package turns that into a disassembly for package asmfile, and a measurement for each of its lines.
package tracefile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// Trace is a listing with its measurements.
type Trace struct {
	// Listing is in llvm-objdump's format. Its line numbers are those of the CSV file, or count code.json's rows from 1.
	Listing string
	lines   []Measurement
}

// Measurement is the sum over all the traced executions of an instruction.
type Measurement struct {
	Hits   int64
	Cycles int64 // from the end of the instruction before to its own
}

// At returns the measurement of a line of the listing.
func (t *Trace) At(line int) Measurement {
	if line < 1 || line > len(t.lines) {
		return Measurement{}
	}
	return t.lines[line-1]
}

var (
	jsonStart = regexp.MustCompile(`^\s*\{\s*("(header|version)"\s*:\s*("[^"]*"|\[[^\]]*\])\s*,\s*)*"code"\s*:`)
	csvStart  = regexp.MustCompile(`^(?i)\s*"?codeobj"?\s*,`)
)

// LongestStart is how many bytes Is looks at.
const LongestStart = 1024

// Is reports whether a file starts as a trace does.
func Is(text string) bool {
	start := text[:min(len(text), LongestStart)]
	return jsonStart.MatchString(start) || csvStart.MatchString(start)
}

// Read reads a file for which Is holds.
func Read(text string) (*Trace, error) {
	var b builder
	read := b.readCSV
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		read = b.readJSON
	}
	if err := read(text); err != nil {
		return nil, err
	}
	if !b.hasHits {
		return nil, diag.Invalidf("bad_trace", "no instruction of the trace ever ran; trace a compute unit that the kernel's waves reach")
	}
	return &Trace{Listing: b.listing.String(), lines: b.lines}, nil
}

// row is an instruction, or the name of the kernel that follows.
type row struct {
	text                         string
	address, hits, latency, idle int64
}

type builder struct {
	listing strings.Builder
	lines   []Measurement
	hasHits bool
}

const maxFigure = 1 << 48

var (
	// A name may be a C++ signature. Only what cannot end a symbol's heading or start a comment is kept.
	unsafeInName = regexp.MustCompile(`[^\w.$]+`)
	instruction  = regexp.MustCompile(`^[A-Za-z]\w*([ \t][^\r\n]*)?$`)
)

// add puts a row on the given line, which must come after the last one's.
func (b *builder) add(line int, r row) error {
	if line > 2*ir.MaxInstructions {
		return diag.OnLine(diag.TooLargef("a trace may have %d instructions; trace one kernel", ir.MaxInstructions), line)
	}
	if min(r.address, r.hits, r.latency, r.idle) < 0 || max(r.address, r.hits, r.latency, r.idle) >= maxFigure {
		return badRow(line, "its figures must be from 0 to %d", maxFigure-1)
	}
	for len(b.lines) < line-1 {
		b.lines = append(b.lines, Measurement{})
		b.listing.WriteByte('\n')
	}
	b.lines, b.hasHits = append(b.lines, Measurement{Hits: r.hits, Cycles: r.latency + r.idle}), b.hasHits || r.hits > 0

	text := strings.TrimSpace(r.text)
	if name, isName := strings.CutPrefix(text, ";"); isName {
		if name = strings.Trim(unsafeInName.ReplaceAllString(name, "_"), "_"); name != "" {
			b.listing.WriteString("<" + name + ">:")
		}
		b.listing.WriteByte('\n')
		return nil
	}
	for _, comment := range []string{";", "//", "/*"} {
		text, _, _ = strings.Cut(text, comment)
	}
	if !instruction.MatchString(text) {
		return badRow(line, "%s is not an instruction", diag.Quote(r.text))
	}
	// A branch's only operand is its distance in dwords, which a disassembly has in the low half of its encoding.
	var distance int64
	if fields := strings.Fields(text); len(fields) == 2 {
		distance, _ = strconv.ParseInt(fields[1], 0, 32) // Any other operand leaves it 0, and nothing reads it.
	}
	fmt.Fprintf(&b.listing, "\t%s // %012X: %08X\n", text, r.address, uint16(distance))
	return nil
}

func badRow(line int, format string, args ...any) error {
	return diag.OnLine(diag.Invalidf("bad_trace", "this row of the trace cannot be read: "+format, args...), line)
}
