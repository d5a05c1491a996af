package hazard

import (
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/asm"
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
	asm.Registers
	roles role
}

// The ranges that rules are about. Hardware registers are numbered after all others.
var (
	vgprs       = asm.Registers{First: asm.FirstVGPR, Count: asm.FirstAGPR - asm.FirstVGPR}
	vectors     = asm.Registers{First: asm.FirstVGPR, Count: asm.FirstSGPR - asm.FirstVGPR}
	sgprs       = asm.Registers{First: asm.FirstSGPR, Count: asm.VCC - asm.FirstSGPR}
	sgprsAndVCC = asm.Registers{First: asm.FirstSGPR, Count: sgprs.Count + 2}
	scalars     = asm.Registers{First: asm.FirstSGPR, Count: asm.SCC - asm.FirstSGPR}
	flatScratch = asm.Registers{First: asm.FirstSGPR + 102, Count: 2}
	vcc         = asm.Registers{First: asm.VCC, Count: 2}
	exec        = asm.Registers{First: asm.EXEC, Count: 2}
	m0          = asm.Registers{First: asm.M0, Count: 1}

	settings   = asm.Registers{First: asm.RegisterCount, Count: 64}
	mode       = setting(settingIDs["MODE"])
	trapStatus = setting(settingIDs["TRAPSTS"])
	vskip      = asm.Registers{First: settings.End(), Count: 1} // a bit of MODE
)

// appendOperands lists the registers that an instruction uses, with their roles.
func appendOperands(list []operand, in *asm.Instruction) []operand {
	for i, o := range in.Operands {
		if o.Kind == asm.RegisterOperand {
			list = append(list, operand{o.Registers, namedRoles(in, i)})
		} else if special, ok := specialSource(o); ok {
			list = append(list, special)
		}
	}
	if in.Second != nil {
		list = appendOperands(list, in.Second)
	}
	list = addRole(list, in.Writes, result, sideEffect)
	list = addRole(list, in.Reads, source, implied)
	if in.Has(asm.Flat | asm.Scratch) {
		list = append(list, operand{flatScratch, implied})
	}
	if readsM0Early(in) {
		list = append(list, operand{m0, earlyM0})
	}
	if in.Has(asm.SALU) {
		list = appendSettings(list, in)
	}
	return list
}

// addRole gives a role to those of the registers that no operand has in the named one.
func addRole(list []operand, registers []asm.Registers, named, unnamed role) []operand {
	for _, r := range registers {
		if !slices.ContainsFunc(list, func(o operand) bool { return o.Registers == r && o.roles&named != 0 }) {
			list = append(list, operand{r, unnamed})
		}
	}
	return list
}

func namedRoles(in *asm.Instruction, index int) (roles role) {
	multiplies := in.Has(asm.MFMA | asm.WMMA | asm.DOT)
	nth := index - in.Dests
	switch {
	case nth >= 0:
		roles = source
	case in.Has(asm.Accumulates) && multiplies:
		roles = result | source | addend
	case in.Has(asm.Accumulates), in.Dests == len(in.Operands) && in.Dests == 2, in.Has(asm.Returns) && in.Has(asm.Buffer|asm.Image|asm.SMEM):
		roles = result | source
	case in.Has(asm.Merges) && !in.Has(asm.SDWA) && index == 0:
		roles = result | kept
	default:
		roles = result
	}
	switch {
	case nth == 2 && multiplies && !in.Has(asm.Accumulates):
		roles |= addend
	case nth >= 0 && multiplies:
		roles |= factor
	case nth == 0:
		roles |= firstSource
	case nth == 1 && in.Has(asm.ReadLane|asm.WriteLane):
		roles |= laneSelect
	}
	if roles&factor != 0 || !in.Has(asm.MFMA) {
		roles |= fetched
	}
	if roles&source != 0 && (nth != 2 || !hasPrefix(in.Name, "v_addc_", "v_subb_")) {
		roles |= constant
	}
	isData := in.Has(asm.Buffer) && index == 0 || in.Has(asm.Flat|asm.Global|asm.Scratch) && nth == 1
	if r := in.Register(index); isData && in.Has(asm.Store|asm.Atomic) && r.IsVector() && r.Count > 2 {
		roles |= wideData
	}
	return roles
}

var specialSources = map[string]operand{"vccz": {vcc, zeroFlag}, "execz": {exec, zeroFlag}, "lds_direct": {m0, earlyM0}}

func specialSource(o asm.Operand) (operand, bool) {
	if o.Kind != asm.Symbol {
		return operand{}, false
	}
	special, ok := specialSources[strings.TrimPrefix(strings.ToLower(o.Text), "src_")]
	return special, ok
}

func readsM0Early(in *asm.Instruction) bool {
	switch {
	case !m0.OverlapsAny(in.Reads):
		return false
	case in.Has(asm.LDS):
		_, global := in.Modifier("gds")
		return global || !hasPrefix(in.Name, "ds_append", "ds_consume")
	}
	return in.Has(asm.IntoLDS|asm.Message) || hasPrefix(in.Name, "s_movrel", "s_ttracedata", "v_interp", "buffer_store_lds")
}

// settingIDs are CDNA's hardware registers, without their prefix HW_REG_.
var settingIDs = map[string]int64{
	"MODE": 1, "STATUS": 2, "TRAPSTS": 3, "HW_ID": 4, "GPR_ALLOC": 5, "LDS_ALLOC": 6, "IB_STS": 7, "SH_MEM_BASES": 15,
	"TBA_LO": 16, "TBA_HI": 17, "TMA_LO": 18, "TMA_HI": 19, "XCC_ID": 20, "SQ_PERF_SNAPSHOT_DATA": 21,
	"SQ_PERF_SNAPSHOT_DATA1": 22, "SQ_PERF_SNAPSHOT_PC_LO": 23, "SQ_PERF_SNAPSHOT_PC_HI": 24,
}

func setting(id int64) asm.Registers {
	return asm.Registers{First: settings.First + uint16(id&63), Count: 1}
}

func appendSettings(list []operand, in *asm.Instruction) []operand {
	switch {
	case len(in.Operands) != 2:
	case strings.HasPrefix(in.Name, "s_getreg"):
		register, _ := decodeSetting(in.Operands[1])
		if list = append(list, operand{register, settingRead}); register.Overlaps(mode) {
			list = append(list, operand{vskip, settingRead})
		}
	case strings.HasPrefix(in.Name, "s_setreg"):
		register, hasVSkip := decodeSetting(in.Operands[0])
		if list = append(list, operand{register, settingWrite}); hasVSkip {
			list = append(list, operand{vskip, settingWrite})
		}
	case in.Name == "s_setvskip":
		list = append(list, operand{vskip, sideEffect})
	}
	return list
}

// decodeSetting reads hwreg(name), hwreg(name, offset, size) or their encoding.
// What it cannot evaluate may be any register, and any of its bits.
func decodeSetting(o asm.Operand) (register asm.Registers, hasVSkip bool) {
	const vskipBit = 28
	register, offset, size := setting(o.Value), o.Value>>6&31, o.Value>>11&31+1
	if o.Kind != asm.Integer {
		register, offset, size = settings, 0, 32
		_, inside, _ := strings.Cut(strings.TrimSuffix(strings.ToUpper(o.Text), ")"), "(")
		fields := strings.SplitN(inside, ",", 3)
		if id, ok := settingField(fields[0]); ok {
			register = setting(id)
		}
		if len(fields) == 3 {
			first, hasFirst := settingField(fields[1])
			if count, hasCount := settingField(fields[2]); hasFirst && hasCount {
				offset, size = first, count
			}
		}
	}
	return register, register.Overlaps(mode) && offset <= vskipBit && vskipBit < offset+size
}

func settingField(text string) (int64, bool) {
	text = strings.TrimSpace(text)
	if id, ok := settingIDs[strings.TrimPrefix(text, "HW_REG_")]; ok {
		return id, true
	}
	value, err := strconv.ParseInt(text, 0, 64)
	return value, err == nil
}
