package asm

import (
	"context"
	"slices"
	"strings"

	"ldsperf/internal/diag"
)

// Limits on the code of one request.
const (
	MaxInstructions = 200_000
	MaxBlocks       = 10_000
)

// Block is Code[First:End], entered only at its start and left only at its end.
type Block struct {
	First, End int
	// Next and Taken are the blocks that follow by falling through and by branching, or Nowhere.
	Next, Taken  int
	Predecessors []int
	Leaves       bool // control may go outside the code from here, other than by ending the program
}

// Nowhere is the index of a block that is not there.
const Nowhere = -1

// Successors lists the blocks that may run next.
func (b *Block) Successors() []int {
	return slices.DeleteFunc([]int{b.Next, b.Taken}, func(block int) bool { return block == Nowhere })
}

// Flow is the control-flow graph of some code.
type Flow struct {
	Code   []*Instruction
	Blocks []Block
	// Order has every block: those that the entry reaches in reverse post-order, then the rest.
	Order     []int
	Reachable int // how many of Order the entry reaches

	reached []bool
}

// NewFlow divides code into blocks. A branch to a label that the code lacks leaves it.
func NewFlow(code []*Instruction) (*Flow, error) {
	targets, err := branchTargets(code)
	if err != nil {
		return nil, err
	}
	starts := make([]bool, len(code)+1)
	starts[0] = true
	for i, in := range code {
		starts[i+1] = starts[i+1] || in.Has(Branch|Jump|EndProgram)
	}
	for _, label := range targets {
		starts[label] = true
	}
	f := &Flow{Code: code}
	blockAt := map[int]int{}
	for i, in := range code {
		if starts[i] {
			if len(f.Blocks) == MaxBlocks {
				return nil, diag.OnLine(diag.TooLargef("code may have %d basic blocks; send less of it at once", MaxBlocks), in.Line)
			}
			blockAt[i] = len(f.Blocks)
			f.Blocks = append(f.Blocks, Block{First: i, Next: Nowhere, Taken: Nowhere})
		}
		f.Blocks[len(f.Blocks)-1].End = i + 1
	}
	for i := range f.Blocks {
		b := &f.Blocks[i]
		last := code[b.End-1]
		label, resolved := targets[b.End-1]
		if resolved {
			b.Taken = blockAt[label]
		}
		fallsThrough := !last.Has(Branch|Jump|EndProgram) || last.Has(Conditional)
		if fallsThrough && b.End < len(code) {
			b.Next = i + 1
		}
		b.Leaves = last.Has(Branch|Jump) && !resolved || fallsThrough && b.End == len(code)
		for _, successor := range b.Successors() {
			f.Blocks[successor].Predecessors = append(f.Blocks[successor].Predecessors, i)
		}
	}
	f.sortBlocks()
	return f, nil
}

// branchTargets maps each branch to its label, by their indexes.
func branchTargets(code []*Instruction) (map[int]int, error) {
	labels := map[string][]int{}
	for i, in := range code {
		if in.Kind == Label {
			if labels[in.Label] != nil && !isDigit(in.Label[0]) {
				return nil, diag.OnLine(diag.Invalidf("duplicate_label", "the label %s is defined twice", diag.Quote(in.Label)), in.Line)
			}
			labels[in.Label] = append(labels[in.Label], i)
		}
	}
	targets := map[int]int{}
	for i, in := range code {
		if !in.Has(Branch | Jump) {
			continue
		}
		places, which := labels[in.Label], 0
		if isLocalReference(in.Label) {
			places = labels[in.Label[:len(in.Label)-1]]
			if which, _ = slices.BinarySearch(places, i); strings.HasSuffix(in.Label, "b") {
				which--
			}
		}
		if 0 <= which && which < len(places) {
			targets[i] = places[which]
		}
	}
	return targets, nil
}

func (f *Flow) sortBlocks() {
	seen := make([]bool, len(f.Blocks))
	var visit func(int)
	visit = func(block int) {
		if block == Nowhere || seen[block] {
			return
		}
		seen[block] = true
		visit(f.Blocks[block].Taken)
		visit(f.Blocks[block].Next)
		f.Order = append(f.Order, block)
	}
	for block := range f.Blocks {
		done := len(f.Order)
		visit(block)
		if slices.Reverse(f.Order[done:]); block == 0 {
			f.Reachable, f.reached = len(f.Order), slices.Clone(seen)
		}
	}
}

// Solve runs a forward analysis to its fixed point, and returns the state at the
// start of each block. Every block starts from the zero state, which join may only add to.
func Solve[S any](ctx context.Context, f *Flow, through func(Block, S) S, join func(into *S, from S) (grew bool)) ([]S, error) {
	const maxPasses = 500
	states := make([]S, len(f.Blocks))
	stale := slices.Repeat([]bool{true}, len(f.Blocks))
	for pass := 0; slices.Contains(stale, true); pass++ {
		if pass == maxPasses {
			return nil, diag.TooLargef("the branches are too tangled to follow in %d passes; send less code at once", maxPasses)
		}
		for rank, block := range f.Order {
			if !stale[block] {
				continue
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			stale[block] = false
			after := through(f.Blocks[block], states[block])
			for _, successor := range f.Blocks[block].Successors() {
				// What nothing is known to reach must not raise alarms in what is reached.
				if (rank < f.Reachable || !f.reached[successor]) && join(&states[successor], after) {
					stale[successor] = true
				}
			}
		}
	}
	return states, nil
}

// Cycles gives each block the first, in Order, of the blocks that it both reaches and
// is reached from, itself included; or Nowhere, if the entry does not reach it.
func (f *Flow) Cycles() []int {
	// In reverse post-order, what reaches a block and is not yet claimed is in a cycle with it.
	cycle := slices.Repeat([]int{Nowhere}, len(f.Blocks))
	var claim func(block, root int)
	claim = func(block, root int) {
		if cycle[block] == Nowhere && f.reached[block] {
			cycle[block] = root
			for _, predecessor := range f.Blocks[block].Predecessors {
				claim(predecessor, root)
			}
		}
	}
	for _, block := range f.Order[:f.Reachable] {
		claim(block, block)
	}
	return cycle
}

// Loop is Code[First:Last+1]: a label, and the last branch back to it.
type Loop struct{ First, Last int }

// Loops lists the backward branches that can repeat, in the order of their labels.
func (f *Flow) Loops() (loops []Loop) {
	cycle := f.Cycles()
	for head, b := range f.Blocks {
		for _, latch := range slices.Backward(b.Predecessors) {
			if latch >= head && cycle[head] != Nowhere && cycle[latch] == cycle[head] {
				loops = append(loops, Loop{b.First, f.Blocks[latch].End - 1})
				break
			}
		}
	}
	return loops
}
