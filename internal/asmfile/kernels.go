package asmfile

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// declaredFunctions divides the statements at the labels that directives have called functions.
func (x *expansion) declaredFunctions() (parts [][]statement) {
	start, hasCode := 0, false
	for i, s := range x.statements {
		switch {
		case s.kind == operation || s.kind == words:
			hasCode = true
		case !x.functions[s.text]:
		case hasCode:
			parts, start, hasCode = append(parts, x.statements[start:i]), i, false
		case i == 0 || x.descriptors[x.statements[start].text] == nil: // of two names for one place, the kernel's
			start = i
		}
	}
	if hasCode {
		parts = append(parts, x.statements[start:])
	}
	return parts
}

// entry is a decoded statement.
type entry struct {
	*asm.Instruction
	from *statement
}

// decode reads a declared function. In disassembly, which declares none, it may find several.
func (x *expansion) decode(gpu target.Target, statements []statement) ([]*ir.Kernel, error) {
	declared, err := x.declaration(gpu, &statements[0])
	if err != nil {
		return nil, diag.OnLine(err, statements[0].line)
	}
	entries, err := x.decodeStatements(declared.GPU, statements)
	if err != nil {
		return nil, err
	}
	var kernels []*ir.Kernel
	for _, part := range splitAtHeadings(resolveBranches(entries)) {
		k := declared
		if part[0].from.kind == heading {
			k.Name = part[0].Label
		}
		fill(&k, part)
		// A disassembly has symbols that mark only the padding between kernels.
		isCode := func(in *asm.Instruction) bool {
			return in.Kind == asm.Operation && (part[0].from.kind != heading || !isFiller(in))
		}
		if slices.ContainsFunc(k.Code, isCode) {
			kernels = append(kernels, &k)
		}
		declared = ir.Kernel{GPU: declared.GPU, TargetID: declared.TargetID}
	}
	return kernels, nil
}

// declaration returns what the directives say of the code that starts with a statement.
func (x *expansion) declaration(gpu target.Target, first *statement) (k ir.Kernel, err error) {
	if first.kind != operation && x.functions[first.text] {
		k.Name, k.Metadata = first.text, x.metadata[first.text]
		if d := x.descriptors[k.Name]; d != nil {
			k.Descriptor, k.DescriptorExpressions = d.values, d.expressions
			k.FieldLines = maps.Clone(d.lines)
			maps.Copy(k.FieldLines, x.metadataLines[k.Name])
		}
	}
	k.TargetID = x.targetID
	k.GPU, err = x.options.GPUFor(&k, gpu, x.functionWaveSize)
	return k, err
}

func (x *expansion) decodeStatements(gpu target.Target, statements []statement) ([]entry, error) {
	// The printed kernel has no .set of the file's, so each value is set again before the first instruction that uses it.
	var current *statement
	values := map[string]int64{}
	lookup := func(name string) (int64, bool) {
		value, found := x.symbols.lookup(name)
		if last, seen := values[name]; found && (!seen || last != value) && !strings.HasPrefix(name, predefinedPrefix) {
			values[name] = value
			current.directives = append(current.directives, ".set "+name+", "+strconv.FormatInt(value, 10))
		}
		return value, found
	}
	decoder := asm.NewDecoder(gpu, lookup)
	decoder.InOrder = true
	entries := make([]entry, len(statements))
	for i := range statements {
		current = &statements[i]
		x.symbols.version = current.version
		var in *asm.Instruction
		switch current.kind {
		case operation:
			var err error
			in, err = decoder.Decode(current.text)
			if err := cmp.Or(x.symbols.err, err); err != nil {
				return nil, diag.OnLine(err, current.line)
			}
			if in.HasNames() {
				_, slip := in.CheckNames(x.meaningOf)
				in.Reject(slip)
			}
		case words:
			in = current.asWords(gpu)
		default:
			in = asm.NewLabel(current.text)
		}
		in.Line = current.line
		entries[i] = entry{Instruction: in, from: current}
	}
	return entries, nil
}

// ends reports whether control never falls through an instruction.
func ends(in *asm.Instruction) bool {
	return in.Has(isa.EndProgram|isa.Jump|isa.Branch) && !in.Has(isa.Conditional)
}

func isEndOfCode(in *asm.Instruction) bool {
	return in.Op() == isa.EndOfCode || in.Form.Guesses.Has(isa.MayBePadding)
}

// isFiller reports whether an instruction is one that assemblers pad code with.
func isFiller(in *asm.Instruction) bool { return in.Has(isa.Nop) || isEndOfCode(in) }

// splitAtHeadings starts a kernel at each of llvm-objdump's symbols that nothing falls into or branches across.
func splitAtHeadings(entries []entry) (parts [][]entry) {
	places := map[string]int{}
	for i, e := range entries {
		if e.Kind == asm.Label {
			places[e.Label] = i
		}
	}
	opened := make([]int, len(entries)+1) // how many more branches span each entry than the one before
	for i, e := range entries {
		if to, found := places[e.Label]; found && e.Has(isa.Branch|isa.Jump) {
			opened[min(i, to)+1]++
			opened[max(i, to)+1]--
		}
	}
	start, spanning, ended := 0, 0, false
	for i, e := range entries {
		spanning += opened[i]
		switch {
		case e.from.kind == heading && ended && spanning == 0:
			parts, start = append(parts, entries[start:i]), i
			ended = i+1 < len(entries) && isFiller(entries[i+1].Instruction) // The symbol may mark only padding.
		case e.Kind == asm.Operation && !isFiller(e.Instruction) && !e.IsWords():
			ended = ends(e.Instruction)
		}
	}
	return append(parts, entries[start:])
}

// fill gives a kernel its code. The labels that nothing names become marks, and the padding that nothing reaches is dropped.
func fill(k *ir.Kernel, entries []entry) {
	named := map[string]bool{}
	for _, e := range entries {
		if e.Has(isa.Branch | isa.Jump) {
			named[e.Label] = true
		}
	}
	k.Code, k.Positions = make([]*asm.Instruction, 0, len(entries)), make([]ir.Position, 0, len(entries))
	var (
		ended          bool // control cannot fall through to here
		endedInWords   bool // what ended it was itself given as data, so the data after it is code too
		mayGoAnywhere  bool // some branch may go where no label is
		stops, returns bool
	)
	for _, e := range entries {
		for _, directive := range e.from.directives {
			k.Marks = append(k.Marks, ir.Mark{Before: len(k.Code), Directive: directive})
		}
		origin := e.from.position.Origin
		isData := e.IsWords() || origin == ir.FromWords && !endedInWords
		isPadding := isData || isEndOfCode(e.Instruction) || e.Has(isa.Nop) && (origin == ir.FromBinary || origin == ir.FromWords)
		isPreloadGuard := len(k.Code) == 0 && k.Descriptor["user_sgpr_kernarg_preload_length"] > 0 && len(entries) > 2 &&
			(e.Op() == isa.Trap || e.Has(isa.EndProgram)) // a wave that has its arguments starts after this
		switch {
		case e.Kind == asm.Label && !named[e.Label] && !named[e.Label+"b"] && !named[e.Label+"f"]:
			k.Marks = append(k.Marks, ir.Mark{Before: len(k.Code), Label: e.Label})
		case isPreloadGuard:
			k.Marks = append(k.Marks, ir.Mark{Before: len(k.Code), Directive: e.Text})
		case isPadding && ended && !mayGoAnywhere:
		default:
			k.Code, k.Positions = append(k.Code, e.Instruction), append(k.Positions, e.from.position)
			ended = ends(e.Instruction) || ended && e.Has(isa.Nop)
			endedInWords = origin == ir.FromWords
			mayGoAnywhere = mayGoAnywhere || e.IsWords() || e.Has(isa.Branch) && e.Label == ""
			stops = stops || e.Has(isa.EndProgram)
			returns = returns || e.Has(isa.Jump) && e.Label == ""
		}
	}
	k.Function = k.Name != "" && k.Descriptor == nil && returns && !stops
}
