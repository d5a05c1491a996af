package isa

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"ldsperf/internal/target"
)

// Set is the instructions of one GPU at one wave size. It is safe for concurrent use.
type Set struct {
	gpu      target.Target
	column   int
	opcodes  sync.Map // from each spelling that has been looked up, and exists, to its *Opcode
	keywords func() map[keywordKey]int64
}

// Opcode is what one spelling, such as v_add_f32_e64, may mean.
type Opcode struct {
	Name  string  // without the suffix
	Forms []*Form // in the order in which the assembler tries them
}

var sets sync.Map // by column

// For returns a GPU's instruction set.
func For(gpu target.Target) *Set {
	column := loadTable().columns[fmt.Sprint(gpu.InstructionSet(), " ", gpu.WaveSize)]
	s, found := sets.Load(column)
	if !found {
		fresh := &Set{gpu: gpu, column: column}
		fresh.keywords = sync.OnceValue(fresh.parseKeywords)
		s, _ = sets.LoadOrStore(column, fresh)
	}
	return s.(*Set)
}

// Opcode looks up a spelling in lower case, and returns nil if the GPU has no such instruction.
func (s *Set) Opcode(spelling string) *Opcode {
	if known, found := s.opcodes.Load(spelling); found {
		return known.(*Opcode)
	}
	opcode := s.resolve(strings.Clone(spelling)) // which may be part of a long file
	if opcode == nil {
		return nil
	}
	known, _ := s.opcodes.LoadOrStore(strings.Clone(spelling), opcode)
	return known.(*Opcode)
}

func (s *Set) resolve(spelling string) *Opcode {
	t, name, suffix := loadTable(), spelling, 0
	for i, text := range Suffixes {
		if rest, found := strings.CutSuffix(spelling, text); found {
			name, suffix = rest, i
		}
	}
	mnemonic := name
	for _, alias := range inColumn(t.aliases[name], s.column) {
		if parseHex(alias[0])>>suffix&1 != 0 {
			mnemonic = alias[1]
		}
	}
	opcode := &Opcode{Name: name}
	for _, row := range inColumn(t.forms[mnemonic], s.column) {
		if f := t.parseForm(s.gpu, row); f.suffixes>>suffix&1 != 0 {
			f.applyOverlay()
			f.findPasses(s.gpu.ID, name, mnemonic)
			f.findRate(s.gpu)
			opcode.Forms = append(opcode.Forms, f)
		}
	}
	if opcode.Forms == nil {
		return nil
	}
	slices.SortStableFunc(opcode.Forms, func(a, b *Form) int { return int(a.Encoding) - int(b.Encoding) })
	return opcode
}

// Mnemonics lists, in order, the names that start with a prefix, aliases included.
func (s *Set) Mnemonics(prefix string) (names []string) {
	t := loadTable()
	for _, rows := range []map[string][]string{t.forms, t.aliases} {
		for name := range maps.Keys(rows) {
			if strings.HasPrefix(name, prefix) && inColumn(rows[name], s.column) != nil {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// Vocabulary is the names that one syntax of operand may use.
type Vocabulary string

// The vocabularies, with an example of a name and what its value is.
const (
	HardwareRegisters Vocabulary = "hwreg"   // HW_REG_MODE: its id
	Messages          Vocabulary = "sendmsg" // MSG_GS,GS_OP_CUT: the whole operand
	Delays            Vocabulary = "delay"   // instid0(VALU_DEP_1): the whole operand
	DependencyFields  Vocabulary = "depctr"  // depctr_va_vdst: the operand that waits for 0 on it alone
	BufferFormats     Vocabulary = "format"  // BUF_FMT_32_FLOAT: nothing
	ExportTargets     Vocabulary = "target"  // mrt0: its number
)

type keywordKey struct {
	vocabulary Vocabulary
	name       string
}

func (s *Set) parseKeywords() map[keywordKey]int64 {
	keywords := map[keywordKey]int64{}
	for _, row := range inColumn(loadTable().keywords, s.column) {
		keywords[keywordKey{Vocabulary(row[1]), row[0]}] = parseInteger(row[2])
	}
	return keywords
}

// Keyword returns the value of a name, if the GPU has it.
func (s *Set) Keyword(vocabulary Vocabulary, name string) (value int64, found bool) {
	value, found = s.keywords()[keywordKey{vocabulary, name}]
	return value, found
}
