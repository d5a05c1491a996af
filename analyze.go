package ldsperf

import (
	"cmp"
	"context"
	"errors"

	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
	"ldsperf/internal/work"
)

// Analyze prices LDS accesses, each by itself: the cycles that it takes, and how many of them are bank conflicts.
func Analyze(ctx context.Context, request AnalyzeRequest) (AnalyzeReply, error) {
	return call(ctx, &request, analyze)
}

func analyze(ctx context.Context, r *AnalyzeRequest) (reply AnalyzeReply, err error) {
	model, modelErr := models.value(r.Model)
	itemsFailAlone, scopeErr := errorScopes.value(r.OnError)
	w, workgroupErr := newWorkgroup(ctx, r.Arch, r.WaveSize, r.WorkgroupSize)
	if err := cmp.Or(modelErr, scopeErr, workgroupErr); err != nil {
		return reply, err
	}
	w.anyLength = r.WorkgroupSize == 0
	if err := r.checkSize(w); err != nil {
		return reply, err
	}

	reply = AnalyzeReply{Arch: w.gpu.String(), Model: Model(model.String()), Results: make([]AccessResult, len(r.Accesses))}
	err = eachItem("accesses", r.Accesses, func(i int, access *Access) error {
		analysis, err := access.analyze(ctx, w, model, r.Detail)
		if err == nil {
			reply.Results[i].Analysis = analysis
			reply.TotalCycles += analysis.Cycles
			return nil
		}
		// The budget for formulas is the whole request's, so running out of it is no one item's fault.
		fault, isFault := errors.AsType[*diag.Error](diag.At(err, "accesses", i))
		if !isFault || !itemsFailAlone || w.formulas.Err() != nil {
			return err
		}
		reply.Results[i].Error = newError(ctx, fault)
		return nil
	})
	if err != nil {
		return reply, err
	}
	reply.Operations = totalByOperation(r.Accesses, reply.Results)
	return reply, nil
}

func (r *AnalyzeRequest) checkSize(w *workgroup) error {
	if r.Accesses == nil {
		return required("accesses", "give a list of accesses, each with an opcode and an address")
	}
	if err := accessLimit.check("accesses", len(r.Accesses)); err != nil {
		return err
	}
	if r.Detail {
		if err := detailedAccessLimit.check("accesses", len(r.Accesses)); err != nil {
			return err
		}
	}
	return w.checkFormulaWork("accesses", len(r.Accesses), func(i int) Formula { return r.Accesses[i].Address })
}

func (a *Access) analyze(ctx context.Context, w *workgroup, model target.Model, detail bool) (*Analysis, error) {
	if a.unreadable != nil {
		return nil, a.unreadable
	}
	addresses := addressing{a.Address, a.Addresses}
	access, err := w.access(ctx, instruction{a.Opcode, a.Offset0, a.Offset1}, addresses)
	if err == nil && a.lists != nil {
		err = a.takeLists(&access)
	}
	if err != nil {
		return nil, err
	}
	if detail {
		const workPerDetailedAddress = 200
		if err := work.Spend(ctx, workPerDetailedAddress*len(access.Addresses)); err != nil {
			return nil, err
		}
	}
	analysis, err := ldsmodel.Analyze(w.gpu, model, access, detail)
	if err != nil {
		return nil, addresses.blame(err)
	}
	return new(newAnalysis(ctx, analysis)), nil
}
