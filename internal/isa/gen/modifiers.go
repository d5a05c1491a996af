package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ldsperf/internal/isa"
	"ldsperf/internal/isa/llvm"
)

// candidate is a modifier that some instruction may take, with the values that are worth trying.
type candidate struct {
	name    string
	units   llvm.Flags // that might take it
	field   string     // set where several modifiers fill one field
	syntax  isa.Syntax
	numbers []int64
	words   []string
}

const (
	vector = llvm.VALU
	memory = llvm.Buffer | llvm.Flat | llvm.SMEM | llvm.TensorCount
)

func flags(units llvm.Flags, names string) (list []candidate) {
	for name := range strings.FieldsSeq(names) {
		list = append(list, candidate{name: name, units: units})
	}
	return list
}

func numbered(units llvm.Flags, names string, numbers ...int64) []candidate {
	list := flags(units, names)
	for i := range list {
		list[i].syntax, list[i].numbers = isa.Number, slices.Concat([]int64{math.MinInt64, -1}, numbers, []int64{math.MaxInt64})
	}
	return list
}

func upTo(last int64) (numbers []int64) {
	for n := range last + 1 {
		numbers = append(numbers, n)
	}
	return numbers
}

func offsets(units llvm.Flags, names string) []candidate {
	list := flags(units, names)
	for i := range list {
		list[i].syntax, list[i].numbers = isa.Number, fieldBounds
	}
	return list
}

func bitLists(names string) []candidate {
	list := flags(vector, names)
	for i := range list {
		list[i].syntax, list[i].numbers = isa.Bits, upTo(15)
	}
	return list
}

func worded(units llvm.Flags, names, prefix, words string) []candidate {
	list := numbered(units, names, upTo(8)...)
	for i := range list {
		for word := range strings.FieldsSeq(words) {
			list[i].words = append(list[i].words, prefix+word)
		}
	}
	return list
}

func inField(field string, lists ...[]candidate) []candidate {
	list := slices.Concat(lists...)
	for i := range list {
		list[i].field = field
	}
	return list
}

const temporalHints = `DEFAULT LOAD_RT LOAD_NT LOAD_HT LOAD_LU LOAD_BYPASS LOAD_NT_RT LOAD_RT_NT LOAD_NT_HT LOAD_WB LOAD_NT_WB
	STORE_RT STORE_NT STORE_HT STORE_LU STORE_WB STORE_BYPASS STORE_NT_RT STORE_RT_NT STORE_NT_HT STORE_NT_WB
	ATOMIC_RT ATOMIC_NT ATOMIC_RETURN ATOMIC_RT_RETURN ATOMIC_NT_RETURN ATOMIC_CASCADE_RT ATOMIC_CASCADE_NT`

// candidates are in the order in which LLVM prints them.
var candidates = slices.Concat(
	numbered(llvm.Buffer, "dfmt nfmt format", 0, 7, 8, 15, 16, 127, 128),
	flags(llvm.Buffer, "idxen offen addr64"),
	offsets(memory|llvm.DS, "offset inst_offset offset0 offset1"),
	flags(llvm.DS, "gds"),
	flags(memory, "r128 scale_offset glc slc dlc scc sc0 nt sc1"),
	worded(memory, "th", "TH_", temporalHints),
	worded(memory, "scope", "SCOPE_", "CU SE DEV SYS"),
	flags(memory, "nv lds swz tfe"),
	flags(llvm.Export, "done compr vm row_en"),
	numbered(llvm.LDSDirect, "wait_vdst wait_va_vdst wait_vm_vsrc", 0, 1, 2, 15, 16),
	flags(vector, "high"),
	numbered(vector, "bitop3", 0, 255, 256),
	numbered(vector, "scale_sel", 0, 7, 8, 15, 16),
	numbered(vector, "index_key", upTo(4)...),
	worded(vector, "matrix_a_fmt matrix_b_fmt", "MATRIX_FMT_", "FP8 BF8 FP6 BF6 FP4"),
	worded(vector, "matrix_a_scale matrix_b_scale", "MATRIX_SCALE_", "ROW0 ROW1"),
	worded(vector, "matrix_a_scale_fmt matrix_b_scale_fmt", "MATRIX_SCALE_FMT_", "E8 E5M3 E4M3"),
	flags(vector, "matrix_a_reuse matrix_b_reuse"),
	bitLists("op_sel op_sel_hi neg_lo neg_hi"),
	numbered(vector, "cbsz abid blgp", append(upTo(8), 15, 16)...),
	bitLists("neg"),
	numbered(vector, "byte_sel", upTo(4)...),
	flags(vector, "clamp"),
	numbered(vector, "mul div", upTo(5)...),
	numbered(vector, "wait_exp", 0, 7, 8),
	worded(llvm.SDWA, "dst_sel", "", "BYTE_0 BYTE_1 BYTE_2 BYTE_3 WORD_0 WORD_1 DWORD"),
	worded(llvm.SDWA, "dst_unused", "UNUSED_", "PAD SEXT PRESERVE"),
	worded(llvm.SDWA, "src0_sel src1_sel", "", "BYTE_0 BYTE_1 BYTE_2 BYTE_3 WORD_0 WORD_1 DWORD"),
	inField("dpp",
		[]candidate{{name: "quad_perm", units: llvm.DPP, syntax: isa.FourLanes}, {name: "dpp8", units: llvm.DPP, syntax: isa.EightLanes}},
		flags(llvm.DPP, "row_mirror row_half_mirror"),
		numbered(llvm.DPP, "row_shl row_shr row_ror row_share row_xmask row_newbcast", 0, 1, 15, 16),
		numbered(llvm.DPP, "wave_shl wave_shr wave_rol wave_ror", 0, 1, 2),
		numbered(llvm.DPP, "row_bcast", 14, 15, 16, 30, 31, 32)),
	numbered(llvm.DPP, "row_mask bank_mask", 0, 15, 16),
	numbered(llvm.DPP, "bound_ctrl fi", 0, 1, 2),
)

var candidateIndexes = func() map[string]int {
	indexes := map[string]int{}
	for i, c := range candidates {
		indexes[c.name] = i
	}
	return indexes
}()

func nameOf(modifier string) string {
	name, _, _ := strings.Cut(modifier, ":")
	return name
}

// modifierIndex finds a modifier's candidate, or is -1 for any other text.
func modifierIndex(modifier string) int {
	if i, found := candidateIndexes[nameOf(modifier)]; found {
		return i
	}
	return -1
}

func fieldOf(modifier string) string {
	if c := candidates[modifierIndex(modifier)]; c.field != "" {
		return c.field
	}
	return nameOf(modifier)
}

func (c *candidate) spell(value int64) string {
	switch c.syntax {
	case isa.Flag:
		return c.name
	case isa.Bits:
		if c.name == "neg" { // exactly three
			return fmt.Sprintf("neg:[%d,%d,%d]", value&1, value>>1&1, value>>2)
		}
		return fmt.Sprintf("%s:[%d,%d,%d,%d]", c.name, value&1, value>>1&1, value>>2&1, value>>3)
	case isa.FourLanes:
		return c.name + ":[0,1,2,3]"
	case isa.EightLanes:
		return c.name + ":[0,1,2,3,4,5,6,7]"
	}
	return fmt.Sprint(c.name, ":", value)
}

// firstTries are values of which any form that takes the modifier takes at least one.
func (c *candidate) firstTries() []string {
	switch {
	case c.name == "th":
		return []string{"th:TH_DEFAULT", "th:TH_ATOMIC_RETURN"}
	case c.words != nil:
		return []string{c.name + ":" + c.words[0]}
	case c.name == "row_bcast":
		return []string{c.spell(15)}
	case c.name == "op_sel_hi":
		return []string{c.spell(7), c.spell(0)}
	case c.field == "dpp" || c.name == "mul" || c.name == "div":
		return []string{c.spell(1)}
	}
	return []string{c.spell(0)}
}

// askRequiredModifiers leaves the seed with only the modifiers that it cannot do without.
func (f *form) askRequiredModifiers(q *questions) {
	for _, m := range f.seed.modifiers {
		q.ask(f.seed.without(m).String(), func(answer llvm.Answer) {
			if answer.Opcode == f.facts.Opcode {
				f.seed = f.seed.without(m)
			}
		})
	}
}

// askModifiers finds the modifiers that the form takes, and keeps one valid spelling of each.
func (f *form) askModifiers(q *questions) {
	for i := range candidates {
		c := &candidates[i]
		if !f.facts.Flags.Has(c.units) {
			continue
		}
		tries := c.firstTries()
		inSeed := slices.IndexFunc(f.seed.modifiers, func(m string) bool { return fieldOf(m) == fieldOf(c.name) })
		if inSeed >= 0 && nameOf(f.seed.modifiers[inSeed]) == c.name {
			tries = f.seed.modifiers[inSeed : inSeed+1]
		}
		for _, text := range tries {
			q.ask(f.seed.with(text).String(), func(answer llvm.Answer) {
				if answer.Opcode == f.facts.Opcode && !slices.ContainsFunc(f.examples, func(m string) bool { return nameOf(m) == c.name }) {
					f.modifiers = append(f.modifiers, isa.Modifier{Name: c.name, Syntax: c.syntax, Required: inSeed >= 0})
					f.examples = append(f.examples, text)
				}
			})
		}
	}
}

func (f *form) askValues(q *questions) {
	for i := range f.modifiers {
		m := &f.modifiers[i]
		c := &candidates[modifierIndex(m.Name)]
		f.askRanges(q, c.numbers, func(n int64) line { return f.seed.with(c.spell(n)) }, &m.Ranges)
		for _, word := range c.words {
			l := f.seed.with(c.name + ":" + word)
			if strings.HasSuffix(word, "_BYPASS") { // it means something only at the widest scope
				l = l.with("scope:SCOPE_SYS")
			}
			q.ask(l.String(), func(answer llvm.Answer) {
				if f.accepts(answer) {
					m.Words = append(m.Words, word)
				}
			})
		}
	}
}

// askOrder finds, for each modifier, those that may not come before it.
func (f *form) askOrder(q *questions) {
	for i, later := range f.examples {
		for j, earlier := range f.examples {
			if fieldOf(earlier) == fieldOf(later) {
				f.modifiers[i].NotAfter |= 1 << j
				continue
			}
			l := f.seed.with(earlier, later)
			if a, b := slices.Index(l.modifiers, earlier), slices.Index(l.modifiers, later); a > b {
				l.modifiers[a], l.modifiers[b] = later, earlier
			}
			q.ask(l.String(), func(answer llvm.Answer) {
				if !f.accepts(answer) {
					f.modifiers[i].NotAfter |= 1 << j
				}
			})
		}
	}
}
