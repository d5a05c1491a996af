package asm

import (
	"math/bits"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// flagModifiers have no value, so only their names tell them from symbols.
	flagModifiers = wordSet(`offen idxen addr64 glc slc dlc scc sc0 sc1 nt nv lds gds tfe lwe swz unorm da r128 a16 d16 clamp high
		done compr vm row_en row_mirror row_half_mirror scale_offset matrix_a_reuse matrix_b_reuse`)
	// The assembler reads the flags of a cache policy as one operand.
	cachePolicy = wordSet(`glc slc dlc scc sc0 sc1 nt`)
	// wordModifiers take names of their own, which are not symbols.
	wordModifiers = wordSet(`th scope dim dst_sel dst_unused src0_sel src1_sel
		matrix_a_fmt matrix_b_fmt matrix_a_scale matrix_b_scale matrix_a_scale_fmt matrix_b_scale_fmt`)
)

func (m *Modifier) isNumberedFormat() bool {
	return (m.Name == "format" || m.Name == "dfmt" || m.Name == "nfmt") && !strings.HasPrefix(m.Text, "[")
}

// joinFormatFields turns "dfmt:4, nfmt:7", which is how GPUs before gfx11 may give a format, into the one modifier that the table has.
func (d *Decoder) joinFormatFields(modifiers []Modifier) []Modifier {
	format, given := Modifier{Name: "format", Resolved: true, syntax: isa.Number}, 0
	for ; given < len(modifiers) && d.gpu.Generation() < target.GFX11; given++ {
		m := modifiers[given]
		largest, isField := map[string]int64{"dfmt": 15, "nfmt": 7}[m.Name]
		if !isField {
			break
		}
		if m.Value < 0 || m.Value > largest {
			d.refuse("%s is %d; use 0 to %d", m.Name, m.Value, largest)
		}
		format.Resolved, format.Text = format.Resolved && m.Resolved, format.Text+" "+m.Text
	}
	if given == 0 {
		return modifiers
	}
	return slices.Replace(modifiers, 0, given, format)
}

// modifier reads a modifier if one is next.
func (d *Decoder) modifier(in *Instruction) (m Modifier, ok bool) {
	start := d.pos
	name := strings.ToLower(d.word())
	if name == "" || !d.nextIs(':') || strings.HasPrefix(strings.TrimLeft(d.text[d.pos:], " \t"), "::") {
		m.Name = name
		if !flagModifiers[name] {
			m.Name, m.off = strings.CutPrefix(name, "no")
		}
		if !flagModifiers[m.Name] {
			d.pos = start
			return m, false
		}
		d.respell(name)
		return m, true
	}
	d.respell(name)
	d.expect(':')
	d.peek()
	m.Name, m.syntax, d.unresolved, start = name, isa.Number, "", d.pos
	switch {
	case name == "format" && d.accept('['):
		d.bufferFormat()
	case d.accept('['):
		d.list(in, &m)
	case in.Op() == isa.LDSSwizzle && d.acceptCall("swizzle"):
		m.Value = d.swizzle()
	case wordModifiers[name] && d.modifierWord(&m):
		return m, true
	default:
		m.Value = d.expression()
	}
	m.Text, m.Resolved = strings.TrimSpace(d.text[start:d.pos]), d.unresolved == ""
	return m, true
}

// modifierWord reads a value such as WORD_1 or 2D, unless a number or a symbol is next.
func (d *Decoder) modifierWord(m *Modifier) bool {
	start := d.pos
	word := d.word()
	isNumber := word == "" || isDigit(word[0]) && m.Name != "dim"
	if !isNumber && d.symbols != nil {
		_, isNumber = d.symbols(word)
	}
	if isNumber {
		d.pos = start
		return false
	}
	m.Text, m.isWord = strings.ToUpper(word), true
	d.respell(m.Text)
	return true
}

// list reads the rest of "[0,1,1]", and packs its items into the value.
func (d *Decoder) list(in *Instruction, m *Modifier) {
	itemBits, fewest, most := 1, 1, 4
	m.syntax = isa.Bits
	switch m.Name {
	case "quad_perm":
		m.syntax, itemBits, fewest = isa.FourLanes, 2, 4
	case "dpp8":
		m.syntax, itemBits, fewest, most = isa.EightLanes, 3, 8, 8
	}
	count, largest := 0, int64(1)<<itemBits-1
	for more := true; more; more = d.accept(',') {
		item := d.expression()
		if item < 0 || item > largest {
			d.refuse("%s of %s has %d; use 0 to %d", m.Name, in.Name, item, largest)
		}
		m.Value |= item & largest << (count * itemBits)
		count++
	}
	d.expect(']')
	if count < fewest || count > most {
		d.refuse("%s of %s has %d items and takes %d", m.Name, in.Name, count, min(max(count, fewest), most))
	}
}

// bufferFormat reads the rest of "[BUF_DATA_FORMAT_32, BUF_NUM_FORMAT_FLOAT]".
func (d *Decoder) bufferFormat() {
	var names []string
	for more := true; more; more = d.accept(',') {
		name := strings.ToUpper(d.word())
		d.respell(name)
		names = append(names, name)
	}
	d.expect(']')
	// The table has a format as LLVM prints it: the data's part first, and no part that is the default.
	slices.Sort(names)
	if len(names) == 2 && names[1] == "BUF_NUM_FORMAT_UNORM" {
		names = names[:1]
	} else if len(names) == 2 && names[0] == "BUF_DATA_FORMAT_8" {
		names = names[1:]
	}
	format := strings.Join(names, ",")
	if _, found := d.set.Keyword(isa.BufferFormats, format); !found {
		d.refuse("%s has no buffer format %s", d.gpu, diag.Quote(format))
	}
}

// swizzle reads the rest of "swizzle(SWAP, 16)", and returns the offset that encodes it.
func (d *Decoder) swizzle() (offset int64) {
	argument := func(least, most int64) int64 {
		d.expect(',')
		return d.bounded("an argument of swizzle", least, most)
	}
	groupSize := func(least, most int64) int64 {
		size := argument(least, most)
		if bits.OnesCount64(uint64(size)) != 1 {
			d.refuse("a group of swizzle has %d lanes; use a power of two", size)
		}
		return size
	}
	// A lane reads from the lane whose number is (lane & and | or) ^ xor.
	masks := func(and, or, xor int64) int64 { return and | or<<5 | xor<<10 }
	mode := strings.ToUpper(d.word())
	d.respell(mode)
	switch mode {
	case "QUAD_PERM":
		offset = 0x8000
		for lane := range 4 {
			offset |= argument(0, 3) << (2 * lane)
		}
	case "BITMASK_PERM":
		d.expect(',')
		d.expect('"')
		pattern := strings.ToLower(d.word())
		d.respell(pattern)
		d.expect('"')
		if len(pattern) != 5 || strings.Trim(pattern, "01pi") != "" {
			d.refuse("the mask of swizzle is %s; use five of 0, 1, p and i", diag.Quote(pattern))
		}
		for _, c := range pattern {
			offset = offset<<1 | map[rune]int64{'1': masks(0, 1, 0), 'p': masks(1, 0, 0), 'i': masks(1, 0, 1)}[c]
		}
	case "BROADCAST":
		size := groupSize(2, 32)
		offset = masks(32-size, argument(0, size-1), 0)
	case "SWAP":
		offset = masks(31, 0, groupSize(1, 16))
	case "REVERSE":
		offset = masks(31, 0, groupSize(2, 32)-1)
	case "FFT":
		offset = 0xe000 | argument(0, 31)
	case "ROTATE":
		offset = 0xc000 | argument(0, 1)<<10
		offset |= argument(0, 31) << 5
	default:
		d.refuse("swizzle has no mode %s", diag.Quote(mode))
		d.pos += max(strings.IndexByte(d.text[d.pos:], ')'), 0)
	}
	d.expect(')')
	return offset & 0xffff
}
