package hazard

import (
	"slices"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
)

// A role is what an instruction does with a register. An operand may have several.
type role uint16

const (
	result       role = 1 << iota // written, and named
	sideEffect                    // written without being named
	source                        // read, and named
	implied                       // read without being named
	kept                          // a result that is merged with the register's old value
	factor                        // a matrix or DOT source other than C
	addend                        // C
	fetched                       // an MFMA's factor, or any named operand of another instruction
	constant                      // a source other than a carry-in
	firstSource                   // of any instruction
	laneSelect                    // of v_readlane and v_writelane
	wideData                      // more than two dwords on their way to memory
	earlyM0                       // m0, read before a scalar write to it can have landed
	zeroFlag                      // vcc or exec, read as vccz or execz
	settingRead                   // a hardware register
	settingWrite                  // likewise

	written = result | sideEffect
	read    = source | kept
	anyRole = ^role(0)
)

type operand struct {
	isa.Registers
	roles role
}

// The ranges that rules are about.
var (
	vgprs       = isa.Registers{First: isa.FirstVGPR, Count: isa.FirstAGPR - isa.FirstVGPR}
	vectors     = isa.Registers{First: isa.FirstVGPR, Count: isa.FirstSGPR - isa.FirstVGPR}
	sgprs       = isa.Registers{First: isa.FirstSGPR, Count: isa.VCC - isa.FirstSGPR}
	sgprsAndVCC = isa.Registers{First: isa.FirstSGPR, Count: sgprs.Count + 2}
	scalars     = isa.Registers{First: isa.FirstSGPR, Count: isa.SCC - isa.FirstSGPR}
	// ordinaryScalars are the SGPRs, vcc and the trap registers: all but m0 and exec.
	ordinaryScalars = isa.Registers{First: isa.FirstSGPR, Count: isa.M0 - isa.FirstSGPR}
	vcc             = isa.Registers{First: isa.VCC, Count: 2}
	exec            = isa.Registers{First: isa.EXEC, Count: 2}
	m0              = isa.Registers{First: isa.M0, Count: 1}

	mode       = isa.Register(isa.MODE)
	trapStatus = isa.Register(isa.FirstHardware + 3)
)

// appendOperands lists the registers that an instruction uses, with their roles.
func appendOperands(list []operand, in *asm.Instruction) []operand {
	for i, o := range in.Operands {
		switch {
		case o.Kind == asm.RegisterOperand:
			list = append(list, operand{o.Registers, namedRoles(in, i)})
		case o.Needs.Has(isa.ZeroFlag):
			list = append(list, operand{isa.Registers{First: uint16(o.Value), Count: 2}, zeroFlag})
		case o.Needs.Has(isa.LDSDirect):
			list = append(list, operand{m0, earlyM0})
		}
	}
	if in.Second != nil {
		list = appendOperands(list, in.Second)
	}
	list = addRole(list, in.Writes, result, sideEffect)
	list = addRole(list, in.Reads, source, implied)
	if readsM0Early(in) {
		list = append(list, operand{m0, earlyM0})
	}
	if field := in.HardwareField(); in.Tagged(isa.SetsHardwareReg) {
		list = append(list, operand{field.Registers, settingWrite})
	} else if field.Registers.Count > 0 {
		list = append(list, operand{field.Registers, settingRead})
	}
	return list
}

// addRole gives a role to those of the registers that no operand has in the named one.
func addRole(list []operand, registers []isa.Registers, named, unnamed role) []operand {
	for _, r := range registers {
		if !slices.ContainsFunc(list, func(o operand) bool { return o.Registers == r && o.roles&named != 0 }) {
			list = append(list, operand{r, unnamed})
		}
	}
	return list
}

func namedRoles(in *asm.Instruction, index int) (roles role) {
	multiplies := in.Has(isa.MFMA | isa.WMMA | isa.DOT)
	nth := index - in.Dests
	switch {
	case nth >= 0:
		roles = source
	case in.Has(isa.Accumulates) && multiplies:
		roles = result | source | addend
	case in.Has(isa.Accumulates), in.Dests == len(in.Operands) && in.Dests == 2, in.Has(isa.Returns) && in.Has(isa.Buffer|isa.Image|isa.SMEM):
		roles = result | source
	case in.Has(isa.Merges) && !in.Has(isa.SDWA) && index == 0:
		roles = result | kept
	default:
		roles = result
	}
	switch {
	case nth == 2 && multiplies && !in.Has(isa.Accumulates):
		roles |= addend
	case nth >= 0 && multiplies:
		roles |= factor
	case nth == 0:
		roles |= firstSource
	case nth == 1 && in.Has(isa.ReadLane|isa.WriteLane):
		roles |= laneSelect
	}
	if roles&factor != 0 || !in.Has(isa.MFMA) {
		roles |= fetched
	}
	if roles&source != 0 && (nth != 2 || !in.Tagged(isa.HasCarryIn)) {
		roles |= constant
	}
	isData := in.Has(isa.Buffer) && index == 0 || in.Has(isa.Flat|isa.Global|isa.Scratch) && nth == 1
	if r := in.Register(index); isData && in.Has(isa.Store|isa.Atomic) && r.IsVector() && r.Count > 2 {
		roles |= wideData
	}
	return roles
}

func readsM0Early(in *asm.Instruction) bool {
	switch {
	case !m0.OverlapsAny(in.Reads):
		return false
	case in.Has(isa.LDS):
		_, global := in.Modifier("gds")
		return global || !in.Tagged(isa.ReadsM0Late)
	}
	return in.Has(isa.IntoLDS|isa.FromLDS|isa.Message) || in.Tagged(isa.ReadsM0Early)
}
