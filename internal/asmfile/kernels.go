package asmfile

import (
	"cmp"
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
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
func (x *expansion) decode(gpu target.Target, statements []statement) ([]*Kernel, error) {
	var declared Kernel
	if first := statements[0]; first.kind != operation && x.functions[first.text] {
		declared = Kernel{Name: first.text, Descriptor: x.descriptors[first.text], Metadata: x.metadata[first.text]}
	}
	var err error
	if declared.GPU, err = x.withWaveSize(gpu, &declared); err != nil {
		return nil, diag.OnLine(err, statements[0].line)
	}
	decoder := asm.NewDecoder(declared.GPU, x.symbols.lookup)
	decoder.InOrder = true
	entries := make([]entry, len(statements))
	for i := range statements {
		s := &statements[i]
		var in *asm.Instruction
		switch x.symbols.version = s.version; s.kind {
		case operation:
			if in, err = decoder.Decode(s.text); err != nil || x.symbols.err != nil {
				return nil, diag.OnLine(cmp.Or(x.symbols.err, err), s.line)
			}
		case words:
			in = &asm.Instruction{Opcode: wordsOpcode, Text: s.text, Kind: asm.Operation, Is: asm.Unknown}
		default:
			in = asm.NewLabel(s.text)
		}
		in.Line, entries[i] = s.line, entry{in, s}
	}

	var kernels []*Kernel
	for _, part := range splitAtHeadings(resolveBranches(entries)) {
		k := declared
		if part[0].from.kind == heading {
			k.Name = part[0].Label
		}
		if k.fill(part); len(k.Code) > 0 {
			kernels = append(kernels, &k)
		}
		declared = Kernel{GPU: declared.GPU}
	}
	return kernels, nil
}

func (x *expansion) withWaveSize(gpu target.Target, k *Kernel) (target.Target, error) {
	if x.options.WaveSize != 0 {
		gpu, err := gpu.WithWaveSize(x.options.WaveSize)
		return gpu, diag.At(err, "wave_size")
	}
	stated := k.waveSize
	if narrow, given := k.Descriptor["wavefront_size32"]; given {
		stated = 64 >> (narrow & 1)
	}
	return gpu.WithWaveSize(cmp.Or(stated, gpu.WaveSize))
}

func ends(in *asm.Instruction) bool {
	return in.Has(asm.EndProgram|asm.Jump|asm.Branch) && !in.Has(asm.Conditional)
}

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
		if to, found := places[e.Label]; found && e.Has(asm.Branch|asm.Jump) {
			opened[min(i, to)+1]++
			opened[max(i, to)+1]--
		}
	}
	start, spanning, ended := 0, 0, false
	for i, e := range entries {
		switch spanning += opened[i]; {
		case e.from.kind == heading && ended && spanning == 0:
			parts, start, ended = append(parts, entries[start:i]), i, false
		case e.Kind == asm.Operation && !e.Has(asm.Nop) && !IsWords(e.Instruction):
			ended = ends(e.Instruction)
		}
	}
	return append(parts, entries[start:])
}

// fill gives the kernel its code, without the labels that nothing names and the padding that nothing reaches.
func (k *Kernel) fill(entries []entry) {
	named := map[string]bool{}
	for _, e := range entries {
		if e.Has(asm.Branch | asm.Jump) {
			named[e.Label] = true
		}
	}
	k.Code, k.Sources = make([]*asm.Instruction, 0, len(entries)), make([]*Source, 0, len(entries))
	var ended, opaque, stops, returns bool // opaque: some branch may go where no label is
	for _, e := range entries {
		isPadding := e.Name == "s_code_end" || IsWords(e.Instruction)
		isPreloadGuard := len(k.Code) == 0 && k.Descriptor["user_sgpr_kernarg_preload_length"] > 0 && len(entries) > 2 &&
			(e.Name == "s_trap" || e.Name == "s_endpgm") // a wave that has its arguments starts after this
		isUnnamed := e.Kind == asm.Label && !named[e.Label] && !named[e.Label+"b"] && !named[e.Label+"f"]
		if isUnnamed || isPreloadGuard || isPadding && ended && !opaque {
			continue
		}
		k.Code, k.Sources = append(k.Code, e.Instruction), append(k.Sources, e.from.source)
		ended, opaque = ends(e.Instruction) || ended && e.Has(asm.Nop), opaque || IsWords(e.Instruction) || e.Has(asm.Branch) && e.Label == ""
		stops, returns = stops || e.Has(asm.EndProgram), returns || e.Has(asm.Jump) && e.Label == ""
	}
	k.Function = k.Name != "" && k.Descriptor == nil && returns && !stops
	if !slices.ContainsFunc(k.Code, func(in *asm.Instruction) bool { return in.Kind == asm.Operation }) {
		k.Code = nil
	}
}
