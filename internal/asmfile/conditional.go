package asmfile

import (
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
)

// condition is an open .if.
type condition struct {
	line    int
	holds   bool // for the branch being read
	settled bool // no later branch can hold
	inElse  bool
}

func (x *expansion) skipping() bool {
	return len(x.conditions) > 0 && !x.conditions[len(x.conditions)-1].holds
}

// conditional runs a directive if it is one of the .if family.
func (x *expansion) conditional(name, rest string, number int) (isConditional bool, err error) {
	if strings.HasPrefix(name, ".if") {
		if len(x.conditions) == asm.MaxNesting {
			return true, diag.TooLargef("conditionals may nest %d deep", asm.MaxNesting)
		}
		c := condition{line: number, settled: true}
		if !x.skipping() {
			c.holds, err = x.test(name, rest)
			c.settled = c.holds
		}
		x.conditions = append(x.conditions, c)
		return true, err
	}
	if name != ".elseif" && name != ".else" && name != ".endif" {
		return false, nil
	}
	last := len(x.conditions) - 1
	if last < 0 || x.conditions[last].inElse && name != ".endif" {
		return true, syntaxErrorf("%s has no .if to go with", name)
	}
	c := &x.conditions[last]
	c.holds = !c.settled
	switch {
	case name == ".endif":
		x.conditions = x.conditions[:last]
	case name == ".else":
		c.inElse = true
	case c.holds:
		c.holds, err = x.test(".if", rest)
		c.settled = c.holds
	}
	return true, err
}

// signTests say whether each test holds for a negative value, for zero and for a positive one.
var signTests = map[string][3]bool{
	".if": {true, false, true}, ".ifne": {true, false, true}, ".ifeq": {false, true, false},
	".iflt": {true, false, false}, ".ifle": {true, true, false}, ".ifgt": {false, false, true}, ".ifge": {false, true, true},
}

func (x *expansion) test(name, rest string) (bool, error) {
	if holds, found := signTests[name]; found {
		value, err := x.symbols.constant(rest)
		return holds[1+min(max(value, -1), 1)], err
	}
	switch name {
	case ".ifdef", ".ifndef", ".ifnotdef":
		return x.isDefined(rest) == (name == ".ifdef"), nil
	case ".ifb", ".ifnb":
		return (rest == "") == (name == ".ifb"), nil
	case ".ifc", ".ifnc", ".ifeqs", ".ifnes":
		first, second, _ := strings.Cut(rest, ",")
		return (strings.TrimSpace(first) == strings.TrimSpace(second)) == (name == ".ifc" || name == ".ifeqs"), nil
	}
	return false, syntaxErrorf("%s is not a conditional that the assembler has", diag.Quote(name))
}

func (x *expansion) isDefined(name string) bool {
	for _, s := range x.statements[x.labelsIndexed:] {
		if s.kind == label {
			x.labels[s.text] = true
		}
	}
	x.labelsIndexed = len(x.statements)
	return x.labels[name] || x.symbols.history[name] != nil
}

// meaningOf says what a name is, once the whole file has been expanded. Labels outside the code are not kept, and count as undefined.
func (x *expansion) meaningOf(name string) asm.Meaning {
	switch {
	case !x.isDefined(name):
		return asm.Undefined
	case x.labels[name]:
		return asm.Address
	}
	return asm.Constant
}
