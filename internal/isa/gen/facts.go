package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/isa"
	"ldsperf/internal/isa/llvm"
)

// variant matches what the name of a pseudo opcode says of encoding and addressing, and not of the operation.
var variant = regexp.MustCompile(`_(e32|e64|dpp8?|sdwa|t16|fake16|nosdst|vgprcd|mac|w32|w64|twoaddr|threeaddr|agpr|f[468]_f[468]|op_sel|OP_SEL|opsel|pseudo|` +
	`OFFSET|OFFEN|IDXEN|BOTHEN|ADDR64|VBUFFER|TFE|SADDR|ST|SVS|IMM|SGPR|M0|D2|OPT|gfx12|gfx1250)$`)

// operationOf names an operation after its pseudo opcode, which is the same for all its spellings on all GPUs.
func operationOf(f *form) string {
	name := f.facts.Pseudo
	for previous := ""; name != previous; {
		previous, name = name, variant.ReplaceAllString(name, "")
		if f.facts.Flags.Has(llvm.DS) {
			name = strings.TrimSuffix(name, "_gfx9")
		} else {
			name = strings.TrimSuffix(name, "_RTN")
		}
	}
	return strings.ToLower(name)
}

// nameOperations gives each form its operation. A form that has no pseudo opcode borrows from another of its mnemonic.
func nameOperations(forms []*form) {
	named := map[string]*form{}
	for _, f := range forms {
		if f.facts.Pseudo != f.facts.Opcode && !f.facts.Flags.Has(llvm.Image) && f.dualRole() == "" {
			if f.operation = operationOf(f); named[f.seed.mnemonic] == nil {
				named[f.seed.mnemonic] = f
			}
		}
	}
	for _, f := range forms {
		if f.operation != "" {
			continue
		}
		f.operation = strings.Replace(f.seed.mnemonic, "v_dual_", "v_", 1)
		if lender := named[f.operation]; lender != nil {
			f.operation, f.facts.Properties = lender.operation, lender.facts.Properties
		}
	}
}

// unitTraits are tried in order, since LLVM marks a load into LDS as VALU too, and a global access as flat too.
var unitTraits = []struct {
	flags  llvm.Flags
	traits isa.Traits
}{
	{llvm.TensorCount, isa.Tensor}, {llvm.Buffer, isa.Buffer}, {llvm.Global, isa.Global}, {llvm.Scratch, isa.Scratch}, {llvm.Flat, isa.Flat},
	{llvm.Image, isa.Image}, {llvm.DS, isa.LDS}, {llvm.SMEM, isa.SMEM}, {llvm.Export, isa.Export}, {llvm.LDSDirect, isa.Interpolation},
	{llvm.MAI, isa.MFMA}, {llvm.DOT, isa.DOT}, {llvm.VALU, isa.VALU}, {llvm.SALU, isa.SALU},
}

var (
	flagTraits = map[llvm.Flags]isa.Traits{
		llvm.Transcendental: isa.Transcendental, llvm.DPP: isa.DPP, llvm.SDWA: isa.SDWA, llvm.Packed: isa.Packed,
		llvm.WMMA: isa.WMMA, llvm.SparseWMMA: isa.WMMA | isa.Sparse, llvm.AsyncCount: isa.Async,
		llvm.VINTRP | llvm.VINTERP: isa.Interpolation, llvm.Atomic: isa.Atomic,
	}
	propertyTraits = map[string]isa.Traits{
		"load": isa.Load, "store": isa.Store, "branch": isa.Branch, "conditional": isa.Conditional, "call": isa.Call,
		"compare": isa.Compare, "dgemm": isa.DGEMM, "xdl": isa.XDL,
	}
)

func (f *form) traits() (traits isa.Traits) {
	for _, unit := range unitTraits {
		if f.facts.Flags.Has(unit.flags) {
			traits = unit.traits
			break
		}
	}
	for flags, trait := range flagTraits {
		if f.facts.Flags.Has(flags) {
			traits |= trait
		}
	}
	for _, property := range f.facts.Properties {
		traits |= propertyTraits[property]
	}
	return traits
}

// roles says, of each operand, whether it is written and read, and returns the registers that no operand stands for.
func (f *form) roles() (operands []isa.Operand, implicitWrites, implicitReads []string) {
	implicit := func(registers []string) (names []string) {
		for _, register := range registers {
			if name, isImplicit := strings.CutPrefix(register, "+"); isImplicit && !strings.HasSuffix(name, "cnt") {
				names = append(names, strings.TrimSuffix(strings.ToLower(name), "_lo"))
			}
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	implicitWrites, implicitReads = implicit(f.facts.Writes), implicit(f.facts.Reads)
	claim := func(list *[]string, name string) bool {
		before := len(*list)
		*list = slices.DeleteFunc(*list, func(other string) bool { return other == name })
		return len(*list) < before
	}
	operands = slices.Clone(f.operands)
	for i, seed := range f.seed.operands {
		file, first, width, _ := parseRegister(seed)
		names := func(register string) bool {
			start, _, _ := strings.Cut(register, "_")
			return start == fmt.Sprint(strings.ToUpper(file), "GPR", first)
		}
		switch name := strings.TrimSuffix(seed, "_lo"); {
		case width > 0:
			operands[i].Written, operands[i].Read = slices.ContainsFunc(f.facts.Writes, names), slices.ContainsFunc(f.facts.Reads, names)
		case name == "vcc" && slices.Contains(f.facts.Writes, strings.ToUpper(seed)):
			operands[i].Written = true
		case name == "vcc" && i < 2 && claim(&implicitWrites, name): // a field that is not encoded: the text names an implicit register
			operands[i].Written = true
		default:
			claim(&implicitReads, name)
			operands[i].Read = true
		}
	}
	return operands, implicitWrites, implicitReads
}
