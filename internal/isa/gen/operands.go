package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/isa"
	"ldsperf/internal/isa/llvm"
)

var registerText = regexp.MustCompile(`^([vas])(?:(\d+)|\[(\d+):(\d+)\])(\.l)?$`)

// parseRegister reads a seed's numbered register. The width is 0 for any other operand.
func parseRegister(text string) (file string, first, width int, half string) {
	parts := registerText.FindStringSubmatch(text)
	if parts == nil {
		return "", 0, 0, ""
	}
	first, _ = strconv.Atoi(parts[2] + parts[3])
	last, _ := strconv.Atoi(parts[2] + parts[4])
	return parts[1], first, last - first + 1, parts[5]
}

func widthOf(operand string) int {
	_, _, width, _ := parseRegister(operand)
	return max(width, map[string]int{"vcc": 2, "vcc_lo": 1, "exec": 2, "exec_lo": 1, "m0": 1, "null": 1}[operand])
}

func spellRange(file string, first, width int) string {
	if width == 1 {
		return fmt.Sprint(file, first)
	}
	return fmt.Sprintf("%s[%d:%d]", file, first, first+width-1)
}

// constantProbes has one number of each kind. A source holds it inline if LLVM prints it back in the short way.
var constantProbes = []struct {
	kind         isa.Kinds
	text, inline string
}{
	{isa.SmallInteger, "1", "1"},
	{isa.Wrapped16, "0xfff0", "-16"},
	{isa.Wrapped32, "0xfffffff0", "-16"},
	{isa.Float16Bits, "0x3c00", "1.0"},
	{isa.BFloat16Bits, "0x3f80", "1.0"},
	{isa.Float32Bits, "0x3f800000", "1.0"},
	{isa.Float64Bits, "0x3ff0000000000000", "1.0"},
	{isa.Integer16, "0x1234", ""},
	{isa.Integer32, "0x12345678", ""},
	{isa.Integer64, "0x123456789", ""},
	{isa.InlineFloat, "1.0", "1.0"},
	{isa.SmallFloat, "1.5", ""},
	{isa.LargeFloat, "1048576.0", ""},
	{isa.Relocation, "symbol+1", ""},
	{isa.NegatedConstant, "neg(1.0)", ""},
	{isa.ExtendedConstant, "sext(1)", ""},
}

// registerProbes has one operand of each kind that could stand where the seed has a register.
func registerProbes(seed string) map[string]isa.Kinds {
	file, first, _, half := parseRegister(seed)
	width := widthOf(seed)
	vector, scalar := first, 40
	if file != "v" && file != "a" {
		file, vector = "v", 64
	}
	probes := map[string]isa.Kinds{
		spellRange("v", vector, width): isa.VGPR, spellRange("a", vector, width): isa.AGPR,
		spellRange("s", scalar, width): isa.SGPR, spellRange("ttmp", 0, width): isa.TTMP,
		"null": isa.Null, "off": isa.Off, "src_scc": isa.IsSCC, "src_vccz": isa.ZeroFlag, "src_shared_base": isa.Aperture,
		"src_pops_exiting_wave_id": isa.WaveID, "src_lds_direct": isa.LDSDirect,
		"src_flat_scratch_base_lo": isa.ScratchBaseLow, "src_flat_scratch_base_hi": isa.ScratchBaseHigh,
		"neg(" + seed + ")": isa.Negated, "abs(" + seed + ")": isa.Absolute, "sext(" + seed + ")": isa.SignExtended,
	}
	probes[spellRange(file, vector+128, width)+half] = isa.Above127
	if width > 1 {
		probes[spellRange(file, vector+1, width)] = isa.OddStart
	}
	for name, kind := range map[string]isa.Kinds{"vcc": isa.IsVCC, "exec": isa.IsEXEC, "flat_scratch": isa.IsFlatScratch, "xnack_mask": isa.IsXNACKMask} {
		switch width {
		case 1:
			probes[name+"_lo"] = kind
		case 2:
			probes[name] = kind
		}
	}
	if width == 1 {
		register := spellRange("v", vector, 1)
		probes[register+".l"], probes[register+".h"] = isa.LowHalf, isa.HighHalf
		probes["vcc_hi"], probes["exec_hi"], probes["m0"] = isa.IsVCCHigh, isa.IsEXECHigh, isa.IsM0
	}
	return probes
}

var syntaxProbes = map[string]isa.Kinds{
	"off": isa.Off, "hwreg(1)": isa.HardwareRegister, "sendmsg(1)": isa.MessageID, "gpr_idx(DST)": isa.IndexMode,
	"depctr_sa_sdst(0)": isa.Dependencies, "instid0(NO_DEP)": isa.Delay,
}

// wordOperands are known by their seeds, since as probes they would pass for symbols.
var wordOperands = map[string]isa.Kinds{"mrt0": isa.ExportTarget, "attr0.x": isa.Attribute, "p10": isa.Parameter}

// fieldBounds has the ends of a field of each width, signed and not, and the numbers just beyond them.
var fieldBounds = func() []int64 {
	bounds := []int64{math.MinInt64, math.MaxInt64, -17, -16, 64, 65}
	for bits := range 33 {
		bounds = append(bounds, -(1<<bits)-1, -(1 << bits), 1<<bits-1, 1<<bits)
	}
	slices.Sort(bounds)
	return slices.Compact(bounds)
}()

// askRanges records which of some ascending numbers are taken. Those between two that are, are taken to be too.
func (f *form) askRanges(q *questions, numbers []int64, spell func(int64) line, ranges *[]isa.Range) {
	extends := false
	for _, number := range numbers {
		q.ask(spell(number).String(), func(answer llvm.Answer) {
			switch taken := f.accepts(answer); {
			case taken && extends:
				(*ranges)[len(*ranges)-1].Last = number
			case taken:
				*ranges, extends = append(*ranges, isa.Range{First: number, Last: number}), true
			default:
				extends = false
			}
		})
	}
}

func (f *form) askOperands(q *questions) {
	f.operands = make([]isa.Operand, len(f.seed.operands))
	for i, seed := range f.seed.operands {
		operand := &f.operands[i]
		operand.Width, operand.Accepts = widthOf(seed), wordOperands[seed]
		if operand.Accepts != 0 {
			continue
		}
		probes := syntaxProbes
		if operand.Width > 0 {
			probes = registerProbes(seed)
		} else if seed != "off" {
			f.askRanges(q, fieldBounds, func(n int64) line { return f.seed.withOperand(i, fmt.Sprint(n)) }, &operand.Ranges)
		}
		for text, kind := range probes {
			q.ask(f.seed.withOperand(i, text).String(), func(answer llvm.Answer) {
				// Where a symbol is taken, so is any word that is not a register's name on this GPU.
				if (f.accepts(answer) || answer.Complaint == "invalid op_sel operand") && (kind != isa.Off || f.facts.Flags.Has(llvm.Export) || seed == "off") {
					operand.Accepts |= kind
				}
			})
		}
		for _, probe := range constantProbes {
			q.ask(f.seed.withOperand(i, probe.text).String(), func(answer llvm.Answer) {
				if f.accepts(answer) {
					operand.Accepts |= probe.kind
				}
				if answer.Opcode == f.facts.Opcode && operand.Width > 0 && slices.Contains(parseLine(f.ownHalf(answer.Text)).operands, probe.inline) {
					operand.Inline |= probe.kind
				}
			})
		}
	}
	f.askOmissions(q)
}

// askOmissions finds the operands that may be left out: constants, and those that can only be vcc.
func (f *form) askOmissions(q *questions) {
	var optional uint8
	for i, seed := range f.seed.operands {
		if strings.HasPrefix(seed, "vcc") || widthOf(seed) == 0 && seed != "off" {
			optional |= 1 << i
		}
	}
	for omitted := optional; omitted != 0; omitted = (omitted - 1) & optional {
		l := f.seed
		l.operands = nil
		for i, operand := range f.seed.operands {
			if omitted>>i&1 == 0 {
				l.operands = append(l.operands, operand)
			}
		}
		q.ask(l.String(), func(answer llvm.Answer) {
			if answer.Opcode == f.facts.Opcode {
				f.omissions = append(f.omissions, omitted)
			}
		})
	}
}
