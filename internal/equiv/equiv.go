// Package equiv proves that a rewritten kernel does what the original does.
//
// Anchors divide a kernel's code into segments. An anchor is a label, a branch, or an instruction whose effects
// are not all known here. Waits, nops and hints are padding. Two kernels are equivalent if all of this holds:
//
//   - They have the same anchors, in the same order.
//   - Within each segment their other instructions pair off, and the two of a pair get the same values.
//   - The same registers are live at the end of each segment, and hold the same values.
//   - Two accesses change places only if neither can change what the other does.
//   - Whatever must have finished when an instruction issues has done so, wherever it had in the original.
//   - No instruction lacks more of a hazard's cure than it did.
//   - The descriptor allocates the registers that the code names, and is otherwise the same.
//
// The package is given two kernels as they were read from text, and no account of what was changed. It shares with
// the rewriter only facts: what an instruction reads and writes, where exec is full, LDS addresses and the hazard rules.
package equiv

import (
	"context"
	"fmt"

	"ldsperf/internal/ir"
	"ldsperf/internal/work"
)

// Fault is the way in which two kernels differ.
type Fault string

// The faults.
const (
	Control   Fault = "control"   // the anchors differ
	Value     Fault = "value"     // an instruction is added, lost, or given other values
	Live      Fault = "live"      // a segment leaves other registers or values to what follows
	Order     Fault = "order"     // two accesses that depend on each other have changed places
	Wait      Fault = "wait"      // something is no longer sure to have finished
	Hazard    Fault = "hazard"    // an instruction comes too soon after another, or a clause is malformed
	Resources Fault = "resources" // the descriptor or the metadata is wrong
	TooLong   Fault = "too_long"  // the proof was given up
)

// Difference is why two kernels are not proved equivalent.
type Difference struct {
	Fault   Fault
	Message string
}

func (d *Difference) Error() string { return d.Message }

func differ(fault Fault, format string, args ...any) error {
	return &Difference{Fault: fault, Message: fmt.Sprintf(format, args...)}
}

// Facts are what is known of the original's launch.
type Facts struct {
	// AreApart reports whether two LDS accesses, by their indexes in the original, surely share no byte. It may be nil.
	AreApart   func(a, b int) bool
	WholeWaves bool // as for ir.Kernel.FullExec
}

// proof is two kernels while they are compared.
type proof struct {
	Facts

	before, after *program
	// origin has, for each element of the new code but padding, the index of its counterpart in the old.
	origin []int
	budget *work.Budget
}

var proofLimit = work.Limit{Steps: 400_000_000, UnitsPerStep: 1, Exceeded: differ(TooLong, "the proof would take too long")}

// Prove returns nil if the two are equivalent, and otherwise a *Difference. Any other error comes from the context.
func Prove(ctx context.Context, original, rewritten *ir.Kernel, facts Facts) (err error) {
	p := &proof{Facts: facts, origin: make([]int, len(rewritten.Code)), budget: work.NewBudget(ctx, proofLimit)}
	if p.before, err = newProgram(original); err != nil {
		return err
	}
	if p.after, err = newProgram(rewritten); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{p.matchAnchors, p.matchSegments, p.checkWaits, p.checkHazards, p.checkResources} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *proof) areApart(a, b int) bool { return p.AreApart != nil && p.AreApart(a, b) }
