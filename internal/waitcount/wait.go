package waitcount

import (
	"iter"
	"math/bits"
	"strings"
	"unicode"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// CounterSet has a bit for each counter.
type CounterSet uint16

// Has reports whether the counter is in the set.
func (s CounterSet) Has(counter asm.Counter) bool { return s&(1<<counter) != 0 }

// All yields the counters of the set.
func (s CounterSet) All() iter.Seq[asm.Counter] {
	return func(yield func(asm.Counter) bool) {
		for rest := s; rest != 0 && yield(asm.Counter(bits.TrailingZeros16(uint16(rest)))); {
			rest &= rest - 1
		}
	}
}

// Wait is a wait as a caller asks for it.
type Wait struct {
	Counts   Counts
	Drain    CounterSet // to wait for 0 on, but only where something is pending
	Comments []string
}

// Add makes the wait do another's work too.
func (w *Wait) Add(other Wait) {
	w.Counts, w.Drain, w.Comments = w.Counts.Combine(other.Counts), w.Drain|other.Drain, append(w.Comments, other.Comments...)
}

// Unconditional is the wait to print where it is not known what is pending.
func (w Wait) Unconditional() Counts {
	for counter := range asm.Counters {
		if w.Drain.Has(counter) {
			w.Counts.Tighten(counter, 0)
		}
	}
	return w.Counts
}

// Parse reads wait instructions, one a line.
func Parse(gpu target.Target, text string) (Wait, error) {
	var (
		wait    Wait
		decoder = asm.NewDecoder(gpu, nil)
		found   bool
		open    bool
		code    string
	)
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), EndsLine) {
		if code, open = asm.StripComments(line, open); code == "" {
			continue
		}
		in, err := decoder.Decode(code)
		if err != nil {
			return Wait{}, err
		}
		if !in.Has(isa.Wait) {
			return Wait{}, notAWait(gpu.ID, code)
		}
		wait.Counts, found = wait.Counts.Combine(Counts(in.Wait)), true
	}
	if open {
		return Wait{}, diag.Invalidf("bad_syntax", "a /* comment is not closed in %s", diag.Quote(text))
	}
	if !found {
		return Wait{}, notAWait(gpu.ID, text)
	}
	return wait, nil
}

func notAWait(gpu target.ID, text string) error {
	return diag.Invalidf("bad_wait", `%s is not a wait on %s; use "zero", "max", an object of counts, or an instruction such as %q`,
		diag.Quote(text), gpu, Zero(gpu).Lines(gpu)[0])
}

// Annotate joins lines of code and comments: the first comment on the first line, and the rest on lines of their own.
// Whatever could end a line in a comment starts a new comment, so that none becomes code.
func Annotate(lines, comments []string) string {
	var rest strings.Builder
	first := ""
	for _, comment := range comments {
		for part := range strings.FieldsFuncSeq(comment, EndsLine) {
			if first == "" && len(lines) > 0 {
				first = " // " + part
			} else {
				rest.WriteString("// " + part + "\n")
			}
		}
	}
	text := ""
	for _, line := range lines {
		text, first = text+line+first+"\n", ""
	}
	return text + rest.String()
}

// EndsLine reports whether an assembler or an editor might end a line at the character.
func EndsLine(r rune) bool {
	return unicode.IsControl(r) && r != '\t' || r == '\u2028' || r == '\u2029'
}
