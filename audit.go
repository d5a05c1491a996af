package ldsperf

import (
	"context"
	"errors"
	"strings"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/work"
)

// Audit reports on each kernel of an assembly file: its bank conflicts, faulty waits, hazards and stalls, by line.
func Audit(ctx context.Context, request AuditRequest) (AuditReply, error) {
	return call(ctx, &request, audit)
}

func audit(ctx context.Context, r *AuditRequest) (reply AuditReply, err error) {
	options, err := r.options(ctx)
	if err != nil {
		return reply, err
	}
	report, err := check.File(ctx, strings.TrimPrefix(r.Assembly, "\ufeff"), options)
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Pointer == "" {
		return reply, diag.At(err, "assembly")
	}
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

func (r *AuditRequest) options(ctx context.Context) (check.Options, error) {
	options := check.Options{
		Options:   asmfile.Options{WaveSize: r.WaveSize, Kernel: r.Kernel},
		Workgroup: r.Workgroup.filled(), Arguments: r.Kernargs,
		MemoryLatency: valueOr(r.MemoryLatencyCycles, timeline.DefaultMemoryLatency),
	}
	if r.Workgroup != (Shape{}) && !check.IsWorkgroup(options.Workgroup) {
		return options, diag.At(errBadShape, "workgroup")
	}
	if err := r.Kernargs.check(); err != nil {
		return options, diag.At(err, "kernargs")
	}
	if r.Arch != "" {
		gpu, err := target.Parse(r.Arch)
		if err != nil {
			return options, diag.At(err, "arch")
		}
		options.GPU = &gpu
	}
	return options, nil
}
