package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

// Hazards checks the distances and workarounds between instructions.
var Hazards = &Analyzer{
	Name: "hazards",
	Doc:  "reports each instruction that comes too soon after another, where the hardware has no interlock",
	Run:  auditHazards,

	Requires:         []*Analyzer{Addresses},
	FollowsEveryEdge: true,
}

// shortfalls are the fixes that some code lacks.
type shortfalls struct {
	// inTurn has the hazards in order, each as if those before it were fixed.
	inTurn []hazard.Finding
	// alone has, by index, what each instruction lacks if nothing else is fixed.
	alone map[int]hazard.Fix
}

// hazardCode is a kernel's code as the hazard rules see it. Preparing it is most of their work, so it is done once.
type hazardCode struct {
	rules *hazard.Rules
	code  hazard.Code
}

// shortfallsIn audits a flow whose code is the prepared code, or that with some waits blanked out.
func (c hazardCode) shortfallsIn(ctx context.Context, flow *ir.Flow) (shortfalls, error) {
	code := c.code
	code.Flow = flow
	inTurn, err := c.rules.Audit(ctx, code, hazard.AuditOptions{})
	if err != nil || len(inTurn) == 0 {
		return shortfalls{}, err
	}
	unfixed, err := c.rules.Audit(ctx, code, hazard.AuditOptions{Unfixed: true})
	return shortfalls{inTurn: inTurn, alone: fixesByConsumer(unfixed)}, err
}

func fixesByConsumer(findings []hazard.Finding) map[int]hazard.Fix {
	fixes := make(map[int]hazard.Fix, len(findings))
	for _, h := range findings {
		fixes[h.Consumer] = fixes[h.Consumer].Union(h.Fix)
	}
	return fixes
}

func auditHazards(ctx context.Context, p *Pass) (err error) {
	rules := hazard.For(p.Kernel.GPU, target.Hardware)
	p.hazardCode = hazardCode{rules: rules, code: hazard.Code{Flow: p.Flow, Ops: rules.PrepareAll(p.Kernel.Code), Function: p.Kernel.Function}}
	p.shortfalls, err = p.hazardCode.shortfallsIn(ctx, p.Flow)
	if err != nil {
		return err
	}
	hazards, err := p.hazardCode.withHiddenCertain(ctx, p.shortfalls.inTurn)
	if err != nil {
		return err
	}
	var findings []diag.Finding
	for _, h := range hazards {
		if h.Fix.DrainAfter != 0 {
			findings = append(findings, p.missingDrainAfter(h))
		} else {
			findings = append(findings, p.missingFix(h))
		}
	}
	findings = append(findings, p.riskyShifts()...)
	slices.SortStableFunc(findings, func(a, b diag.Finding) int { return a.Index - b.Index })
	for _, f := range findings {
		p.Report(f)
	}
	return nil
}

// withHiddenCertain adds the certain hazards that a doubtful one hides, by asking
// more of the same instruction or by a fix that would cure both. A warning may be ignored.
func (c hazardCode) withHiddenCertain(ctx context.Context, hazards []hazard.Finding) ([]hazard.Finding, error) {
	if !slices.ContainsFunc(hazards, func(h hazard.Finding) bool { return h.Doubt != hazard.Certain }) {
		return hazards, nil
	}
	certain, err := c.rules.Audit(ctx, c.code, hazard.AuditOptions{OnlyCertain: true})
	if err != nil {
		return nil, err
	}
	merged, place := slices.Clone(hazards), map[int]int{}
	for i, h := range merged {
		place[h.Consumer] = i
	}
	for _, h := range certain {
		if i, listed := place[h.Consumer]; !listed {
			merged = append(merged, h)
		} else if merged[i].Doubt != hazard.Certain {
			h.Fix = h.Fix.Union(merged[i].Fix)
			merged[i] = h
		}
	}
	return merged, nil
}

// newHazard returns a finding at an instruction, with all but its message and its fix.
func (p *Pass) newHazard(name hazard.Name, index, producer int) diag.Finding {
	f := diag.Finding{Rule: diag.Hazard, Kind: string(name), Severity: diag.SeverityError, Place: p.Kernel.Place(index)}
	if producer != index {
		f.Related = []diag.Related{{Place: p.Kernel.Place(producer), Message: "the hazard starts here"}}
	}
	return f
}

// missingFix reports an instruction that needs something before it.
func (p *Pass) missingFix(h hazard.Finding) diag.Finding {
	gpu, in := p.Kernel.GPU.ID, p.Kernel.Code[h.Consumer]
	alone := h.Fix.Union(p.shortfalls.alone[h.Consumer])
	f := p.newHazard(h.Name, h.Consumer, h.Producer)
	f.WaitStates = h.Fix.WaitStates()
	f.Fix = &diag.Fix{Lines: alone.Before(gpu, in), InTurn: h.Fix.Before(gpu, in)}

	producerLine := p.Kernel.Code[h.Producer].Line
	switch {
	case h.Producer == h.Consumer && h.Name.HasNoProducer():
		f.Message = fmt.Sprintf("%s needs %s before it", in.Name, strings.Join(f.Fix.InTurn, " and "))
	case h.Fix.Slots() > f.WaitStates:
		f.Message = fmt.Sprintf("this needs %s before it, because of line %d", strings.Join(slices.Compact(slices.Clone(f.Fix.InTurn)), " and "), producerLine)
	case h.Fix.VectorNops > 0:
		f.Message = fmt.Sprintf("%s too few after line %d", counted(f.WaitStates, "vector instruction"), producerLine)
	default:
		f.Message = fmt.Sprintf("%s too few after line %d", counted(f.WaitStates, "wait state"), producerLine)
	}
	if alone.WaitStates() > f.WaitStates && f.WaitStates > 0 {
		f.Message += fmt.Sprintf(" once the hazards before it are fixed, and %d until then", alone.WaitStates())
	}
	if h.Doubt != hazard.Certain {
		f.Severity = diag.SeverityWarning
		f.Message += "; " + hazardCaveats[h.Doubt]
	}
	return f
}

var hazardCaveats = map[hazard.Doubt]string{
	hazard.RoutinelyBroken: "LLVM pads this, but kernels that AMD ships routinely do not",
	hazard.Rewritten:       "LLVM pads this, but a scalar instruction has since replaced that result",
	hazard.HeldUp:          "LLVM pads this, but kernels that AMD ships count on the instructions in between to wait for the matrix unit",
	hazard.NotPaddedByLLVM: "LLVM 22 does not always pad this, so compiled kernels have it too",
}

// missingDrainAfter reports a wait that must follow an instruction. Where
// another comes next, the finding is at that one, so that its fix goes before a line like any other.
func (p *Pass) missingDrainAfter(h hazard.Finding) diag.Finding {
	code, lines := p.Kernel.Code, h.Fix.After(p.Kernel.GPU.ID)
	if next := h.Consumer + 1; next < len(code) && code[next].Kind == asm.Operation && !code[next].Has(isa.Wait) {
		f := p.newHazard(h.Name, next, h.Consumer)
		f.Message = fmt.Sprintf("line %d must be followed by %s", code[h.Consumer].Line, lines[0])
		f.Fix = &diag.Fix{Lines: lines, InTurn: lines}
		return f
	}
	f := p.newHazard(h.Name, h.Consumer, h.Producer)
	f.Message = fmt.Sprintf("%s must be followed by %s", code[h.Consumer].Name, lines[0])
	f.Fix = &diag.Fix{After: lines}
	return f
}

// riskyShifts reports gfx90a's 64-bit shifts whose amount may be in the last allocated VGPR.
func (p *Pass) riskyShifts() (findings []diag.Finding) {
	shifts := p.hazardCode.rules.RiskyShifts(p.Kernel.Code)
	allocated, _ := p.Kernel.Reserves(ir.VGPRs)
	// What a function that is called uses cannot be seen here, and llc counts it.
	calls := len(shifts) > 0 && slices.ContainsFunc(p.Kernel.Code, func(in *asm.Instruction) bool { return in.Has(isa.Call) })
	for _, i := range shifts {
		in := p.Kernel.Code[i]
		result, amount := in.Register(0), in.Register(1)
		f := p.newHazard(hazard.Shift64Amount, i, i)
		f.Message = fmt.Sprintf("a 64-bit shift goes wrong if its amount is in the last allocated VGPR, and the code does not use the one after %s; "+
			"take the amount from another register", amount)
		if allocated > int(amount.End()) || calls {
			f.Severity = diag.SeverityWarning
			f.Message += ", unless you know that the next is allocated"
		}
		// The result's low half is free to hold the amount, unless the shift reads it too.
		if len(in.Operands) == 3 && !result.Overlaps(in.Register(2)) {
			spare := isa.Register(result.First)
			f.Fix = &diag.Fix{Replaces: true, Lines: []string{
				fmt.Sprintf("v_mov_b32_e32 %s, %s", spare, amount),
				fmt.Sprintf("%s %s, %s, %s", in.Name, result, spare, in.Operands[2].Text),
			}}
		}
		findings = append(findings, f)
	}
	return findings
}
