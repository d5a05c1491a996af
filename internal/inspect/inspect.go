package inspect

import (
	"context"
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/hazard"
	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/work"
)

// Options are what the caller says besides the file.
type Options struct {
	GPU           *target.Target // instead of the file's
	WaveSize      int            // instead of the file's
	Workgroup     [3]int         // instead of the file's
	Kernel        string         // the only one to report on
	Arguments     map[int]int64  // by offset
	MemoryLatency int
	Detail        bool
	// Exert is told of work as it is done, in units of a few nanoseconds. Its error ends the analysis.
	Exert func(effort int) error
}

// File analyses every kernel of a file.
func File(ctx context.Context, text string, options Options) (*Report, error) {
	ctx = work.WithMeter(ctx, exertMeter(options.Exert))
	file, err := asmfile.Read(ctx, text, asmfile.Options{GPU: options.GPU, WaveSize: options.WaveSize, Kernel: options.Kernel})
	if err != nil {
		return nil, err
	}
	report := &Report{Arch: file.GPU.String(), Model: target.Hardware, Uncalled: file.Uncalled, Warnings: file.Warnings}
	tracer := &lanes.Tracer{}
	for _, k := range file.Kernels {
		a := analysis{options: &options, kernel: k, report: &Kernel{Name: k.Name, Function: k.Function, WaveSize: k.GPU.WaveSize}}
		if err := a.run(ctx, tracer); err != nil {
			return nil, err
		}
		report.Kernels = append(report.Kernels, a.report)
	}
	return report, nil
}

type exertMeter func(int) error

func (m exertMeter) Spend(units int) error { return m(units) }
func (m exertMeter) Reserve(int64) error   { return nil }

// analysis is the work on one kernel.
type analysis struct {
	options *Options
	kernel  *ir.Kernel
	flow    *ir.Flow
	sites   []*lanes.Site
	costs   []*ldsmodel.Cost // by instruction, where addresses give one
	report  *Kernel
}

func (a *analysis) run(ctx context.Context, tracer *lanes.Tracer) (err error) {
	if a.flow, err = ir.NewFlow(a.kernel.Code); err != nil {
		return err
	}
	launch := a.launch()
	a.report.Workgroup = launch.Workgroup
	if a.sites, err = tracer.Trace(ctx, a.kernel, a.flow, launch, nil); err != nil {
		return err
	}
	a.report.Summary.Complete = true
	a.checkCode()
	a.priceAccesses()
	if err := a.auditWaits(ctx); err != nil {
		return err
	}
	if err := a.auditHazards(ctx); err != nil {
		return err
	}
	return a.time(ctx, launch.WorkItems())
}

func (a *analysis) place(index int) Place {
	return Place{a.kernel.Code[index].Line, a.kernel.Positions[index].Source, index}
}

func (a *analysis) warn(line int, code, format string, args ...any) {
	a.report.Warnings = append(a.report.Warnings, asmfile.Warning{Warning: diag.Warningf(code, format, args...), Line: line})
}

// checkCode warns of all that the analysis cannot see through.
func (a *analysis) checkCode() {
	gpu, summary := a.kernel.GPU.ID, &a.report.Summary
	for _, b := range a.flow.Blocks {
		for _, in := range a.kernel.Code[b.First:b.End] {
			if in.Kind != asm.Operation {
				continue
			}
			switch err := in.Check(gpu); {
			case ir.IsWords(in):
				a.warn(in.Line, "raw_words", "data words among the code are not decoded, and every register is unknown after them; %s", asmfile.Disassembling(gpu))
			case in.Has(asm.Unknown):
				a.warn(in.Line, "unknown_instruction", "%v; what it writes is unknown", err)
			case err != nil:
				a.warn(in.Line, "bad_operands", "the assembler would refuse this line: %v", err)
			case in.Has(asm.Call):
				a.warn(in.Line, "call", "calls are not followed, and every register is unknown after one")
			case a.kernel.IsStrayJump(in), in.Has(asm.Branch) && b.Taken == ir.Nowhere:
				a.warn(in.Line, "unknown_target", "the target of this branch is not among the kernel's labels, so that path is not followed")
			default:
				continue
			}
			if summary.Complete = false; in.Has(asm.Unknown) {
				summary.UnknownInstructions++
			}
		}
	}
}

func (a *analysis) auditHazards(ctx context.Context) error {
	findings, err := hazard.For(a.kernel.GPU, target.Hardware).Audit(ctx, a.flow)
	for _, f := range findings {
		fix := strings.Join(hazard.Spell(a.kernel.GPU.ID, f.Nops), "\n")
		a.report.Hazards = append(a.report.Hazards, Hazard{a.place(f.Consumer), a.kernel.Code[f.Producer].Line, f.Nops, fix})
	}
	a.report.Summary.Hazards = len(findings)
	return err
}

func (a *analysis) time(ctx context.Context, workItems int) error {
	code, terms := a.kernel.Code, timeline.Terms{GPU: a.kernel.GPU, WorkItems: workItems, MemoryLatency: a.options.MemoryLatency}
	steps := make([]timeline.Step, len(code))
	for rank, block := range a.flow.Order {
		for i := a.flow.Blocks[block].First; i < a.flow.Blocks[block].End; i++ {
			if isPadding := rank >= a.flow.Reachable && code[i].Has(asm.Nop); !isPadding {
				steps[i] = terms.StepOf(code[i], a.costs[i])
			}
		}
	}
	prediction, err := terms.Run(ctx, a.flow, steps)
	if err != nil {
		return err
	}
	r := a.report
	r.TotalCycles, r.Loops, r.Assumptions, r.Rows = prediction.TotalCycles, prediction.Loops, terms.Assumptions(), slices.Grow(r.Rows, len(code))
	for i, in := range code {
		if in.Kind != asm.Operation {
			continue
		}
		t := &prediction.Timings[i]
		row := Row{Place: a.place(i), Text: in.Text, StartCycle: t.StartCycle, StallCycles: t.StallCycles(), Cause: t.Cause()}
		if t.WaitsFor >= 0 {
			row.WaitsForLine = code[t.WaitsFor].Line
		}
		r.Rows = append(r.Rows, row)
	}
	return nil
}
