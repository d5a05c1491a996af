package objfile

import (
	"context"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
)

// Batch is some functions of one code object, for one run of the disassembler. It no longer needs the file.
type Batch struct {
	disassembler asmfile.Disassembler
	functions    []function // all of one wave size
	codeBytes    int
	lines        *lineTable

	uncalled []string
	warnings []asmfile.Warning
}

const (
	// batchBytes is enough code to make the disassembler's start a small part of its time.
	batchBytes = 80 << 10
	// mostFunctionBytes allows two words for each instruction.
	mostFunctionBytes = 2 * asmfile.WordBytes * ir.MaxInstructions
)

// visitBatches divides functions among batches, starting with the one that is given.
func (s *splitter) visitBatches(b *Batch, functions []function, lines *lineTable) error {
	for i, f := range functions {
		if len(f.code) > mostFunctionBytes {
			return diag.TooLargef("a kernel may have %d bytes of code, and %s has %d", mostFunctionBytes, diag.Quote(f.kernel.Name), len(f.code))
		}
		b.functions, b.codeBytes = append(b.functions, f), b.codeBytes+len(f.code)
		if i+1 < len(functions) && b.codeBytes < batchBytes && functions[i+1].kernel.GPU == f.kernel.GPU {
			continue
		}
		b.disassembler, b.lines = s.options.Disassembler, lines
		if err := s.visit(b); err != nil {
			return err
		}
		b = &Batch{}
	}
	return nil
}

// Read disassembles and decodes the batch. The last of a file may have only warnings.
func (b *Batch) Read(ctx context.Context) (*asmfile.File, error) {
	file := &asmfile.File{Uncalled: b.uncalled, Warnings: b.warnings}
	if b.functions == nil {
		return file, nil
	}
	pieces := make([][]byte, len(b.functions))
	for i, f := range b.functions {
		pieces[i] = f.code
	}
	gpu := b.functions[0].kernel.GPU
	listings, err := b.disassembler.Disassemble(ctx, gpu, pieces)
	if err != nil {
		return nil, err
	}
	file.GPU = gpu.ID
	for i, f := range b.functions {
		restoreSymbols(listings[i], f.code)
		code := asmfile.MachineCode{Bytes: f.code, Address: f.address, Listing: listings[i], SourceAt: b.lines.sourcesFrom(f.place)}
		k := *f.kernel // The other batches keep the list of functions alive, so it must not come to hold their code.
		code.Decode(&k)
		if len(k.Code) > 0 {
			file.Kernels = append(file.Kernels, &k)
		}
	}
	return file, nil
}
