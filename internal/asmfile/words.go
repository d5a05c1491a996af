package asmfile

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// This file reads code that is given as data directives, and has it disassembled.

// wordRun is the data of the directives that follow one another among the code.
type wordRun struct {
	bytes  []byte
	places []wordPlace // one for each word
	// laterLines is how many directives follow the first. They are among those of the next statement.
	laterLines int
	opaque     bool // some value is not known
}

type wordPlace struct {
	line   int
	source *ir.Source
}

// asWords returns the instruction that stands for a statement which is not decoded.
func (s *statement) asWords(gpu target.Target) *asm.Instruction {
	const longestBounded = 256 * WordBytes // more would write everything anyway
	in := asm.NewWords(s.text)
	if s.run == nil || s.run.opaque || len(s.run.bytes)%WordBytes != 0 || len(s.run.bytes) > longestBounded {
		return in
	}
	var values []uint32
	for word := range slices.Chunk(s.run.bytes, WordBytes) {
		values = append(values, binary.LittleEndian.Uint32(word))
	}
	in.Bound(gpu, values)
	return in
}

// IsPaddingWord reports whether a word is s_nop 0 or s_code_end.
func IsPaddingWord(word int64) bool { return word == 0xbf800000 || word == 0xbf9f0000 }

// valueBytes has the directives whose operands are values, with the size of each.
var valueBytes = map[string]int{".byte": 1, ".short": 2, ".2byte": 2, ".long": 4, ".int": 4, ".4byte": 4, ".quad": 8, ".8byte": 8}

// mostWordBytes bounds what is given to the disassembler. Few instructions have more than two words.
const mostWordBytes = 3 * WordBytes * ir.MaxInstructions

func (x *expansion) data(directive, rest string, l line) error {
	if !x.section.isCode {
		return nil
	}
	if directive == ".fill" {
		if word, err := x.symbols.constant(rest[strings.LastIndexByte(rest, ',')+1:]); err == nil && IsPaddingWord(word) {
			x.keepLayout(l)
			return nil
		}
	}
	var run *wordRun
	if last := len(x.statements) - 1; last >= 0 {
		run = x.statements[last].run
	}
	if run != nil && run.laterLines == len(x.layout) {
		run.laterLines++
		x.keepLayout(l)
	} else {
		if err := x.emit(words, l.code, l); err != nil {
			return err
		}
		run = &wordRun{}
		x.statements[len(x.statements)-1].run = run
	}
	x.addValues(run, valueBytes[directive], rest, l.number)
	return nil
}

func (x *expansion) addValues(run *wordRun, size int, operands string, number int) {
	for operand := range strings.SplitSeq(operands, ",") {
		value, err := x.symbols.constant(operand)
		x.wordBytes += size
		run.opaque = run.opaque || err != nil || size == 0 || x.wordBytes > mostWordBytes+x.limits.extraBytes
		if run.opaque {
			return
		}
		run.bytes = binary.LittleEndian.AppendUint64(run.bytes, uint64(value))[:len(run.bytes)+size]
		for len(run.places)*WordBytes < len(run.bytes) {
			run.places = append(run.places, wordPlace{line: number, source: x.source})
		}
	}
}

// decodeWords replaces each run of words by its instructions. After an error, the rest stay words.
func (x *expansion) decodeWords(ctx context.Context, gpu target.Target) error {
	if x.wordBytes == 0 || x.options.Disassembler == nil {
		return nil
	}
	runs := map[int][]*wordRun{} // by wave size, which decides how masks are written
	for _, statements := range x.declaredFunctions() {
		k, err := x.declaration(gpu, &statements[0])
		if err != nil {
			return diag.OnLine(err, statements[0].line)
		}
		for i := range statements {
			if run := statements[i].run; run != nil && !run.opaque && len(run.bytes)%WordBytes == 0 {
				runs[k.GPU.WaveSize] = append(runs[k.GPU.WaveSize], run)
			}
		}
	}
	listings := map[*wordRun]Listing{}
	for _, waveSize := range slices.Sorted(maps.Keys(runs)) {
		var pieces [][]byte
		for _, run := range runs[waveSize] {
			pieces = append(pieces, run.bytes)
		}
		gpu.WaveSize = waveSize
		decoded, err := x.options.Disassembler.Disassemble(ctx, gpu, pieces)
		if err != nil {
			return err
		}
		for i, run := range runs[waveSize] {
			listings[run] = decoded[i]
			x.operations += len(decoded[i]) - 1
		}
	}
	if x.earlier+x.operations > ir.MaxInstructions+x.limits.extraLines {
		return errTooManyInstructions
	}
	x.replaceWords(listings)
	return nil
}

// replaceWords puts listings in the places of their runs.
//
// A branch among words gives a distance, so each instruction needs an address. Runs that only labels
// separate are laid end to end. The size of anything else is not known, so the next run is put out of
// every branch's reach, and a branch across the gap is reported as going to an unknown place.
func (x *expansion) replaceWords(listings map[*wordRun]Listing) {
	const outOfReach = 1 << 32
	var (
		replaced []statement
		address  int64
		dropped  int // of the next statement's directives, which were a decoded run's later lines
	)
	leaveGap := func() { address = (address + outOfReach - 1) / outOfReach * outOfReach }
	for _, s := range x.statements {
		s.directives, dropped = s.directives[dropped:], 0
		listing, decoded := listings[s.run]
		if len(s.directives) > 0 || !decoded && s.kind != label {
			leaveGap()
		}
		if !decoded {
			replaced = append(replaced, s)
			continue
		}
		if s.address != noAddress { // in a disassembly, which gives its own
			address = s.address
		}
		first := len(replaced)
		for _, in := range listing.statements(s.run.bytes, address) {
			place := s.run.places[(in.address-address)/WordBytes]
			in.line, in.version, in.position = place.line, s.version, ir.Position{Origin: ir.FromWords, Source: place.source}
			replaced = append(replaced, in)
		}
		replaced[first].directives = s.directives
		address, dropped = address+int64(len(s.run.bytes)), s.run.laterLines
	}
	x.statements = replaced
}

// explainWords deals with the words that are left. It refuses a kernel whose work is all given
// as words, since nothing could be said about it. The cause is why they were not decoded, if that is known.
func (f *File) explainWords(kernels []*ir.Kernel, cause error) error {
	doesWork := func(in *asm.Instruction) bool {
		return in.Kind == asm.Operation && !in.IsWords() && !in.Has(isa.EndProgram|isa.Nop)
	}
	missing, isMissing := errors.AsType[*diag.Error](cause)
	for _, k := range kernels {
		first := slices.IndexFunc(k.Code, (*asm.Instruction).IsWords)
		if first < 0 {
			continue
		}
		if !slices.ContainsFunc(k.Code, doesWork) {
			advice := Disassembling(k.GPU.ID)
			if isMissing {
				advice = missing.Detail
			}
			return diag.OnLine(diag.Invalidf("raw_words", "the code is given as data words, not as instructions; %s", advice), k.Code[first].Line)
		}
		if isMissing {
			f.Warnings = append(f.Warnings, Warning{diag.Warning{Code: missing.Code, Message: missing.Detail}, k.Code[first].Line})
			isMissing = false
		}
	}
	return nil
}

// Disassembling says how to turn data words into instructions.
func Disassembling(gpu target.ID) string {
	return "send the output of: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=" + gpu.String() + " -filetype=obj kernel.s -o kernel.o && llvm-objdump -d kernel.o"
}
