package ldsperf

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/objfile"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/work"
)

// Audit reports on each kernel of an assembly file or a binary: its bank conflicts, faulty waits, hazards and stalls, by line.
// SplitAudit is for files that are over the limits of one request.
func Audit(ctx context.Context, request AuditRequest) (AuditReply, error) {
	return call(ctx, &request, audit)
}

func audit(ctx context.Context, r *AuditRequest) (AuditReply, error) {
	options, err := r.options()
	if err != nil {
		return AuditReply{}, err
	}
	var file *asmfile.File
	field := "assembly"
	switch {
	case r.Binary == nil:
		file, err = asmfile.Read(ctx, strings.TrimPrefix(r.Assembly, "\ufeff"), options.Options)
	case r.Assembly == "":
		field = "binary"
		file, err = objfile.Read(ctx, io.NewSectionReader(bytes.NewReader(r.Binary), 0, int64(len(r.Binary))), options.Options)
	default:
		return AuditReply{}, diag.At(diag.Invalidf("bad_value", "give assembly or binary, not both"), "binary")
	}
	var reply AuditReply
	if err == nil {
		reply, err = r.auditKernels(ctx, file, options)
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Pointer == "" {
		err = diag.At(err, field)
	}
	return reply, err
}

// IsBinary reports whether a file that starts with these bytes belongs in a request's Binary. It looks at no more than 64.
func IsBinary(head []byte) bool { return objfile.IsBinary(head) }

func (r *AuditRequest) auditKernels(ctx context.Context, file *asmfile.File, options check.Options) (reply AuditReply, err error) {
	report, err := check.Kernels(ctx, file, options, check.Analyzers)
	if err != nil {
		return reply, err
	}
	if r.Detail {
		const workPerDetailedAddress = 10
		for _, k := range report.Kernels {
			if err := work.Spend(ctx, workPerDetailedAddress*len(k.Accesses)*k.Launch.WorkItems()); err != nil {
				return reply, err
			}
		}
	}
	return newAuditReply(ctx, report, r.Detail), nil
}

func (r *AuditRequest) options() (check.Options, error) {
	options := check.Options{
		Options:   asmfile.Options{WaveSize: r.WaveSize, Kernel: r.Kernel, Disassembler: objfile.Objdump{Path: r.Objdump}},
		Workgroup: r.Workgroup.filled(), Arguments: r.Kernargs, NamedArguments: r.KernargsByName,
		DynamicLDSBytes: r.DynamicLDSBytes, Trips: r.Trips, Layouts: r.Layouts, Activity: r.Activity, FindingsOnly: r.FindingsOnly,
		MemoryLatency:   valueOr(r.MemoryLatencyCycles, timeline.DefaultMemoryLatency),
		MemoryBandwidth: valueOr(r.MemoryBytesPerCycle, 0), Workgroups: valueOr(r.WorkgroupsPerCU, 0), Grid: valueOr(r.Grid, 0), Chip: target.ChipOf(r.Arch),
	}
	if r.Workgroup != (Shape{}) && !check.IsWorkgroup(options.Workgroup) {
		return options, diag.At(errBadShape, "workgroup")
	}
	if err := r.Kernargs.check(); err != nil {
		return options, diag.At(err, "kernargs")
	}
	if err := kernargLimit.check("kernargs_by_name", len(r.KernargsByName)); err != nil {
		return options, err
	}
	if err := r.Trips.check(); err != nil {
		return options, diag.At(err, "trips")
	}
	if r.Arch != "" {
		gpu, err := target.Parse(r.Arch)
		if err != nil {
			return options, diag.At(err, "arch")
		}
		options.GPU, options.NoXNACK = &gpu, strings.Contains(strings.ToLower(r.Arch), ":xnack-")
	}
	return options, nil
}
