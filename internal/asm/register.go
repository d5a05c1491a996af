package asm

import (
	"strconv"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

const widestOperand = 32

// registerFile is registers that are named by number.
type registerFile struct {
	first, size int64
	kind        isa.Kinds
}

// fileOf returns the file that has a prefix, with as many registers as the target can name. Its size is 0 if there is none.
func fileOf(gpu target.ID, prefix string) registerFile {
	switch prefix {
	case "v":
		if gpu.Has(target.VGPRBanks) {
			return registerFile{isa.FirstVGPR, 1024, isa.VGPR}
		}
		return registerFile{isa.FirstVGPR, 256, isa.VGPR}
	case "a", "acc":
		return registerFile{isa.FirstAGPR, 256, isa.AGPR}
	case "s":
		if gpu.Generation() == target.GFX9 {
			return registerFile{isa.FirstSGPR, 102, isa.SGPR}
		}
		return registerFile{isa.FirstSGPR, 106, isa.SGPR}
	case "ttmp":
		return registerFile{isa.FirstTTMP, 16, isa.TTMP}
	}
	return registerFile{}
}

func named(kind isa.Kinds, first, count uint16) Operand {
	return Operand{Needs: kind, Registers: isa.Registers{First: first, Count: count}}
}

func special(kind isa.Kinds, which int64) Operand {
	return Operand{Kind: Special, Needs: kind, Value: which}
}

// namedOperands are the registers that have names, and the other words that stand where a register could.
// The value of a Special is the register that it tests, or else tells it from others of its kind.
var namedOperands = func() map[string]Operand {
	operands := map[string]Operand{
		"vcc": named(isa.IsVCC, isa.VCC, 2), "vcc_lo": named(isa.IsVCC, isa.VCC, 1), "vcc_hi": named(isa.IsVCCHigh, isa.VCC+1, 1),
		"exec": named(isa.IsEXEC, isa.EXEC, 2), "exec_lo": named(isa.IsEXEC, isa.EXEC, 1), "exec_hi": named(isa.IsEXECHigh, isa.EXEC+1, 1),
		"flat_scratch":    named(isa.IsFlatScratch, isa.FlatScratch, 2),
		"flat_scratch_lo": named(isa.IsFlatScratch, isa.FlatScratch, 1),
		"flat_scratch_hi": named(isa.IsFlatScratch, isa.FlatScratch+1, 1),
		"xnack_mask":      named(isa.IsXNACKMask, isa.XNACKMask, 2),
		"xnack_mask_lo":   named(isa.IsXNACKMask, isa.XNACKMask, 1),
		"xnack_mask_hi":   named(isa.IsXNACKMask, isa.XNACKMask+1, 1),
		"m0":              named(isa.IsM0, isa.M0, 1),
		"null":            {Kind: Off, Needs: isa.Null},
		"off":             {Kind: Off, Needs: isa.Off},

		"src_flat_scratch_base_lo": special(isa.ScratchBaseLow, 0),
		"src_flat_scratch_base_hi": special(isa.ScratchBaseHigh, 0),
	}
	for name, operand := range map[string]Operand{
		"scc": named(isa.IsSCC, isa.SCC, 1), "vccz": special(isa.ZeroFlag, isa.VCC), "execz": special(isa.ZeroFlag, isa.EXEC),
		"shared_base": special(isa.Aperture, SharedBase), "shared_limit": special(isa.Aperture, SharedLimit),
		"private_base": special(isa.Aperture, PrivateBase), "private_limit": special(isa.Aperture, PrivateLimit),
		"pops_exiting_wave_id": special(isa.WaveID, 0), "lds_direct": special(isa.LDSDirect, isa.M0),
	} {
		operands[name], operands["src_"+name] = operand, operand
	}
	return operands
}()

// The values of the apertures' operands.
const (
	SharedBase = iota
	SharedLimit
	PrivateBase
	PrivateLimit
)

// register reads a register operand, or a named one, if that is next.
func (d *Decoder) register() (operand Operand, ok bool) {
	start := d.pos
	written := d.word()
	word := strings.ToLower(written)
	if word != written && d.symbols != nil {
		if _, isSymbol := d.symbols(written); isSymbol { // A0 may be a constant
			d.pos = start
			return operand, false
		}
	}
	name, half := cutHalf(word)
	digits := len(name)
	for digits > 0 && isDigit(name[digits-1]) {
		digits--
	}
	file := fileOf(d.gpu.ID, name[:digits])
	var first, last int64
	switch {
	case file.size > 0 && digits < len(name):
		d.respell(word)
		first, _ = strconv.ParseInt(name[digits:], 10, 64) // too many digits give the largest value
		last = first
	case file.size > 0 && half == 0 && d.nextIs('['):
		d.respell(word)
		first, last, half = d.registerRange()
	default:
		if operand, ok = namedOperands[word]; ok {
			d.respell(word)
		} else {
			d.pos = start
		}
		return operand, ok
	}
	if first < 0 || last < first || last >= file.size || last-first >= widestOperand {
		d.fail("%s is out of range: %s has %s0 to %[3]s%d, and an operand up to %d of them",
			diag.Quote(strings.TrimSpace(d.text[start:d.pos])), d.gpu, name[:digits], file.size-1, widestOperand)
		return operand, true
	}
	if half != 0 && file.kind != isa.VGPR {
		d.refuse("%s names a half, which only VGPRs have", diag.Quote(strings.TrimSpace(d.text[start:d.pos])))
	}
	return numbered(file, first, last-first+1, half), true
}

// cutHalf splits ".l" or ".h" off a register's name.
func cutHalf(word string) (name string, half isa.Kinds) {
	if dot := len(word) - 2; dot > 0 && word[dot] == '.' {
		switch word[dot+1] {
		case 'l':
			return word[:dot], isa.LowHalf
		case 'h':
			return word[:dot], isa.HighHalf
		}
	}
	return word, 0
}

// registerRange reads "[4:7]" or "[4]", and a half after it.
func (d *Decoder) registerRange() (first, last int64, half isa.Kinds) {
	d.expect('[')
	first = d.expression()
	last = first
	if d.accept(':') {
		last = d.expression()
	}
	d.expect(']')
	if d.unresolved != "" {
		d.fail("%s has no value", diag.Quote(d.unresolved))
	}
	if d.pos+2 <= len(d.text) && d.text[d.pos] == '.' {
		suffix := strings.ToLower(d.text[d.pos : d.pos+2])
		if _, half = cutHalf("v" + suffix); half != 0 {
			d.pos += len(suffix)
			d.respell(suffix)
		}
	}
	return first, last, half
}

func numbered(file registerFile, first, count int64, half isa.Kinds) Operand {
	operand := named(file.kind|half, uint16(file.first+first), uint16(count))
	if file.kind == isa.VGPR && half != 0 {
		operand.Needs = half
	}
	if file.kind.Has(isa.VGPR | isa.AGPR) {
		if first%2 != 0 && count > 1 {
			operand.Needs |= isa.OddStart
		}
		if first > 127 {
			operand.Needs |= isa.Above127
		}
	}
	return operand
}

// registerList reads the rest of "[s0, s1]", which is another way to write a range.
func (d *Decoder) registerList(in *Instruction) (span Operand) {
	for more := true; more; more = d.accept(',') {
		next, _ := d.register()
		switch r := next.Registers; {
		case r.Count == 0:
			d.failExpecting("a register")
		case span.Registers.Count == 0:
			span = next
		case r.First != span.Registers.End() || r.Count != 1:
			d.fail("a list of registers in %s must name consecutive ones, one at a time", in.Name)
		default:
			span.Registers.Count++
		}
	}
	d.expect(']')
	if span.Registers.IsVector() && span.Registers.First%2 != 0 && span.Registers.Count > 1 {
		span.Needs |= isa.OddStart
	}
	return span
}
