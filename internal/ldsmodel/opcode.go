package ldsmodel

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Kind is what an opcode does to the LDS.
type Kind uint8

// The kinds of opcode.
const (
	Read Kind = iota
	Write
	Atomic
)

// Opcode is an LDS instruction that forms addresses, on one GPU.
type Opcode struct {
	Name string // in CDNA's spelling, whatever the GPU
	Kind Kind
	isa.LDSAccess

	evidence Evidence // for its phases, at the GPU's default wave size
}

// Alignment is the multiple that an address must be for full speed.
func (o *Opcode) Alignment() int {
	if o.Bytes == 12 {
		return 16
	}
	return o.Bytes
}

func (o *Opcode) dwords() int { return (o.Bytes + 3) / 4 }

// opcodeTable is a GPU's opcodes, taken from its instruction set.
type opcodeTable struct {
	byOperation map[isa.Operation]*Opcode
	byName      map[string]*Opcode
	byKey       map[string]*Opcode // by spellingKey
}

var opcodeTables = func() (tables [target.Count]func() *opcodeTable) {
	for gpu := range target.Count {
		tables[gpu] = sync.OnceValue(func() *opcodeTable { return newOpcodeTable(gpu) })
	}
	return tables
}()

func newOpcodeTable(gpu target.ID) *opcodeTable {
	t := &opcodeTable{byOperation: map[isa.Operation]*Opcode{}, byName: map[string]*Opcode{}, byKey: map[string]*Opcode{}}
	for _, form := range isa.For(target.Of(gpu)).LDSForms() {
		op := &Opcode{Name: cdnaWords.Replace(string(form.Operation)), Kind: Atomic, LDSAccess: form.LDS}
		if form.Traits.Has(isa.Load) {
			op.Kind = Read
		} else if form.Traits.Has(isa.Store) {
			op.Kind = Write
		}
		op.evidence = max(evidence[gpu][op.Name], Assumed)
		t.byOperation[form.Operation], t.byName[op.Name], t.byKey[spellingKey(op.Name)] = op, op, op
	}
	return t
}

var (
	separators = strings.NewReplacer("_", "", "-", "")
	// cdnaWords are CDNA's for those of gfx11 and later. Longer ones come first.
	cdnaWords = strings.NewReplacer(
		"2addrstride64", "2st64", "2addr", "2", "storexchg", "wrxchg", "cmpstore", "cmpst",
		"load", "read", "store", "write", "minnum", "min", "maxnum", "max",
	)
)

// spellingKey is the same for all the ways in which a request may write an opcode. Unlike assembly, it may use any GPU's name on any other.
func spellingKey(name string) string {
	return cdnaWords.Replace(separators.Replace(strings.ToLower(name)))
}

// OpcodeOf returns the opcode of an operation. Instructions that form no address, such as the permutes, have none.
func OpcodeOf(gpu target.ID, operation isa.Operation) (*Opcode, bool) {
	op, found := opcodeTables[gpu]().byOperation[operation]
	return op, found
}

// FindOpcode looks an opcode up by any of its spellings.
func FindOpcode(gpu target.ID, name string) (*Opcode, bool) {
	t := opcodeTables[gpu]()
	op, found := t.byName[name]
	if !found {
		op, found = t.byKey[spellingKey(name)]
	}
	return op, found
}

// ParseOpcode is FindOpcode for a name that the caller sent.
func ParseOpcode(gpu target.ID, name string) (*Opcode, error) {
	op, ok := FindOpcode(gpu, name)
	if !ok {
		return nil, diag.Invalidf("unknown_opcode", "%s is not an opcode that addresses the LDS on %s; use one that %s lists, such as ds_read_b128 or ds_write_b32", diag.Quote(name), gpu, diag.OpcodeList)
	}
	return op, nil
}

// OpcodeNames lists, in order, the opcodes that a model covers on a GPU.
func OpcodeNames(gpu target.ID, model target.Model) []string {
	byName := opcodeTables[gpu]().byName
	return slices.DeleteFunc(slices.Sorted(maps.Keys(byName)), func(name string) bool {
		return model == target.RocRoller && !byName[name].InRocRoller()
	})
}
