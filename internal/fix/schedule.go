package fix

import (
	"cmp"
	"context"
	"slices"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
	"ldsperf/internal/rewrite/reorder"
	"ldsperf/internal/target"
)

// reorderLoops is the step for Schedule.
func (f *fixer) reorderLoops(ctx context.Context) error {
	changes, budget := make([]change, len(f.kernels)), &reorder.Budget{InLoops: f.instructionsInLoops()}
	for i, k := range f.report.Kernels {
		areApart, err := f.apartInEveryLaunch(ctx, k)
		if err != nil {
			return err
		}
		pass := f.passes[i]
		result, err := reorder.Loops(ctx, reorder.Kernel{
			Kernel: k.Kernel, File: f.file, Simulation: pass.Simulation(), Memory: k.Timing.Memory, KeepsSize: pass.KeepsSize(),
			AreApart: areApart, WholeWaves: hasWholeWaves(k), HasRaces: k.Summary().Races > 0,
		}, reorder.Options{Effort: cmp.Or(f.options.Effort, reorder.DefaultEffort), Rename: f.options.Rename, MostVGPRs: mostVGPRs(k)}, budget)
		if err != nil {
			return err
		}
		changes[i] = change{splices: result.Splices, areApart: areApart}
		for _, d := range result.Declined {
			f.decline(i, Declined{Kind: Schedule, Line: d.Line, Reason: d.Reason})
		}
	}
	if _, err := f.step(ctx, Schedule, changes); err != nil {
		return err
	}
	for i := range f.kernels {
		k, pass := &f.kernels[i], f.passes[i]
		if !slices.Contains(k.Applied, Schedule) {
			continue
		}
		k.Warnings = append(k.Warnings, diag.Warningf("predicted", "the new order is faster by prediction, with the memory that was assumed; time it on the GPU before relying on that"))
		if !pass.Kernel.Function && slices.ContainsFunc(pass.Flow.Blocks, func(b ir.Block) bool { return b.Leaves }) {
			k.Warnings = append(k.Warnings, diag.Warningf("open_end", "the code that follows this is not seen, and may now come too soon after a loop's last instructions; audit the two together"))
		}
	}
	return nil
}

func (f *fixer) instructionsInLoops() (count int) {
	for _, pass := range f.passes {
		for block, loop := range pass.Flow.Nest().Innermost {
			if b := &pass.Flow.Blocks[block]; loop != ir.Nowhere {
				count += b.End - b.First
			}
		}
	}
	return count
}

func hasWholeWaves(k *check.Result) bool {
	return !k.Launch.SizeGuessed && k.Launch.WorkItems()%k.Kernel.GPU.WaveSize == 0
}

// areApart reports whether two of a kernel's LDS accesses share no byte, under the launch that it was audited with.
func areApart(sites []*lanes.Site) func(a, b int) bool {
	return func(a, b int) bool { return sites[a] != nil && sites[b] != nil && sites[a].NeverMeets(sites[b]) }
}

// apartInEveryLaunch returns the test by which accesses may pass each other, or nil if none may.
//
// Disjoint bytes are enough only if barriers are all that the waves synchronize by. A flag in the LDS shows as a race, or hides
// behind an unknown address. And the new code must suit any arguments, not only those that the caller gave for the prediction.
func (f *fixer) apartInEveryLaunch(ctx context.Context, k *check.Result) (func(a, b int) bool, error) {
	if len(k.Launch.Arguments) > 0 && len(k.Timing.Loops) > 0 {
		options := f.options.Options
		options.Arguments, options.NamedArguments = nil, nil
		report, err := check.Kernels(ctx, &asmfile.File{GPU: k.Kernel.GPU.ID, Kernels: []*ir.Kernel{k.Kernel}}, options, []*check.Analyzer{check.Races})
		if err != nil {
			return nil, err
		}
		k = report.Kernels[0]
	}
	if k.Launch.MayBeLarger || k.Launch.ShapeGuessed || !k.Summary().Complete || len(k.FindingsOf(check.Races)) > 0 {
		return nil, nil //nolint:nilnil // No test is an answer.
	}
	return areApart(k.Sites), nil
}

// mostVGPRs is how many registers a kernel can take with no loss of occupancy, or 0 if that is not known. It goes by the
// kernel's own resources, whatever occupancy the caller gave for the prediction, and the largest workgroup must fit as it did.
func mostVGPRs(k *check.Result) int {
	if k.Residency.Occupancy == nil {
		return 0
	}
	gpu, launched := k.Kernel.GPU, k.Residency.Usage
	largest := launched
	largest.Waves = max(launched.Waves, gpu.Waves(min(k.Kernel.MaxWorkItems(), target.MaxWorkgroupSize)))
	costsNothing := func(use target.Usage, vgprs int) bool {
		present := gpu.Occupancy(use)
		use.VGPRs = vgprs
		o := gpu.Occupancy(use)
		return o.Workgroups >= present.Workgroups && o.WavesPerSIMD >= present.WavesPerSIMD
	}
	most := launched.VGPRs
	for most < gpu.ComputeUnit(launched.CUMode).VGPRs && costsNothing(launched, most+1) && costsNothing(largest, most+1) {
		most++
	}
	return most
}
