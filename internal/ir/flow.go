package ir

import (
	"slices"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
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
	Code   []*asm.Instruction
	Blocks []Block
	// Order has every block: those that the entry reaches in reverse post-order, then the rest.
	Order     []int
	Reachable int // how many of Order the entry reaches

	reached []bool
}

// NewFlow divides code into blocks. A branch to a label that the code lacks leaves it.
func NewFlow(code []*asm.Instruction) (*Flow, error) {
	targets, err := branchTargets(code)
	if err != nil {
		return nil, err
	}
	starts := make([]bool, len(code)+1)
	starts[0] = true
	for i, in := range code {
		starts[i+1] = starts[i+1] || in.Has(isa.Branch|isa.Jump|isa.EndProgram)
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
		fallsThrough := !last.Has(isa.Branch|isa.Jump|isa.EndProgram) || last.Has(isa.Conditional)
		if fallsThrough && b.End < len(code) {
			b.Next = i + 1
		}
		b.Leaves = last.Has(isa.Branch|isa.Jump) && !resolved || fallsThrough && b.End == len(code)
		for _, successor := range b.Successors() {
			f.Blocks[successor].Predecessors = append(f.Blocks[successor].Predecessors, i)
		}
	}
	f.sortBlocks()
	return f, nil
}

// branchTargets maps each branch to its label, by their indexes.
func branchTargets(code []*asm.Instruction) (map[int]int, error) {
	labels := map[string][]int{}
	for i, in := range code {
		if in.Kind == asm.Label {
			if labels[in.Label] != nil && !asm.IsLocalLabel(in.Label) {
				return nil, diag.OnLine(diag.Invalidf("duplicate_label", "the label %s is defined twice", diag.Quote(in.Label)), in.Line)
			}
			labels[in.Label] = append(labels[in.Label], i)
		}
	}
	targets := map[int]int{}
	for i, in := range code {
		if !in.Has(isa.Branch | isa.Jump) {
			continue
		}
		places, which := labels[in.Label], 0
		if asm.IsLocalReference(in.Label) {
			places = labels[in.Label[:len(in.Label)-1]]
			which, _ = slices.BinarySearch(places, i)
			if strings.HasSuffix(in.Label, "b") {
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
		slices.Reverse(f.Order[done:])
		if block == 0 {
			f.Reachable, f.reached = len(f.Order), slices.Clone(seen)
		}
	}
}

// WithCode returns the same graph over other instructions, which must branch as the graph's own do.
func (f *Flow) WithCode(code []*asm.Instruction) *Flow {
	other := *f
	other.Code = code
	return &other
}

// Before lists the indexes of the instructions that can run just before the one at an index.
func (f *Flow) Before(index int) (indexes []int) {
	block, startsBlock := slices.BinarySearchFunc(f.Blocks, index, func(b Block, index int) int { return b.First - index })
	if !startsBlock {
		return []int{index - 1}
	}
	for _, predecessor := range f.Blocks[block].Predecessors {
		indexes = append(indexes, f.Blocks[predecessor].End-1)
	}
	return indexes
}
