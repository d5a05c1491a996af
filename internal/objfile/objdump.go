package objfile

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"ldsperf/internal/asm"
	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/target"
	"ldsperf/internal/work"
)

// Objdump disassembles with LLVM's llvm-objdump, as a child process.
//
// The child never sees the caller's file. It reads, from a pipe, an ELF file that
// is written here and has only code, so it needs no folder to write in either.
type Objdump struct {
	Path string // the newest that is installed, if this is empty
}

// The limits of one run. It takes about a second for each megabyte of code, and prints about 20 bytes for each byte.
const (
	objdumpTime           = time.Minute
	objdumpBytes          = 128 << 20 // of memory
	outputBytesPerByte    = 64
	outputBytesForHeaders = 4 << 10
)

// Disassemble implements asmfile.Disassembler.
func (o Objdump) Disassemble(ctx context.Context, gpu target.Target, pieces [][]byte) ([]asmfile.Listing, error) {
	program, err := findObjdump(o.Path)
	if err != nil {
		return nil, err
	}
	if err := work.Reserve(ctx, objdumpBytes); err != nil {
		return nil, err
	}
	// Without --disassemble-zeroes, llvm-objdump prints a run of zeros as "...".
	args := []string{"--triple=amdgcn-amd-amdhsa", "--mcpu=" + gpu.String(), "--disassemble", "--disassemble-zeroes", "-"}
	if gpu.WaveSize != gpu.WaveSizes()[0] {
		args = append(args, fmt.Sprint("--mattr=+wavefrontsize", gpu.WaveSize))
	}
	output, err := runLimited(ctx, program, args, wrapCode(gpu.ID, pieces))
	var listings []asmfile.Listing
	if err == nil {
		listings, err = readListings(output, pieces)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, diag.Invalidf(asmfile.NoDisassembler, "llvm-objdump cannot disassemble this code for %s (%v); it may be too old, so %s", gpu, err, installAdvice)
	}
	return listings, nil
}

// runLimited runs a program with no shell, and stops it if it takes too long or prints too much.
func runLimited(ctx context.Context, program string, args []string, input []byte) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(objdumpTime, func() { cancel(fmt.Errorf("it ran for over %v", objdumpTime)) })
	defer timer.Stop()
	stop := func() { cancel(errors.New("it printed too much")) }
	output := &cappedText{most: outputBytesForHeaders + outputBytesPerByte*len(input), onExcess: stop}
	complaints := &cappedText{most: output.most, onExcess: stop}

	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(input), output, complaints, time.Second
	err := cmd.Run()
	complaint, _, _ := strings.Cut(strings.TrimSpace(complaints.text.String()), "\n")
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && complaint != "", strings.Contains(complaint, "not a recognized processor"):
		return "", errors.New(diag.Quote(complaint))
	}
	return output.text.String(), err
}

// cappedText keeps what is written to it, up to a length.
type cappedText struct {
	text     strings.Builder
	most     int
	onExcess func()
}

func (c *cappedText) Write(p []byte) (int, error) {
	if c.text.Len()+len(p) > c.most {
		c.onExcess()
		return len(p), nil
	}
	c.text.Grow(len(p)) // which doubles, where Write would grow by a quarter
	return c.text.Write(p)
}

// wrapCode writes an ELF file with the pieces end to end, and a symbol at each so that disassembly starts afresh there.
func wrapCode(gpu target.ID, pieces [][]byte) []byte {
	const (
		names                          = "\x00.text\x00.symtab\x00.strtab\x00p\x00"
		textName, symtabName           = 1, 7
		strtabName, pieceName          = 15, 23
		textIndex, strtabIndex         = 1, 3
		headerBytes, sectionBytes      = 64, 64
		sectionCount, firstGlobalIndex = 4, 1
	)
	symbols, codeBytes := []elf.Sym64{{}}, uint64(0)
	for _, piece := range pieces {
		symbols = append(symbols, elf.Sym64{Name: pieceName, Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: textIndex, Value: codeBytes})
		codeBytes += uint64(len(piece))
	}
	symbolsAt, symbolBytes := uint64(headerBytes+sectionCount*sectionBytes), uint64(len(symbols)*elf.Sym64Size)
	codeAt := symbolsAt + symbolBytes
	header := elf.Header64{
		Type: uint16(elf.ET_REL), Machine: uint16(elf.EM_AMDGPU), Version: uint32(elf.EV_CURRENT), Flags: machineNumber(gpu),
		Ehsize: headerBytes, Shoff: headerBytes, Shentsize: sectionBytes, Shnum: sectionCount, Shstrndx: strtabIndex,
	}
	copy(header.Ident[:], elfMagic+string([]byte{byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}))
	sections := [sectionCount]elf.Section64{
		{},
		{Name: textName, Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC | elf.SHF_EXECINSTR), Off: codeAt, Size: codeBytes},
		{Name: symtabName, Type: uint32(elf.SHT_SYMTAB), Off: symbolsAt, Size: symbolBytes, Link: strtabIndex, Info: firstGlobalIndex, Entsize: elf.Sym64Size},
		{Name: strtabName, Type: uint32(elf.SHT_STRTAB), Off: codeAt + codeBytes, Size: uint64(len(names))},
	}
	file := make([]byte, 0, codeAt+codeBytes+uint64(len(names)))
	for _, table := range []any{header, sections, symbols} {
		file, _ = binary.Append(file, binary.LittleEndian, table) // Each has a fixed size, so none can fail.
	}
	for _, piece := range pieces {
		file = append(file, piece...)
	}
	return append(file, names...)
}

// readListings divides llvm-objdump's output among the pieces, and checks that it leaves no word out.
func readListings(output string, pieces [][]byte) ([]asmfile.Listing, error) {
	listings := make([]asmfile.Listing, len(pieces))
	piece, start, offset := 0, 0, 0 // the piece's start among them all, and the next instruction's offset in it
	for line := range strings.Lines(output) {
		text, address, size, isInstruction := readInstruction(line)
		if !isInstruction {
			continue
		}
		if piece == len(pieces) || address != start+offset {
			return nil, fmt.Errorf("it printed an instruction at %#x, and the next is at %#x", address, start+offset)
		}
		if rest := pieces[piece][offset:]; size > len(rest) { // It took its last words from the next piece.
			text, size = fmt.Sprintf(".long 0x%08x", binary.LittleEndian.Uint32(rest)), len(rest)
		}
		listings[piece] = append(listings[piece], asmfile.Disassembled{Offset: offset, Text: text})
		offset += size
		if offset == len(pieces[piece]) {
			piece, start, offset = piece+1, start+offset, 0
		}
	}
	if piece < len(pieces) {
		return nil, fmt.Errorf("it stopped at %#x", start+offset)
	}
	return listings, nil
}

// readInstruction reads a line such as "s_branch 4    // 00000000187C: BF820004 <p+0x190>".
func readInstruction(line string) (text string, address, size int, ok bool) {
	const wordDigits = 8
	text, comment, _ := strings.Cut(line, "// ")
	digits, words, _ := strings.Cut(comment, ":")
	if digits == "" {
		return "", 0, 0, false
	}
	parsed, err := strconv.ParseUint(digits, 16, 31)
	for word := range strings.FieldsSeq(words) {
		if len(word) != wordDigits || strings.Trim(word, "0123456789ABCDEF") != "" {
			break
		}
		size += asmfile.WordBytes
	}
	text, _ = asm.StripComments(strings.TrimSpace(text), false)
	return text, int(parsed), size, err == nil && size > 0 && text != ""
}
