package asm

import (
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
)

// keywordOperand reads an operand that has a syntax of its own, if the opcode takes one and it is next.
func (d *Decoder) keywordOperand(in *Instruction) (operand Operand, ok bool) {
	var accepts isa.Kinds
	for i := range in.Form.Operands {
		accepts |= in.Form.Operands[i].Accepts
	}
	if accepts < isa.HardwareRegister {
		return operand, false
	}
	start := d.pos
	word := strings.ToLower(d.word())
	_, isTarget := d.set.Keyword(isa.ExportTargets, word)
	isCall := d.nextIs('(')
	switch d.pos = start; {
	case accepts.Has(isa.HardwareRegister) && d.acceptCall("hwreg"):
		operand = Operand{Needs: isa.HardwareRegister, Value: d.hardwareRegister()}
	case accepts.Has(isa.MessageID) && d.acceptCall("sendmsg"):
		operand = Operand{Needs: isa.MessageID, Value: d.message()}
	case accepts.Has(isa.IndexMode) && d.acceptCall("gpr_idx"):
		operand = Operand{Needs: isa.IndexMode, Value: d.indexMode()}
	case accepts.Has(isa.Dependencies) && isCall:
		operand = Operand{Needs: isa.Dependencies, Value: d.dependencies()}
	case accepts.Has(isa.Delay) && isCall:
		operand = Operand{Needs: isa.Delay, Value: d.delay()}
	case accepts.Has(isa.ExportTarget) && isTarget:
		operand.Needs = isa.ExportTarget
	case accepts.Has(isa.Attribute) && attribute.MatchString(word):
		operand.Needs = isa.Attribute
	case accepts.Has(isa.Parameter) && (word == "p0" || word == "p10" || word == "p20"):
		operand.Needs = isa.Parameter
	default:
		return operand, false
	}
	if d.pos == start {
		d.respell(strings.ToLower(d.word()))
	}
	operand.Kind = Integer
	if d.unresolved != "" {
		operand.Kind = Symbol
	}
	return operand, true
}

var attribute = regexp.MustCompile(`^attr([12]?\d|3[0-2])\.[xyzw]$`)

// acceptCall reads a name, in any case, and the bracket after it, if they are next.
func (d *Decoder) acceptCall(name string) bool {
	start := d.pos
	if !strings.EqualFold(d.word(), name) || !d.nextIs('(') {
		d.pos = start
		return false
	}
	d.respell(name)
	return d.accept('(')
}

// bounded reads an expression, which must be within bounds if it has a value.
func (d *Decoder) bounded(what string, least, most int64) int64 {
	value := d.expression()
	if d.unresolved == "" && (value < least || value > most) {
		d.refuse("%s is %d; use %d to %d", what, value, least, most)
	}
	return value
}

// prefixed reads a name in upper case, if one that starts with any of the prefixes is next.
func (d *Decoder) prefixed(prefixes ...string) string {
	start := d.pos
	name := strings.ToUpper(d.word())
	if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		d.pos = start
		return ""
	}
	d.respell(name)
	return name
}

// lookUp gives a keyword's value. One that the GPU lacks leaves the operand without a value.
func (d *Decoder) lookUp(vocabulary isa.Vocabulary, what, name string) int64 {
	value, found := d.set.Keyword(vocabulary, name)
	if !found {
		d.refuse("%s has no %s %s", d.gpu, what, diag.Quote(name))
		d.unresolved = name
	}
	return value
}

// HardwareField is the bits of a hardware register that s_getreg or s_setreg reaches.
type HardwareField struct {
	Registers    isa.Registers // all of them, if the text does not say which
	First, Count int
}

// Mask has the field's bits.
func (f HardwareField) Mask() uint32 { return uint32((uint64(1)<<f.Count - 1) << f.First) }

// Overlaps reports whether the field may have any of some bits of a register.
func (f HardwareField) Overlaps(register uint16, first, count int) bool {
	return f.Registers.Overlaps(isa.Register(register)) && f.First < first+count && first < f.First+f.Count
}

// HardwareField returns what s_getreg or s_setreg reaches. For any other instruction it has no registers.
func (in *Instruction) HardwareField() HardwareField {
	index := 0
	if in.Op() == isa.GetHardwareReg {
		index = 1
	} else if !in.Tagged(isa.SetsHardwareReg) {
		return HardwareField{}
	}
	if index >= len(in.Operands) || in.Operands[index].Kind != Integer {
		return HardwareField{isa.Registers{First: isa.FirstHardware, Count: isa.RegisterCount - isa.FirstHardware}, 0, 32}
	}
	value := in.Operands[index].Value
	return HardwareField{isa.Register(isa.FirstHardware + uint16(value&63)), int(value >> 6 & 31), int(value>>11&31) + 1}
}

// hardwareRegister reads the rest of "hwreg(HW_REG_MODE)" or "hwreg(HW_REG_MODE, 0, 4)".
func (d *Decoder) hardwareRegister() int64 {
	var id, first int64
	count := int64(32)
	if name := d.prefixed("HW_REG_"); name != "" {
		id = d.lookUp(isa.HardwareRegisters, "hardware register", name)
	} else {
		id = d.bounded("the hardware register", 0, 63)
	}
	if d.accept(',') {
		first = d.bounded("the first bit", 0, 31)
		d.expect(',')
		count = d.bounded("the number of bits", 1, 32)
	}
	d.expect(')')
	return id&63 | first&31<<6 | (count-1)&31<<11
}

// message reads the rest of "sendmsg(MSG_GS, GS_OP_CUT, 0)", in which the last two are optional.
func (d *Decoder) message() (value int64) {
	name := d.prefixed("MSG_")
	if name == "" {
		value = d.bounded("the message", 0, 255)
	}
	if d.accept(',') {
		if operation := d.prefixed("GS_OP_", "SYSMSG_OP_"); operation != "" && name != "" {
			name += "," + operation
		} else if operation == "" {
			value |= d.bounded("the message's operation", 0, 7) << 4
		}
		if d.accept(',') {
			value |= d.bounded("the message's stream", 0, 3) << 8
		}
	}
	d.expect(')')
	if name != "" {
		value |= d.lookUp(isa.Messages, "message", name)
	}
	return value
}

// indexMode reads the rest of "gpr_idx(SRC0, DST)".
func (d *Decoder) indexMode() (value int64) {
	for more := !d.nextIs(')'); more; more = d.accept(',') {
		name := strings.ToUpper(d.word())
		d.respell(name)
		if bit := slices.Index([]string{"SRC0", "SRC1", "SRC2", "DST"}, name); bit >= 0 && value>>bit&1 == 0 {
			value |= 1 << bit
		} else {
			d.refuse("gpr_idx takes each of SRC0, SRC1, SRC2 and DST once, and not %s", diag.Quote(name))
		}
	}
	d.expect(')')
	return value
}

// delay reads "instid0(VALU_DEP_1) | instskip(NEXT)".
func (d *Decoder) delay() (value int64) {
	for more := true; more; more = d.accept('|') {
		field := strings.ToLower(d.word())
		d.respell(field)
		d.expect('(')
		name := strings.ToUpper(d.word())
		d.respell(name)
		d.expect(')')
		value |= d.lookUp(isa.Delays, "delay", field+"("+name+")")
	}
	return value
}
