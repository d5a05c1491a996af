package ldsperf

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rogpeppe/go-internal/diff"

	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/fix"
)

// FixReply is a rewritten file.
type FixReply struct {
	Assembly string        `json:"assembly"` // the whole file; the lines that were not touched are as they were, byte for byte
	Diff     string        `json:"diff"`     // unified; empty if nothing changed
	Kernels  []FixedKernel `json:"kernels"`
	Warnings []Warning     `json:"warnings,omitempty"`
}

// FixedKernel is what became of one kernel or function.
type FixedKernel struct {
	Name          string        `json:"name"`
	DemangledName string        `json:"demangled_name,omitempty"`
	Arch          string        `json:"arch"`
	Applied       []FixKind     `json:"applied"` // the kinds that changed it
	Before        KernelFigures `json:"before"`
	After         KernelFigures `json:"after"` // its lines are those of the new file
	Declined      []DeclinedFix `json:"declined,omitempty"`
	Warnings      []Warning     `json:"warnings,omitempty"`
}

// KernelFigures are the parts of a kernel's audit that a fix can change.
type KernelFigures struct {
	Summary    Summary    `json:"summary"`
	Loops      []Loop     `json:"loops"`
	Resources  Resources  `json:"resources"`
	Prediction Prediction `json:"prediction"`
}

// DeclinedFix is a change that was asked for and not made.
type DeclinedFix struct {
	Fix    FixKind `json:"fix"`
	Rule   Rule    `json:"rule,omitzero"` // of the finding that stays, if it is one
	Line   int     `json:"line,omitzero"` // in the file as it was sent; 0 for the whole kernel
	Reason string  `json:"reason"`
}

// Fix rewrites the kernels of an assembly file, and audits them again.
func Fix(ctx context.Context, request FixRequest) (FixReply, error) {
	return call(ctx, &request, fixFile)
}

func fixFile(ctx context.Context, r *FixRequest) (FixReply, error) {
	options, err := r.options()
	if err != nil {
		return FixReply{}, err
	}
	var reply FixReply
	options.AsGiven = func(report *check.Report) {
		reply.Kernels = convertAll(report.Kernels, func(k *check.Result) FixedKernel { return newFixedKernel(ctx, k) })
		for _, w := range report.Warnings {
			reply.Warnings = append(reply.Warnings, Warning{Code: w.Code, Message: word(ctx, w.Message), Line: w.Line})
		}
	}
	result, err := fix.File(ctx, r.Assembly, options)
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Pointer == "" {
		err = diag.At(err, "assembly")
	}
	if err != nil {
		return FixReply{}, err
	}
	name := cmp.Or(r.FileName, "kernel.s")
	reply.Assembly, reply.Diff = result.Text, string(diff.Diff(name, []byte(r.Assembly), name, []byte(result.Text)))
	for i := range result.Kernels {
		reply.Kernels[i].addOutcome(ctx, &result.Kernels[i])
	}
	if r.Rename && !slices.Contains(options.Kinds, fix.Schedule) {
		reply.Warnings = append(reply.Warnings, Warning{Code: "unused_option", Message: "rename does nothing unless schedule is among the fixes"})
	}
	return reply, nil
}

func (r *FixRequest) options() (options fix.Options, err error) {
	launch := r.AuditRequest()
	if err := checkTags(&launch); err != nil {
		return options, err
	}
	if IsBinary([]byte(r.Assembly[:min(len(r.Assembly), 64)])) {
		return options, diag.At(diag.Invalidf("not_assembly", "a binary cannot be fixed; give the assembly that it was built from"), "assembly")
	}
	options = fix.Options{Rename: r.Rename, Effort: r.Effort}
	if options.Options, err = launch.options(); err != nil {
		return options, err
	}
	for i, name := range r.Fixes {
		kind, err := fixKinds.lookup(name)
		if err != nil {
			return options, diag.At(err, "fixes", i)
		}
		options.Kinds = append(options.Kinds, kind)
	}
	if options.Kinds == nil {
		options.Kinds = []fix.Kind{fix.Safety}
	}
	return options, nil
}

func newFixedKernel(ctx context.Context, before *check.Result) FixedKernel {
	k := before.Kernel
	return FixedKernel{
		Name: k.Name, DemangledName: demangledName(k), Arch: k.GPU.String(), Before: newKernelFigures(before), Warnings: newWarnings(ctx, before.LaunchWarnings),
	}
}

func (f *FixedKernel) addOutcome(ctx context.Context, k *fix.Kernel) {
	nameOf := func(kind fix.Kind) FixKind { return FixKind(fixKinds.names[kind]) }
	f.Applied, f.After, f.Warnings = convertAll(k.Applied, nameOf), newKernelFigures(k.After), append(f.Warnings, newWarnings(ctx, k.Warnings)...)
	for _, d := range k.Declined {
		f.Declined = append(f.Declined, DeclinedFix{Fix: nameOf(d.Kind), Rule: Rule(d.Rule), Line: d.Line, Reason: word(ctx, d.Reason)})
	}
	if !k.After.Summary().Complete {
		f.Warnings = append(f.Warnings, Warning{Code: "incomplete", Message: "some of this code is not understood, so it may have faults that were not found; the audit says where"})
	}
}

func newKernelFigures(r *check.Result) KernelFigures {
	return KernelFigures{Summary: Summary(r.Summary()), Loops: newKernelLoops(r), Resources: newResources(r), Prediction: newPrediction(r)}
}
