package ldsmodel

import (
	"fmt"
	"slices"
	"strings"

	"ldsperf/internal/diag"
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

// Opcode describes an LDS instruction that forms addresses.
type Opcode struct {
	Name       string // in CDNA's spelling, whatever the target
	Kind       Kind
	Bytes      int  // touched at each address
	OffsetUnit int  // bytes per step of offset0 and offset1; 0 unless the opcode forms two addresses
	Transposed bool // lanes exchange what they read
	AddTID     bool // the address comes from m0 and the lane number, not from a register

	sent, returned int // data registers, each way
	on             target.FamilySet
}

// Addresses is how many addresses each lane forms.
func (o *Opcode) Addresses() int {
	if o.OffsetUnit != 0 {
		return 2
	}
	return 1
}

// Alignment is the multiple that an address must be for full speed.
func (o *Opcode) Alignment() int {
	if o.Bytes == 12 {
		return 16
	}
	return o.Bytes
}

func (o *Opcode) dwords() int { return (o.Bytes + 3) / 4 }

const everywhere target.FamilySet = 1<<target.Families - 1

func only(ids ...target.ID) (set target.FamilySet) {
	for _, id := range ids {
		set |= 1 << id.Family()
	}
	return set
}

var opcodes = listOpcodes()

func listOpcodes() map[string]*Opcode {
	table := map[string]*Opcode{}
	add := func(like Opcode, names string) {
		for name := range strings.FieldsSeq(names) {
			op := like
			op.Name = "ds_" + name
			op.Transposed, op.AddTID = strings.Contains(name, "_tr"), strings.Contains(name, "_addtid")
			table[op.Name] = &op
		}
	}
	read := func(bytes int, on target.FamilySet, names string) {
		add(Opcode{Kind: Read, Bytes: bytes, returned: (bytes + 3) / 4, on: on}, names)
	}
	write := func(bytes int, names string) {
		add(Opcode{Kind: Write, Bytes: bytes, sent: (bytes + 3) / 4, on: everywhere}, names)
	}
	// Each atomic also has a form that returns the old value: add_u32 and add_rtn_u32.
	atomic := func(bytes, operands int, on target.FamilySet, names string) {
		for name := range strings.FieldsSeq(names) {
			op := Opcode{Kind: Atomic, Bytes: bytes, sent: operands * bytes / 4, on: on}
			add(op, name)
			op.returned = bytes / 4
			dataType := strings.LastIndexByte(name, '_')
			add(op, name[:dataType]+"_rtn"+name[dataType:])
		}
	}
	exchange := func(bytes, operands int, on target.FamilySet, names string) {
		add(Opcode{Kind: Atomic, Bytes: bytes, sent: operands * bytes / 4, returned: bytes / 4, on: on}, names)
	}
	gfx950, gfx1250 := only(target.GFX950), only(target.GFX1250)
	gfx12 := only(target.GFX1200, target.GFX1201, target.GFX1250)

	read(1, everywhere, "read_u8 read_i8 read_u8_d16 read_i8_d16 read_u8_d16_hi read_i8_d16_hi")
	read(2, everywhere, "read_u16 read_i16 read_u16_d16 read_u16_d16_hi")
	read(4, everywhere, "read_b32 read_addtid_b32")
	read(8, everywhere, "read_b64")
	read(12, everywhere, "read_b96")
	read(16, everywhere, "read_b128")
	read(8, gfx950, "read_b64_tr_b4 read_b64_tr_b8 read_b64_tr_b16")
	read(12, gfx950, "read_b96_tr_b6")
	read(8, gfx1250, "read_tr4_b64 read_tr8_b64")
	read(12, gfx1250, "read_tr6_b96")
	read(16, gfx1250, "read_tr16_b128")

	write(1, "write_b8 write_b8_d16_hi")
	write(2, "write_b16 write_b16_d16_hi")
	write(4, "write_b32 write_addtid_b32")
	write(8, "write_b64")
	write(12, "write_b96")
	write(16, "write_b128")

	for _, bytes := range []int{4, 8} {
		sized := strings.NewReplacer("#", fmt.Sprint(8*bytes)).Replace
		atomic(bytes, 1, everywhere, sized("add_u# sub_u# rsub_u# inc_u# dec_u# and_b# or_b# xor_b# min_i# max_i# min_u# max_u# min_f# max_f#"))
		atomic(bytes, 2, everywhere, sized("mskor_b# cmpst_b#"))
		atomic(bytes, 2, everywhere&^gfx12, sized("cmpst_f#"))
		exchange(bytes, 1, everywhere, sized("wrxchg_rtn_b#"))
		for suffix, unit := range map[string]int{"2": bytes, "2st64": 64 * bytes} {
			both := 2 * bytes / 4
			add(Opcode{Kind: Read, Bytes: bytes, OffsetUnit: unit, returned: both, on: everywhere}, sized("read"+suffix+"_b#"))
			add(Opcode{Kind: Write, Bytes: bytes, OffsetUnit: unit, sent: both, on: everywhere}, sized("write"+suffix+"_b#"))
			add(Opcode{Kind: Atomic, Bytes: bytes, OffsetUnit: unit, sent: both, returned: both, on: everywhere}, sized("wrxchg"+suffix+"_rtn_b#"))
		}
	}
	atomic(4, 1, everywhere, "add_f32")
	atomic(8, 1, only(target.GFX90A, target.GFX942)|gfx950|gfx1250, "add_f64")
	atomic(4, 1, only(target.GFX942)|gfx950|gfx12, "pk_add_f16 pk_add_bf16")
	atomic(4, 1, gfx12, "cond_sub_u32 sub_clamp_u32")
	exchange(4, 2, everywhere&^gfx12, "wrap_rtn_b32")
	exchange(8, 1, everywhere, "condxchg32_rtn_b64")
	return table
}

var (
	separators = strings.NewReplacer("_", "", "-", "")
	// cdnaWords are the table's for those of gfx11 and later. Longer ones come first.
	cdnaWords = strings.NewReplacer(
		"2addrstride64", "2st64", "2addr", "2", "storexchg", "wrxchg", "cmpstore", "cmpst",
		"load", "read", "store", "write", "minnum", "min", "maxnum", "max",
	)
	opcodesByKey = func() map[string]*Opcode {
		byKey := map[string]*Opcode{}
		for name, op := range opcodes {
			byKey[spellingKey(name)] = op
		}
		return byKey
	}()
)

// spellingKey is the same for all spellings of an opcode.
func spellingKey(name string) string {
	return cdnaWords.Replace(separators.Replace(strings.ToLower(name)))
}

// FindOpcode looks an opcode up by any of its spellings. Instructions that form
// no address, such as the permutes, are not found.
func FindOpcode(gpu target.ID, name string) (*Opcode, bool) {
	op, ok := opcodes[name]
	if !ok {
		op, ok = opcodesByKey[spellingKey(name)]
	}
	if !ok || !op.on.Has(gpu) {
		return nil, false
	}
	return op, true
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
	var names []string
	for name, op := range opcodes {
		if op.on.Has(gpu) && (model == target.Hardware || op.InRocRoller()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
