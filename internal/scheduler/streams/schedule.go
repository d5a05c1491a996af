package streams

import (
	"context"
	"errors"

	"ldsperf/internal/diag"
	"ldsperf/internal/scheduler"
	"ldsperf/internal/scheduler/rocroller"
)

// Schedule orders a program by the procedure that its options name, and prints the result.
func Schedule(ctx context.Context, p *Program) (*Result, error) {
	schedule, err := order(ctx, p)
	if refused, atBranch := errors.AsType[*scheduler.BranchError](err); atBranch {
		return nil, p.entryOf(refused.Branch).errorf("pending_at_branch",
			`other memory operations are pending at this branch than at its label (%s), and rocRoller's model cannot follow that; `+
				`wait for them before both, or use %s`, p.entryOf(refused.Label), diag.HardwareModel)
	}
	if refused, atHazard := errors.AsType[*scheduler.HazardError](err); atHazard {
		return nil, p.entryOf(refused.Op).errorf("unfixable_hazard", "%s", refused.Reason)
	}
	if err != nil {
		return nil, err
	}
	if err := p.checkReleases(schedule.Order); err != nil {
		return nil, err
	}
	loops, err := p.machine.SimulateLoops(ctx, schedule)
	if err != nil {
		return nil, err
	}
	return newResult(p, schedule, loops), nil
}

func order(ctx context.Context, p *Program) (*scheduler.Schedule, error) {
	var procedure scheduler.Procedure
	switch p.options.Procedure {
	case Sequential:
		procedure = scheduler.Sequential()
	case RoundRobin:
		procedure = scheduler.RoundRobin()
	case Random:
		procedure = scheduler.Random(p.options.Seed)
	case Priority:
		procedure = scheduler.Priority(newObservers(p))
	case Cooperative:
		procedure = scheduler.Cooperative(newObservers(p))
	case Search:
		return p.machine.Search(ctx, p, p.options.Effort,
			scheduler.Sequential(), scheduler.RoundRobin(), scheduler.Priority(newObservers(p)), scheduler.Cooperative(newObservers(p)))
	}
	return p.machine.Follow(ctx, p, procedure)
}

func newObservers(p *Program) *rocroller.Observers {
	config := rocroller.Config{
		Cost:       p.options.Cost,
		DSObserver: p.options.DSObserver,
		ProfileOf:  func(op *scheduler.Op) *rocroller.Profile { return &p.entryOf(op).profile },
	}
	if config.Cost == rocroller.NoCost { // the search's baselines need one even so
		config.Cost = rocroller.LinearWeighted
	}
	return rocroller.NewObservers(p.machine, config)
}

// checkProcedure refuses a procedure that cannot run with the other options, or on so large a program.
func (p *Program) checkProcedure() error {
	procedure := p.options.Procedure
	if p.options.Cost == rocroller.NoCost && (procedure == Priority || procedure == Cooperative) {
		return diag.At(diag.Invalidf("needs_cost", "%s chooses by cost; use linear_weighted, uniform, min_nops or waitcnt_nop", procedureNames[procedure]), "cost")
	}
	if procedure == Search && len(p.entries)*len(p.streams) > MaxSearchSize {
		return diag.At(diag.TooLargef("with search, entries times streams may come to %d; split the request, or use priority", MaxSearchSize), "streams")
	}
	return nil
}
