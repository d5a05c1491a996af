package objfile

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// descriptorSuffix makes the symbol of a kernel's descriptor from that of its code.
const descriptorSuffix = ".kd"

// codeObject is an ELF file of code for one GPU.
type codeObject struct {
	*elfFile
	symbols     []symbol
	relocations map[int][]relocation // by section
	code        map[int][]byte       // of each executable section
	descriptors map[string]*symbol   // by kernel
}

// function is a kernel or another function, which has yet to be disassembled.
type function struct {
	kernel  *ir.Kernel // with all but its code
	code    []byte
	place   place
	address int64 // as llvm-objdump shows it
}

// codeObject visits the wanted functions of a code object. The bundle that it is in, if any, has given its target id.
func (s *splitter) codeObject(f *elfFile, bundledAs string) error {
	s.sawCode = true
	id := f.targetID()
	if name, _, _ := strings.Cut(bundledAs, ":"); bundledAs != "" && strings.Split(id, ":")[0] != name {
		return diag.Malformedf("the bundle is damaged: its entry for %s has code for %s", diag.Quote(bundledAs), id)
	}
	id = cmp.Or(bundledAs, id)
	if !s.selection.TakesTarget(id) {
		return nil
	}
	if f.isVersion(codeObjectV2) {
		return diag.Invalidf("old_code_object", "the code object has version 2, and only 3 and later are read; compile it again, or give its disassembly")
	}
	gpu, _ := target.Parse(id) // The selection takes only those that parse.
	gpu.XNACK = gpu.XNACK || s.options.GPU != nil && s.options.GPU.XNACK
	o, err := readCodeObject(f)
	if err != nil {
		return err
	}
	functions := o.findFunctions()
	if err := o.describe(functions, gpu, id, &s.options); err != nil {
		return err
	}
	first := &Batch{}
	functions, first.uncalled = o.choose(functions, s.selection)
	if functions == nil {
		return nil
	}
	lines, err := o.readLines(s.ctx)
	if err != nil {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		first.warnings = []asmfile.Warning{{Warning: diag.Warningf("bad_debug_info", "source lines are left out, since the DWARF cannot be read: %s", diag.Quote(err.Error()))}}
	}
	return s.visitBatches(first, functions, lines)
}

func readCodeObject(f *elfFile) (o *codeObject, err error) {
	o = &codeObject{elfFile: f, code: map[int][]byte{}, descriptors: map[string]*symbol{}}
	var table int
	if o.symbols, table, err = f.readSymbols(); err != nil {
		return nil, err
	}
	if o.relocations, err = f.readRelocations(o.symbols, table); err != nil {
		return nil, err
	}
	for i := range f.sections {
		if i == 0 || !f.sections[i].has(elf.SHF_EXECINSTR) {
			continue
		}
		if o.code[i], err = f.read(&f.sections[i]); err != nil {
			return nil, err
		}
		relocateCode(o.code[i], f.start(i), i, o.relocations[i])
	}
	for i := range o.symbols {
		if kernel, found := strings.CutSuffix(o.symbols[i].name, descriptorSuffix); found && o.symbols[i].section != 0 {
			o.descriptors[kernel] = &o.symbols[i]
		}
	}
	return o, nil
}

// findFunctions divides the code at the symbols of its functions.
func (o *codeObject) findFunctions() (functions []function) {
	bySection := map[int][]*symbol{}
	for i := range o.symbols {
		s := &o.symbols[i]
		inCode := s.place-o.start(s.section) < uint64(len(o.code[s.section]))
		if inCode && s.place%asmfile.WordBytes == 0 && (s.kind == elf.STT_FUNC || s.kind == elf.STT_NOTYPE) {
			bySection[s.section] = append(bySection[s.section], s)
		}
	}
	for _, section := range slices.Sorted(maps.Keys(o.code)) {
		starts := o.functionStarts(bySection[section], o.start(section))
		for i, s := range starts {
			code := o.code[section][s.place-o.start(section):]
			if i+1 < len(starts) {
				code = code[:starts[i+1].place-s.place]
			}
			if 0 < s.size && s.size < uint64(len(code)) {
				code = code[:s.size]
			}
			address := int64(s.place - o.start(section) + o.sections[section].Addr)
			if code = withoutPadding(code); len(code) > 0 {
				functions = append(functions, function{kernel: &ir.Kernel{Name: s.name}, code: code, place: s.place, address: address})
			}
		}
	}
	return functions
}

// functionStarts picks, from the symbols of a section, one for each function, in order. As in assembly,
// a function is what is declared as one or has a descriptor, and code before the first is a fragment.
func (o *codeObject) functionStarts(symbols []*symbol, sectionStart place) []*symbol {
	rank := func(s *symbol) int { // of two names for one place, the kernel's comes first
		if o.descriptors[s.name] != nil {
			return 0
		}
		return 1
	}
	symbols = slices.DeleteFunc(symbols, func(s *symbol) bool { return s.kind != elf.STT_FUNC && o.descriptors[s.name] == nil })
	symbols = append(symbols, &symbol{place: sectionStart})
	slices.SortStableFunc(symbols, func(a, b *symbol) int { return cmp.Or(cmp.Compare(a.place, b.place), rank(a)-rank(b)) })
	return slices.CompactFunc(symbols, func(a, b *symbol) bool { return a.place == b.place })
}

// withoutPadding drops the s_nop, s_code_end and zeros that follow a function.
func withoutPadding(code []byte) []byte {
	code = code[:len(code)/asmfile.WordBytes*asmfile.WordBytes]
	for end := len(code); end > 0; end -= asmfile.WordBytes {
		if word := binary.LittleEndian.Uint32(code[end-asmfile.WordBytes:]); word != 0 && !asmfile.IsPaddingWord(int64(word)) {
			// A zero may also be the second word of the last instruction, but not of one that ends the code.
			if end < len(code) && !isProgramControl(word) {
				end += asmfile.WordBytes
			}
			return code[:end]
		}
	}
	return nil
}

// isProgramControl reports whether a word has one of the scalar encodings of s_endpgm, s_branch and s_setpc.
func isProgramControl(word uint32) bool {
	const sop1, sopp = 0x17d, 0x17f
	return word>>23 == sop1 || word>>23 == sopp
}

// describe gives each function its descriptor, its metadata and its GPU.
func (o *codeObject) describe(functions []function, gpu target.Target, targetID string, options *asmfile.Options) error {
	metadata, err := o.readMetadata()
	if err != nil {
		return err
	}
	kernelsWaveSize, raw := 0, make([]byte, descriptorBytes)
	for _, f := range functions {
		k := f.kernel
		k.TargetID, k.Metadata = targetID, metadata[k.Name]
		if s := o.descriptors[k.Name]; s != nil {
			if _, err := o.open(&o.sections[s.section]).ReadAt(raw, int64(s.place-o.start(s.section))); err != nil {
				return cutOff(err, "the descriptor of "+diag.Quote(k.Name))
			}
			k.Descriptor = readDescriptor(raw, gpu.ID, &k.Metadata)
			kernelsWaveSize = max(kernelsWaveSize, k.Descriptor.WaveSize())
		}
	}
	for _, f := range functions {
		if f.kernel.GPU, err = options.GPUFor(f.kernel, gpu, kernelsWaveSize); err != nil {
			return err
		}
	}
	return nil
}

// choose keeps the functions that are asked for, or else the kernels and then the functions that any code refers to.
func (o *codeObject) choose(all []function, selection *asmfile.Selection) (chosen []function, uncalled []string) {
	var others []function
	var places []place
	for _, f := range all {
		switch {
		case !selection.TakesKernel(f.kernel.Name):
		case f.kernel.Descriptor == nil && f.kernel.Name != "" && !selection.NamesKernels():
			others, places = append(others, f), append(places, f.place)
		default:
			chosen = append(chosen, f)
		}
	}
	if chosen == nil || others == nil {
		return append(chosen, others...), nil
	}
	referenced := o.referencedPlaces(places)
	for _, f := range others {
		if referenced[f.place] {
			chosen = append(chosen, f)
		} else {
			uncalled = append(uncalled, f.kernel.Name)
		}
	}
	return chosen, uncalled
}
