// Package asmfile reads a whole assembly file, as a compiler, a person or
// llvm-objdump wrote it, into kernels of decoded instructions.
//
// Expansion comes first: it runs the directives, and leaves numbered statements. A
// kernel's wave size is declared after its code, so decoding comes second.
package asmfile

import (
	"context"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
	"ldsperf/internal/tracefile"
)

// Limits on one file, besides ir.MaxInstructions and asm.MaxNesting.
const (
	MaxExpandedBytes = 32 << 20
	MaxExpandedLines = 1_000_000
	MaxSymbols       = 200_000 // and as many labels, macros and source files
	MaxKernels       = 2_000
	MaxMetadataBytes = 2 << 20 // without the subtrees that are not read
)

// File is the kernels of a file, for all its targets or for the one that was asked for.
type File struct {
	GPU      target.ID    // of the first kernel
	Kernels  []*ir.Kernel // for each target, its kernels and then the functions that they name
	Uncalled []string     // the other functions
	Warnings []Warning
	// SwitchedOff has the lines of code, outside macros, that a conditional leaves out. They are in order.
	SwitchedOff []int
	Trace       *tracefile.Trace // has the measurement of each line, if the file is a trace
}

// Warning is a warning about a line, or about no line in particular.
type Warning struct {
	diag.Warning
	Line int
}

// Read expands and decodes a file.
func Read(ctx context.Context, text string, options Options) (*File, error) {
	var trace *tracefile.Trace
	if tracefile.Is(text) {
		var err error
		trace, err = tracefile.Read(text)
		if err != nil {
			return nil, err
		}
		text = trace.Listing
	}
	expansions, err := expand(ctx, text, options)
	if err != nil {
		return nil, err
	}
	expansions = slices.DeleteFunc(expansions, func(x *expansion) bool { return x.operations == 0 })
	if len(expansions) == 0 {
		return nil, errNoCode
	}
	file, selection := &File{Trace: trace}, NewSelection(options)
	for _, x := range expansions {
		// The caller's GPU overrides that of a file with one target, and picks among several.
		picks := len(expansions) > 1 || options.PickOnly && x.targetID != ""
		if picks && !selection.TakesTarget(x.targetID) {
			continue
		}
		if err := x.addTo(ctx, file, selection); err != nil {
			return nil, err
		}
	}
	if err := selection.Err(); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(file.Kernels, hasMnemonics) {
		return nil, errNoCode
	}
	file.GPU, file.Warnings = file.Kernels[0].GPU.ID, append(file.Warnings, selection.Warnings()...)
	return file, nil
}

// addTo decodes the code of one target, and adds the kernels that are wanted to a file.
func (x *expansion) addTo(ctx context.Context, file *File, selection *Selection) error {
	file.Warnings, file.SwitchedOff = append(file.Warnings, x.warnings...), append(file.SwitchedOff, x.switchedOff...)
	gpu, err := x.chooseGPU(file)
	if err != nil {
		return err
	}
	x.settleDescriptors()
	x.settleCallers()
	undecoded := x.decodeWords(ctx, gpu)
	if undecoded != nil && !isNoDisassembler(undecoded) {
		return undecoded
	}
	var all []*ir.Kernel
	for _, statements := range x.declaredFunctions() {
		kernels, err := x.decode(gpu, statements)
		if err != nil {
			return err
		}
		all = append(all, kernels...)
		if len(file.Kernels)+len(all) > MaxKernels+x.limits.extraLines {
			return ErrTooManyKernels
		}
	}
	if x.symbols.err != nil {
		return x.symbols.err
	}
	chosen, uncalled := choose(all, selection)
	file.Kernels, file.Uncalled = append(file.Kernels, chosen...), append(file.Uncalled, uncalled...)
	return file.explainWords(chosen, undecoded)
}

// ErrTooManyKernels refuses a file that is over MaxKernels.
var ErrTooManyKernels = diag.TooLargef("a file may have %d kernels and functions; split it", MaxKernels)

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
	return gpu, nil
}

// choose keeps those that are asked for, or else the kernels and the functions that any code names.
func choose(all []*ir.Kernel, selection *Selection) (chosen []*ir.Kernel, uncalled []string) {
	var functions []*ir.Kernel
	for _, k := range all {
		switch {
		case !selection.TakesKernel(k.Name):
		case k.Function && !selection.NamesKernels():
			functions = append(functions, k)
		default:
			chosen = append(chosen, k)
		}
	}
	if chosen == nil || functions == nil {
		return append(chosen, functions...), nil
	}
	named := namedSymbols(all)
	for _, function := range functions {
		if named[function.Name] {
			chosen = append(chosen, function)
		} else {
			uncalled = append(uncalled, function.Name)
		}
	}
	return chosen, uncalled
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

// hasMnemonics tells AMDGPU code, however new, from prose and other processors' code.
func hasMnemonics(k *ir.Kernel) bool {
	return slices.ContainsFunc(k.Code, func(in *asm.Instruction) bool { return isa.LooksLikeMnemonic(in.Name) })
}
