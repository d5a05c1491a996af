package asmfile

import (
	"cmp"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// symbols remember every value that a name has had, so that a line can be decoded after the file has been read.
type symbols struct {
	history map[string][]definition
	version int  // that lookups see
	frozen  bool // a statement has this version
	depth   int
	count   int // of the names that the file has set, which leaves out the predefined ones
	limits  textLimits
	err     error
}

type definition struct {
	version  int
	value    int64
	deferred string // an expression of names that had no value yet
}

// freeze returns the version for a statement.
func (s *symbols) freeze() int {
	s.frozen = true
	return s.version
}

func (s *symbols) set(name, expression string) error {
	if name == "" || strings.TrimSpace(expression) == "" {
		return syntaxErrorf("a symbol needs a name and a value, as in .set stride, 64")
	}
	// What cannot be evaluated here, such as a float, matters only if a line needs its value.
	value, unresolved, err := asm.Evaluate(expression, s.lookup)
	if unresolved == "" && err == nil {
		expression = ""
	}
	if s.history[name] == nil {
		s.count++
	}
	if s.count > MaxSymbols+s.limits.extraLines {
		return tooMany("symbols")
	}
	s.define(name, definition{value: value, deferred: expression})
	return s.err
}

func (s *symbols) define(name string, d definition) {
	if s.frozen {
		s.version, s.frozen = s.version+1, false
	}
	history := s.history[name]
	if last := len(history) - 1; last >= 0 && history[last].version == s.version {
		history = history[:last]
	}
	d.version = s.version
	s.history[name] = append(history, d)
}

const predefinedPrefix = ".amdgcn.gfx_generation_"

// describe sets the symbols by which code tells targets apart: gfx90a is 9, 0 and 10.
func (s *symbols) describe(gpu target.ID) {
	for i, part := range []string{"number", "minor", "stepping"} {
		s.define(predefinedPrefix+part, definition{value: int64(gpu.Version()[i])})
	}
}

// lookup gives a name's value at the current version or, if it is only set later, its first.
func (s *symbols) lookup(name string) (int64, bool) {
	history := s.history[name]
	if history == nil {
		return 0, false
	}
	later, _ := slices.BinarySearchFunc(history, s.version+1, func(d definition, version int) int { return d.version - version })
	d := history[max(later-1, 0)]
	if d.deferred == "" {
		return d.value, true
	}
	if s.depth == asm.MaxNesting {
		s.err = cmp.Or(s.err, diag.Invalidf("bad_syntax", "%s is defined by itself, or through more than %d others", diag.Quote(name), asm.MaxNesting))
	}
	s.limits.spend(1, len(d.deferred))
	if s.err != nil || s.limits.err() != nil {
		s.err = cmp.Or(s.err, s.limits.err())
		return 0, false
	}
	s.depth++
	value, unresolved, err := asm.Evaluate(d.deferred, s.lookup)
	s.depth--
	return value, unresolved == "" && err == nil
}

// constant evaluates an expression that must have a value now.
func (s *symbols) constant(expression string) (int64, error) {
	value, unresolved, err := asm.Evaluate(expression, s.lookup)
	if err == nil && unresolved != "" {
		err = syntaxErrorf("%s has no value", diag.Quote(unresolved))
	}
	return value, cmp.Or(s.err, err)
}
