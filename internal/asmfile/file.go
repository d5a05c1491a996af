// Package asmfile reads a whole assembly file, as a compiler, a person or
// llvm-objdump wrote it, into kernels of decoded instructions.
//
// Expansion comes first: it runs the directives, and leaves numbered statements. A
// kernel's wave size is declared after its code, so decoding comes second.
package asmfile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Limits on one file, besides ir.MaxInstructions and asm.MaxNesting.
const (
	MaxExpandedBytes = 32 << 20
	MaxExpandedLines = 1_000_000
	MaxSymbols       = 200_000 // and as many labels, macros and source files
	MaxKernels       = 2_000
	MaxMetadataBytes = 2 << 20 // without the subtrees that are not read
)

// Options are what the caller says about a file.
type Options struct {
	GPU      *target.Target // instead of the file's
	WaveSize int            // instead of the file's
	Kernel   string         // the only one to read
}

// File is the code of one target.
type File struct {
	GPU      target.ID
	Kernels  []*ir.Kernel // and then the functions that they name
	Uncalled []string     // the other functions
	Warnings []Warning
}

// Warning is a warning about a line, or about no line in particular.
type Warning struct {
	diag.Warning
	Line int
}

// Read expands and decodes a file.
func Read(ctx context.Context, text string, options Options) (*File, error) {
	x, err := expand(ctx, text, options)
	if err != nil {
		return nil, err
	}
	if x.operations == 0 {
		return nil, errNoCode
	}
	file := &File{Warnings: x.warnings}
	gpu, err := x.chooseGPU(file)
	if err != nil {
		return nil, err
	}
	x.settleDescriptors()
	var all []*ir.Kernel
	for _, statements := range x.declaredFunctions() {
		kernels, err := x.decode(gpu, statements)
		if err != nil {
			return nil, err
		}
		all = append(all, kernels...)
		if len(all) > MaxKernels {
			return nil, errTooManyKernels
		}
	}
	if err := cmp.Or(x.symbols.err, file.choose(all, options.Kernel)); err != nil {
		return nil, err
	}
	for _, k := range file.Kernels {
		if err := refuseWords(k); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(file.Kernels, hasMnemonics) {
		return nil, errNoCode
	}
	return file, nil
}

var errTooManyKernels = diag.TooLargef("a file may have %d kernels and functions; split it", MaxKernels)

var errNoCode = diag.Invalidf("no_code", "there are no AMDGPU instructions here; send assembly or the output of llvm-objdump -d, %s", diag.KeepLineEnds)

func (x *expansion) chooseGPU(file *File) (target.Target, error) {
	stated, err := target.Parse(x.targetID)
	gpu := stated
	switch given := x.options.GPU; {
	case given == nil && x.targetID == "":
		return gpu, diag.At(diag.Invalidf("required", "arch is required: the file names no target, so give one, as in %s", diag.ArchExample), "arch")
	case given == nil && err != nil:
		return gpu, diag.OnLine(err, x.targetLine)
	case given == nil:
	case err == nil && given.ID == stated.ID:
		gpu.XNACK = gpu.XNACK || given.XNACK
	default:
		gpu = *given
		if x.targetID != "" {
			warning := diag.Warningf("arch_overridden", "the file is for %s, and is read as %s", diag.Quote(x.targetID), gpu)
			file.Warnings = append(file.Warnings, Warning{warning, x.targetLine})
		}
	}
	file.GPU = gpu.ID
	return gpu, nil
}

// choose keeps the one that is asked for, or else the kernels and the functions that any code names.
func (f *File) choose(all []*ir.Kernel, wanted string) error {
	var names []string
	var functions []*ir.Kernel
	for _, k := range all {
		names = append(names, diag.Quote(k.Name))
		switch {
		case wanted != "" && k.Name != wanted:
		case wanted == "" && k.Function:
			functions = append(functions, k)
		default:
			f.Kernels = append(f.Kernels, k)
		}
	}
	if wanted != "" && f.Kernels == nil {
		shown := strings.Join(names[:min(len(names), 20)], ", ")
		return diag.At(diag.Invalidf("unknown_kernel", "the file has no kernel %s; it has %s", diag.Quote(wanted), shown), "kernel")
	}
	if f.Kernels == nil || functions == nil {
		f.Kernels = append(f.Kernels, functions...)
		return nil
	}
	named := namedSymbols(all)
	for _, function := range functions {
		if named[function.Name] {
			f.Kernels = append(f.Kernels, function)
		} else {
			f.Uncalled = append(f.Uncalled, function.Name)
		}
	}
	return nil
}

func namedSymbols(kernels []*ir.Kernel) map[string]bool {
	named := map[string]bool{}
	for _, k := range kernels {
		for _, in := range k.Code {
			for _, operand := range in.Operands {
				if operand.Kind == asm.Symbol {
					name, _, _ := strings.Cut(firstName(operand.Text), "@")
					named[name] = true
				}
			}
		}
	}
	return named
}

// refuseWords refuses a kernel whose work is all given as data, since nothing could be said about it.
func refuseWords(k *ir.Kernel) error {
	words := slices.IndexFunc(k.Code, (*asm.Instruction).IsWords)
	doesWork := func(in *asm.Instruction) bool {
		return in.Kind == asm.Operation && !in.IsWords() && !in.Has(isa.EndProgram|isa.Nop)
	}
	if words < 0 || slices.ContainsFunc(k.Code, doesWork) {
		return nil
	}
	return diag.OnLine(diag.Invalidf("raw_words", "the code is given as data words, not as instructions; %s", Disassembling(k.GPU.ID)), k.Code[words].Line)
}

// Disassembling says how to turn data words into instructions.
func Disassembling(gpu target.ID) string {
	return "send the output of: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=" + gpu.String() + " -filetype=obj kernel.s -o kernel.o && llvm-objdump -d kernel.o"
}

// hasMnemonics tells AMDGPU code, however new, from prose and other processors' code.
func hasMnemonics(k *ir.Kernel) bool {
	return slices.ContainsFunc(k.Code, func(in *asm.Instruction) bool { return isa.LooksLikeMnemonic(in.Name) })
}
