// Package fix rewrites the kernels of an assembly file, in steps.
//
// A step proposes changes to each kernel. The file is then printed, read and audited again, and a
// kernel keeps its changes only if the new code passes the step's checks. So what is returned has
// always been through the same reader as any other input.
package fix

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/rewrite"
)

// MaxLines is the longest file that is rewritten, with its blank lines.
const MaxLines = 1_000_000

// Kind is a kind of change.
type Kind uint8

// The kinds, in the order in which they are made.
const (
	Safety   Kind = iota // add the waits and nops that are missing
	Waits                // loosen and delete waits
	Schedule             // reorder the blocks of loops
)

// Options say what to change, and under which launch to judge it.
type Options struct {
	check.Options

	Kinds  []Kind
	Rename bool // Schedule may give values other registers
	Effort int  // of Schedule's search
	// AsGiven is shown the audit of the file as it was given. That is not kept, since it may be large.
	AsGiven func(*check.Report)
}

// Result is a rewritten file.
type Result struct {
	Text    string
	Kernels []Kernel
}

// Kernel is what became of one kernel or function.
type Kernel struct {
	After    *check.Result
	Applied  []Kind // those that changed it
	Declined []Declined
	Warnings []diag.Warning
}

// Declined is a change that was asked for and not made.
type Declined struct {
	Kind   Kind
	Rule   diag.Rule // of the finding that stays, if it is one
	Line   int       // in the file as it was given; 0 for the whole kernel
	Reason string
}

// version is the file at some step, with its audit.
type version struct {
	file        rewrite.File
	report      *check.Report
	switchedOff []int
	passes      []*check.Pass // by kernel, if loops are to be reordered
}

// fixer holds one file while it is rewritten.
type fixer struct {
	version

	options Options
	kernels []Kernel
}

// File makes the changes that the options ask for.
func File(ctx context.Context, text string, options Options) (*Result, error) {
	if rewrite.CountLines(text) > MaxLines {
		return nil, diag.TooLargef("a file that is to be fixed may have %d lines; split it", MaxLines)
	}
	f := &fixer{options: options}
	var err error
	if f.version, err = f.audit(ctx, rewrite.NewFile(text)); err != nil {
		return nil, err
	}
	f.options.AnyLength = true // What is added must not take a file over a limit.
	f.kernels = make([]Kernel, len(f.report.Kernels))
	options.AsGiven(f.report)
	for kind, run := range []func(context.Context) error{Safety: f.addWhatIsMissing, Waits: f.loosenWaits, Schedule: f.reorderLoops} {
		if !slices.Contains(options.Kinds, Kind(kind)) {
			continue
		}
		if err := run(ctx); err != nil {
			return nil, err
		}
	}
	for i, k := range f.report.Kernels {
		f.kernels[i].After = k
		f.warnOfConditionals(&f.kernels[i])
		if len(k.Launch.Arguments) > 0 && (slices.Contains(options.Kinds, Safety) || slices.Contains(options.Kinds, Waits)) {
			f.kernels[i].Warnings = append(f.kernels[i].Warnings, diag.Warningf("given_arguments",
				"waits and nops were judged for the kernel arguments that were given; leave those out for code that must suit any"))
		}
	}
	return &Result{Text: f.file.String(), Kernels: f.kernels}, nil
}

// warnOfConditionals says that a changed kernel has code which was not read, and which the change may break.
func (f *fixer) warnOfConditionals(k *Kernel) {
	code := k.After.Kernel.Code
	if len(k.Applied) == 0 {
		return
	}
	if i, _ := slices.BinarySearch(f.switchedOff, code[0].Line); i < len(f.switchedOff) && f.switchedOff[i] < code[len(code)-1].Line {
		k.Warnings = append(k.Warnings, diag.Warningf("conditional",
			"a conditional leaves out line %d; the changes are proved only without it, so fix the original again for each other setting", f.file.Origin(f.switchedOff[i])))
	}
}

var errTrace = diag.Invalidf("not_assembly", "this is a trace, which cannot be assembled; give the assembly that its kernel was built from")

func (f *fixer) audit(ctx context.Context, file rewrite.File) (v version, err error) {
	read, err := asmfile.Read(ctx, strings.TrimPrefix(file.String(), "\ufeff"), f.options.Options.Options)
	if err != nil {
		return v, err
	}
	if read.Trace != nil {
		return v, errTrace
	}
	v.file, v.switchedOff = file, read.SwitchedOff
	// The search for layouts takes time, and changes nothing that a fix reports.
	analyzers := append(slices.DeleteFunc(slices.Clone(check.Analyzers), func(a *check.Analyzer) bool { return a == check.Buffers }), padInTurn)
	if slices.Contains(f.options.Kinds, Schedule) {
		analyzers = append(analyzers, &check.Analyzer{Name: "keep", Run: func(_ context.Context, p *check.Pass) error {
			v.passes = append(v.passes, p)
			return nil
		}})
	}
	v.report, err = check.Kernels(ctx, read, f.options.Options, analyzers)
	return v, err
}

// change is what a step proposes for one kernel: edits, or else splices.
type change struct {
	edits   []diag.Edit
	splices []rewrite.Splice
	// areApart is what the change takes for granted of LDS addresses. It may be nil.
	areApart func(a, b int) bool
}

func (c change) isEmpty() bool { return len(c.edits)+len(c.splices) == 0 }

// step makes a change to each kernel, and takes back those that do not pass. It reports whether any is left.
func (f *fixer) step(ctx context.Context, kind Kind, changes []change) (changed bool, err error) {
	for slices.ContainsFunc(changes, func(c change) bool { return !c.isEmpty() }) {
		next, err := f.try(ctx, changes)
		if err != nil {
			return false, err
		}
		allPass := true
		for i := range changes {
			if changes[i].isEmpty() {
				continue
			}
			passes, err := f.judge(ctx, kind, i, changes[i], next.report.Kernels[i])
			if err != nil {
				return false, err
			}
			if !passes {
				changes[i], allPass = change{}, false
			}
		}
		if allPass {
			f.accept(kind, changes, next)
			return true, nil
		}
	}
	return false, nil
}

func (f *fixer) try(ctx context.Context, changes []change) (version, error) {
	var all change
	for _, c := range changes {
		all.edits, all.splices = append(all.edits, c.edits...), append(all.splices, c.splices...)
	}
	file, err := f.file.Edit(all.edits)
	if err != nil {
		return version{}, err
	}
	next, err := f.audit(ctx, file.Splice(all.splices))
	if err == nil && len(next.report.Kernels) != len(f.kernels) {
		err = fmt.Errorf("the file had %d kernels, and has %d once it is rewritten", len(f.kernels), len(next.report.Kernels))
	}
	return next, err
}

func (f *fixer) accept(kind Kind, changes []change, next version) {
	f.version = next
	for i, c := range changes {
		if k := &f.kernels[i]; !c.isEmpty() && !slices.Contains(k.Applied, kind) {
			k.Applied = append(k.Applied, kind)
		}
	}
}

// decline records a change that is not made, at a line of the present version.
func (f *fixer) decline(kernel int, d Declined) {
	k := &f.kernels[kernel]
	d.Line = f.file.Origin(d.Line)
	if last := len(k.Declined) - 1; last < 0 || k.Declined[last] != d { // A macro's line may have many findings that are alike.
		k.Declined = append(k.Declined, d)
	}
}
