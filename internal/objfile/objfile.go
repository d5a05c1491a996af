// Package objfile reads binaries into kernels: code objects, offload bundles, and
// the host objects, libraries, archives and executables that hold them.
//
// The package reads the containers, descriptors, metadata and line tables itself. Only
// the bare code goes to the disassembler, and package asmfile decodes what comes back.
//
// A file may be far larger than memory. Split reads one code object at a time, and
// hands out its functions in batches, which can be decoded on any goroutine.
package objfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/work"
)

// MaxObjectBytes bounds what is held in memory of one code object, once unpacked.
// With Options.AnyLength the bound is MaxLocalObjectBytes.
const (
	MaxObjectBytes      = 64 << 20
	MaxLocalObjectBytes = 512 << 20
)

// The first bytes of each format.
const (
	elfMagic        = "\x7fELF"
	archiveMagic    = "!<arch>\n"
	bundleMagic     = "__CLANG_OFFLOAD_BUNDLE__"
	compressedMagic = "CCOB"
	bitcodeMagic    = "BC\xc0\xde"
)

// MagicBytes is how much of a file IsBinary needs.
const MagicBytes = len(bundleMagic)

// IsBinary reports whether a file that starts with these bytes is in one of the package's formats.
func IsBinary(head []byte) bool {
	return slices.ContainsFunc([]string{elfMagic, archiveMagic, bundleMagic}, func(magic string) bool { return starts(head, magic) }) ||
		starts(head, compressedMagic) && bytes.IndexByte(head[:min(len(head), 8)], 0) >= 0 // a label may start with those letters
}

func starts(head []byte, magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }

// splitter walks one file.
type splitter struct {
	ctx       context.Context
	options   asmfile.Options
	selection *asmfile.Selection
	visit     func(*Batch) error

	mostBytes  int64 // of one code object
	sawCode    bool  // for any GPU
	sawBitcode bool
}

// Split visits the batches of a file's functions that the options ask for. It stops at the visitor's first error.
func Split(ctx context.Context, file *io.SectionReader, options asmfile.Options, visit func(*Batch) error) error {
	s := &splitter{ctx: ctx, options: options, selection: asmfile.NewSelection(options), visit: visit, mostBytes: MaxObjectBytes}
	if options.AnyLength {
		s.mostBytes = MaxLocalObjectBytes
	}
	// A short file can unpack to a long one, and the disassembler needs memory of its own.
	if err := work.Reserve(ctx, workingBytes); err != nil {
		return err
	}
	var err error
	switch head := readHead(file); {
	case starts(head, archiveMagic):
		err = s.archive(file)
	case starts(head, elfMagic):
		err = s.elf(file)
	case IsBinary(head):
		err = s.bundles(file)
	default:
		return diag.Malformedf("the file is not a code object, an offload bundle, or a host file in ELF")
	}
	if err != nil {
		return err
	}
	return s.finish()
}

// workingBytes is the most memory that reading a file needs, without Options.AnyLength.
const workingBytes = 6 * MaxObjectBytes

func (s *splitter) finish() error {
	switch {
	case !s.sawCode && s.sawBitcode:
		return diag.Invalidf("no_code", "the file has LLVM bitcode, as -fgpu-rdc gives, and no machine code for a GPU; audit the file that it is linked into")
	case !s.sawCode:
		return diag.Invalidf("no_code", "the file has no code for an AMD GPU: it is not a code object, and has none in a bundle or a .hip_fatbin section")
	}
	if err := s.selection.Err(); err != nil {
		return err
	}
	warnings := s.selection.Warnings()
	if s.sawBitcode {
		warnings = append(warnings, asmfile.Warning{Warning: diag.Warningf("bitcode", "some of the GPU code is LLVM bitcode, and is skipped")})
	}
	if warnings == nil {
		return nil
	}
	return s.visit(&Batch{warnings: warnings})
}

// elf reads a code object, or the bundles of a host's file.
func (s *splitter) elf(file *io.SectionReader) error {
	f, err := openELF(file, s.mostBytes)
	if errors.Is(err, errOtherClass) {
		return nil
	}
	if err != nil {
		return err
	}
	if f.isCodeObject() {
		return s.codeObject(f, "")
	}
	for i := range f.sections {
		section := &f.sections[i]
		s.sawBitcode = s.sawBitcode || section.name == ".llvm.offloading" || starts([]byte(section.name), bundleMagic+"hip")
		if section.name == ".hip_fatbin" {
			if err := s.bundles(f.open(section)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read decodes a whole file, within the limits of one request.
func Read(ctx context.Context, file *io.SectionReader, options asmfile.Options) (*asmfile.File, error) {
	whole, instructions := &asmfile.File{}, 0
	errTooMany := diag.TooLargef("a file may have %d kernels and %d instructions; %s", asmfile.MaxKernels, ir.MaxInstructions, diag.PickLess)
	err := Split(ctx, file, options, func(b *Batch) error {
		part, err := b.Read(ctx)
		if err != nil {
			return err
		}
		for _, k := range part.Kernels {
			instructions += len(k.Code)
		}
		whole.Kernels = append(whole.Kernels, part.Kernels...)
		whole.Uncalled = append(whole.Uncalled, part.Uncalled...)
		whole.Warnings = append(whole.Warnings, part.Warnings...)
		if instructions > ir.MaxInstructions || len(whole.Kernels) > asmfile.MaxKernels {
			return errTooMany
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if whole.Kernels == nil {
		return nil, diag.Invalidf("no_code", "the file's code objects have only padding")
	}
	whole.GPU = whole.Kernels[0].GPU.ID
	return whole, nil
}

// readHead returns the first bytes of a file. A failure gives fewer, and comes back when more is read.
func readHead(file *io.SectionReader) []byte {
	head := make([]byte, MagicBytes)
	n, _ := file.ReadAt(head, 0)
	return head[:n]
}

// slice returns a part of a file, whose place the file itself gave.
func slice(file *io.SectionReader, offset, size uint64, what string) (*io.SectionReader, error) {
	if total := uint64(file.Size()); offset > total || size > total-offset {
		return nil, diag.Malformedf("the file is cut off or damaged: %s should be %d bytes at offset %d, and there are only %d in all", what, size, offset, total)
	}
	return io.NewSectionReader(file, int64(offset), int64(size)), nil
}

// cutOff words the end of a file that should have gone on. Other errors are unchanged.
func cutOff(err error, what string) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return diag.Malformedf("the file is cut off or damaged: it ends inside %s", what)
	}
	return err
}
