package ir

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// Print writes kernels of one target as a file for the assembler, with macros expanded and without comments.
// The data that the code refers to is not part of a kernel, and is left for the linker to find.
func Print(kernels ...*Kernel) string {
	if len(kernels) == 0 {
		return ""
	}
	p := printer{sourceFiles: map[string]int{}}
	gpu, features := kernels[0].GPU, ""
	if gpu.XNACK {
		features = ":xnack+"
	}
	p.linef("\t.amdgcn_target \"amdgcn-amd-amdhsa--%s%s\"", gpu.ID, features)
	for _, k := range kernels {
		p.code(k)
		p.descriptor(k)
	}
	p.metadata(kernels)
	return p.String()
}

type printer struct {
	strings.Builder
	sourceFiles map[string]int // the number of each .file so far
	source      Caller         // the place of the last .loc
}

func (p *printer) linef(format string, args ...any) {
	fmt.Fprintf(p, format, args...)
	p.WriteByte('\n')
}

func (p *printer) code(k *Kernel) {
	p.linef("\t.text")
	if k.Name != "" {
		p.linef("\t.globl %s\n\t.type %[1]s,@function", k.Name)
	}
	// A label that was made from an address is a number, which needs a prefix to be a name.
	madeUp := map[string]string{}
	for i, in := range k.Code {
		if k.Positions[i].Origin == FromAddress {
			madeUp[in.Label] = ".L" + in.Label
		}
	}
	marks := k.Marks
	printMarksBefore := func(index int) {
		for ; len(marks) > 0 && marks[0].Before <= index; marks = marks[1:] {
			if marks[0].Label != "" {
				p.linef("%s:", marks[0].Label)
			} else {
				p.linef("\t%s", marks[0].Directive)
			}
		}
	}
	for i, in := range k.Code {
		printMarksBefore(i)
		p.locate(k.Positions[i].Source)
		name, isMadeUp := madeUp[in.Label]
		switch {
		case in.Kind == asm.Label && isMadeUp:
			p.linef("%s:", name)
		case in.Kind == asm.Label:
			p.linef("%s:", in.Label)
		case in.Has(isa.Branch) && isMadeUp:
			p.linef("\t%s %s", in.Name, name)
		default:
			p.linef("\t%s", in.Text)
		}
	}
	printMarksBefore(len(k.Code))
}

// locate prints a .loc where the source line changes. Line 0 marks code that belongs to no line.
func (p *printer) locate(source *Source) {
	next := Caller{File: p.source.File}
	if source != nil {
		next = Caller{File: source.File, Line: source.Line}
	}
	if next == p.source {
		return
	}
	p.source = next
	if p.sourceFiles[next.File] == 0 {
		p.sourceFiles[next.File] = len(p.sourceFiles) + 1
		p.linef("\t.file %d %s", p.sourceFiles[next.File], quoteBytes(next.File))
	}
	p.linef("\t.loc %d %d", p.sourceFiles[next.File], next.Line)
}

// quoteBytes quotes text with octal escapes, the only kind that the assembler reads for every byte.
func quoteBytes(text string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}

func (p *printer) descriptor(k *Kernel) {
	if k.Descriptor == nil {
		return
	}
	p.linef("\t.rodata\n\t.p2align 6\n\t.amdhsa_kernel %s", k.Name)
	for _, field := range slices.Sorted(maps.Keys(k.Descriptor)) {
		p.linef("\t\t.amdhsa_%s %d", field, k.Descriptor[field])
	}
	for _, field := range slices.Sorted(maps.Keys(k.DescriptorExpressions)) {
		p.linef("\t\t.amdhsa_%s %s", field, k.DescriptorExpressions[field])
	}
	p.linef("\t.end_amdhsa_kernel")
}

func (p *printer) metadata(kernels []*Kernel) {
	described := slices.DeleteFunc(slices.Clone(kernels), func(k *Kernel) bool { return k.Numbers == nil })
	if len(described) == 0 {
		return
	}
	p.linef("\t.amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:")
	for _, k := range described {
		p.linef("  - .name: %s\n    .symbol: %s", strconv.Quote(k.Name), strconv.Quote(k.Name+".kd"))
		for _, field := range slices.Sorted(maps.Keys(k.Numbers)) {
			p.linef("    .%s: %d", field, k.Numbers[field])
		}
		if shape := k.Workgroup; shape != [3]int{} {
			p.linef("    .reqd_workgroup_size: [%d, %d, %d]", shape[0], shape[1], shape[2])
		}
		if len(k.Arguments) > 0 {
			p.linef("    .args:")
		}
		for _, a := range k.Arguments {
			p.linef("      - .offset: %d\n        .size: %d\n        .value_kind: %s", a.Offset, a.Size, strconv.Quote(a.Kind))
			if a.Name != "" {
				p.linef("        .name: !str %s", strconv.Quote(a.Name)) // without the tag, LLVM reads a name such as "n" as a boolean
			}
		}
	}
	p.linef("...\n\t.end_amdgpu_metadata")
}
