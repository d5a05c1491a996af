package hazard

import (
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// This file restates rocRoller's table and the exceptions to llc from their descriptions.
// It shares nothing with the package's rules, and takes only operands and latencies from asm.

// line is an instruction's mnemonic and named registers.
type line struct {
	*asm.Instruction
	writes, reads []isa.Registers
	d, c          isa.Registers
	ab            []isa.Registers

	mfma, dgemm, dot, valu, vmem, trans, scalarWriter bool
}

func lineOf(in *asm.Instruction) line {
	l := line{Instruction: in, d: in.Register(0), c: in.Register(3)}
	for i, o := range in.Operands {
		if i < in.Dests {
			l.writes = append(l.writes, o.Registers)
		} else {
			l.reads = append(l.reads, o.Registers)
		}
		if i > 0 && (i != 3 || l.is("v_smfmac", "v_swmmac")) {
			l.ab = append(l.ab, o.Registers)
		}
	}
	if l.is("v_smfmac", "v_swmmac", "v_dot2c", "v_dot4c", "v_dot8c", "v_fmac") {
		l.c, l.reads = l.d, append(l.reads, l.d)
	}
	if l.is("v_permlane") {
		l.reads = l.writes
	}
	l.mfma, l.dgemm, l.dot, l.vmem = l.is("v_mfma", "v_smfmac"), l.is("v_mfma_f64"), l.is("v_dot"), l.is("buffer_", "global_")
	l.valu, l.trans, l.scalarWriter = l.is("v_") && !l.mfma && !l.dot, transName.MatchString(l.Name), scalarWriterName.MatchString(l.Name)
	return l
}

func (l *line) is(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(l.Name, p) })
}

var (
	transName        = regexp.MustCompile(`^v_(exp|log|rcp|rsq|sqrt|sin|cos)_`)
	scalarWriterName = regexp.MustCompile(`^v_(cmp_|readlane|readfirstlane|div_scale|(add|sub).*_[iu](32|64))`)
)

func meet(a []isa.Registers, b ...isa.Registers) bool {
	return slices.ContainsFunc(a, func(r isa.Registers) bool { return r.OverlapsAny(b) })
}

func among(list []isa.Registers, first, end uint16) []isa.Registers {
	return slices.DeleteFunc(slices.Clone(list), func(r isa.Registers) bool { return r.First < first || r.First >= end })
}

// largest keeps the largest value of the rows that match.
type largest int

func (m *largest) row(matches bool, states int) {
	if matches {
		*m = max(*m, largest(states))
	}
}

func sheetStates(gpu target.ID, p, c line) int {
	var m largest
	is908, is94x := gpu == target.GFX908, gpu == target.GFX942 || gpu == target.GFX950
	reads := meet(p.writes, c.reads...)
	sRegisters, sOrVCC := among(p.writes, isa.FirstSGPR, isa.VCC), among(p.writes, isa.FirstSGPR, isa.VCC+2)

	matrixLike := c.mfma || is908 && c.is("v_accvgpr_write")
	m.row(p.valu && matrixLike && reads, 2)
	m.row(p.is("v_cmpx_") && matrixLike, 4)
	m.row(p.valu && c.vmem && meet(sRegisters, c.reads...), 5)
	m.row(p.valu && c.is("v_div_fmas") && (meet(sOrVCC, c.reads...) || meet(sOrVCC, isa.Registers{First: isa.VCC, Count: 2})), 4)
	if p.scalarWriter {
		asData := c.reads
		if c.is("v_addc_", "v_subb_") {
			asData = asData[:2]
		}
		selectsLane := c.is("v_readlane", "v_writelane")
		m.row(selectsLane && meet(sOrVCC, c.Register(2)), 4)
		m.row(!selectsLane && meet(sOrVCC, asData...), 1)
		m.row(!selectsLane && is94x && meet(sRegisters, asData...), 2)
	}
	if p.is("buffer_store_dwordx3", "buffer_store_dwordx4") && p.Register(3).Count == 0 && meet(c.writes, p.d) {
		m.row(true, 1)
		m.row(is94x || !c.valu, 2)
	}
	if gpu.Family() >= target.CDNA2 && p.dot {
		chained := p.Name == c.Name && p.d == c.c
		m.row(chained && meet(c.ab, p.d), 3)
		m.row(!chained && (reads || meet(p.writes, c.writes...)), 3)
	}
	if is94x {
		m.row(p.trans && c.valu && !c.trans && reads, 1)
		m.row(p.valu && strings.Contains(p.Text, "op_sel") && c.valu && reads, 1)
		m.row(p.valu && c.is("v_readlane", "v_readfirstlane") && meet(p.writes, c.Register(1)), 1)
		m.row(p.valu && c.is("v_permlane") && reads, 2)
		m.row(p.is("v_cmpx_") && c.is("v_readlane", "v_readfirstlane", "v_writelane", "v_permlane"), 4)
		m.row(p.is("v_cmpx_") && c.valu && meet(c.reads, isa.Registers{First: isa.EXEC, Count: 2}), 2)
	}
	if is908 {
		m.row(p.is("v_accvgpr_read") && (c.mfma && meet(c.ab, p.d) || (c.is("v_accvgpr_write") || c.vmem) && reads), 2)
		m.row(p.is("v_accvgpr_write") && c.mfma && p.d.Overlaps(c.c), 1)
		m.row(p.is("v_accvgpr_write") && (c.mfma && meet(c.ab, p.d) || c.is("v_accvgpr_read") && reads), 3)
	}
	if p.mfma {
		m.row(true, sheetStatesAfterMFMA(gpu, p, c))
	}
	return int(m)
}

func sheetPasses(l line) int {
	if passes := l.Passes(target.RocRoller); passes != 0 {
		return passes
	}
	return l.Passes(target.Hardware)
}

func sheetStatesAfterMFMA(gpu target.ID, p, c line) int {
	var m largest
	passes := sheetPasses(p)
	reads, writes, writesC := meet(c.reads, p.d), meet(c.writes, p.d), meet(c.writes, p.c)
	cSame, cOverlaps, readsAB := c.mfma && c.c == p.d, c.mfma && c.c != p.d && c.c.Overlaps(p.d), c.mfma && meet(c.ab, p.d)
	valuPlus := c.valu || c.dot
	memoryReads, valuTouches := (c.vmem || c.is("flat_", "ds_")) && reads, valuPlus && (reads || writes)
	switch gpu {
	case target.GFX908:
		m.row(cOverlaps, 2)
		m.row(readsAB, 4)
		m.row(c.is("v_accvgpr_read") && reads, passes+2)
		m.row(c.is("v_accvgpr_write") && writes, passes-1)
		m.row(c.is("v_accvgpr_write") && writesC, map[int]int{2: 0, 8: 5, 16: 13}[passes])
	case target.GFX90A:
		m.row(!p.dgemm && cOverlaps, passes)
		m.row(!p.dgemm && cOverlaps && c.dgemm, passes+1)
		m.row(!p.dgemm && (readsAB || memoryReads || valuTouches), passes+3)
		m.row(valuPlus && writesC, map[int]int{2: 1, 8: 11, 16: 19}[passes])
	default:
		n, twoPassConsumer := passes+3, sheetPasses(c) == 2
		if gpu == target.GFX950 && passes > 2 {
			n++
		}
		m.row(!p.dgemm && (readsAB || memoryReads || valuTouches), n)
		m.row(!p.dgemm && cSame && twoPassConsumer, 2)
		m.row(!p.dgemm && cOverlaps, n-2)
		m.row(!p.dgemm && cOverlaps && twoPassConsumer && gpu == target.GFX950, n-1)
		m.row(valuPlus && writesC, passes-1)
	}
	for prefix, states := range map[string][4]int{"v_mfma_f64_16x16x4": {0, 9, 11, 18}, "v_mfma_f64_4x4x4": {4, 4, 6, 9}} {
		if p.is(prefix) {
			m.row(cSame, states[0])
			m.row(cOverlaps && c.dgemm, states[1])
			m.row(readsAB || valuTouches, states[2])
			m.row(memoryReads, states[3])
		}
	}
	return int(m)
}

// exceptionStates is what docs/hazards.md says that a pair needs, where llc may give less.
func exceptionStates(gpu target.ID, p, c line) int {
	var m largest
	m.row(p.is("v_") && strings.Contains(c.Text, "vccz") && meet(p.Writes, isa.Registers{First: isa.VCC, Count: 2}), 5)
	m.row(p.is("v_cmpx") && strings.Contains(c.Text, "execz"), 5)
	m.row(p.is("s_setvskip") && c.is("s_getreg") && strings.Contains(c.Text, "HW_REG_MODE"), 2)
	m.row(p.is("s_setreg") && strings.Contains(p.Text, "(HW_REG_MODE)") && !c.is("s_"), 2)
	m.row(gpu == target.GFX908 && p.is("v_accvgpr_read") && c.Has(isa.IntoLDS|isa.LDS) && meet(c.reads, p.d), 2)

	// llc looks back 19 states, one too few for these.
	m.row(gpu == target.GFX950 && p.mfma && !p.dgemm && !strings.HasSuffix(p.Name, "_f32") && p.Passes(target.Hardware) == 16 &&
		(c.mfma && meet(c.ab, p.d) || !c.mfma && (meet(c.reads, p.d) || meet(c.writes, p.d))), 20)

	is94x := gpu == target.GFX942 || gpu == target.GFX950
	m.row(is94x && p.is("buffer_store_dwordx3", "buffer_store_dwordx4") && c.is("v_") && meet(c.writes, p.d), 1)
	m.row(gpu != target.GFX908 && p.dot && c.mfma && meet(c.reads, p.d), 3)

	if p.mfma && c.mfma && p.d == c.c {
		passes := p.Passes(target.Hardware)
		differ := passes != c.Passes(target.Hardware)
		isXDL := func(l line) bool { return !l.dgemm && !strings.HasSuffix(l.Name, "_f32") }
		switch gpu {
		case target.GFX90A:
			m.row(differ, passes)
		case target.GFX942:
			m.row(differ && isXDL(p), passes+1)
			m.row(differ && !isXDL(c), passes)
		case target.GFX950:
			differ = differ || strings.Replace(p.Name, "_scale", "", 1) != strings.Replace(c.Name, "_scale", "", 1)
			m.row(differ && isXDL(p), passes+1)
			m.row(differ && isXDL(p) && (isXDL(c) || passes > 2), passes+2)
			m.row(differ && !isXDL(c), passes)
		}
	}
	return int(m)
}
