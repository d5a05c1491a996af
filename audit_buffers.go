package ldsperf

import (
	"context"
	"fmt"
	"strings"

	"ldsperf/internal/buffers"
	"ldsperf/internal/check"
	"ldsperf/internal/ir"
)

// Buffer is an array in the LDS, as its accesses show it.
type Buffer struct {
	Start int   `json:"start"`
	Bytes int   `json:"bytes"`
	Lines []int `json:"lines"` // one for each instruction that accesses it
	// Its shape is inferred: so many stages, one after another, each of so many rows. A Remap is right even if the shape is not.
	PitchBytes   int    `json:"pitch_bytes"`
	Rows         int    `json:"rows"`
	Cols         int    `json:"cols"`
	ElementBytes int    `json:"element_bytes"`
	Stages       int    `json:"stages"`
	Triton       string `json:"triton,omitempty"` // the layout that it is taken to have now

	ConflictCycles  int `json:"conflict_cycles"` // over all executions
	Cycles          int `json:"cycles"`
	WorkgroupsPerCU int `json:"workgroups_per_cu"`

	Layouts  []BufferLayout  `json:"layouts"`          // those that beat it, best first
	Reason   string          `json:"reason,omitempty"` // why there are none, unless it needs none
	Narrower *BufferNarrower `json:"narrower,omitzero"`
	Warnings []Warning       `json:"warnings,omitempty"`

	// With Detail, a buffer that has layouts gives the banks of its first 16 rows and 128 bytes, and so does each layout.
	BankCount int      `json:"bank_count,omitzero"`
	Banks     *BankMap `json:"banks,omitzero"`
}

// BufferLayout is a layout for a buffer. Its figures are over all executions and stages, and its Accesses follow the buffer's Lines.
type BufferLayout struct {
	Layout
	// Remap is a byte's new offset as a formula of its old one, offset, in C. Both count from the buffer's start.
	Remap       string `json:"remap"`
	RemapPython string `json:"remap_python"`
	VectorBytes int    `json:"vector_bytes"` // aligned vectors of up to this size stay whole
	// WorkgroupsPerCU is the occupancy if no other buffer changes.
	WorkgroupsPerCU int `json:"workgroups_per_cu"`
	// SavingCycles is how much sooner a workgroup would finish, at the present occupancy. A layout of narrower accesses has none.
	SavingCycles *int         `json:"saving_cycles,omitzero"`
	Loops        []LoopSaving `json:"loops,omitempty"`
}

// LoopSaving is what a layout saves in each iteration of a loop, outside its inner loops.
type LoopSaving struct {
	Label               string `json:"label"`
	FirstLine           int    `json:"first_line"`
	SavedConflictCycles int    `json:"saved_conflict_cycles"`
	SavingCycles        int    `json:"saving_cycles"` // of the loop's CyclesPerIteration
}

// BufferNarrower is a layout that beats all a buffer's others, once some instructions are split.
type BufferNarrower struct {
	Message string       `json:"message"`
	Bytes   int          `json:"bytes"` // of each piece
	Lines   []int        `json:"lines"` // to split
	Layout  BufferLayout `json:"layout"`
}

// LayoutChoice names a layout by its index, and that of its buffer in the kernel's.
type LayoutChoice struct {
	Buffer int `json:"buffer"`
	Layout int `json:"layout"`
}

const layoutsNote = "A layout's savings and occupancy leave out the registers and instructions that its addresses take; compile it in, and audit again."

func newBuffers(ctx context.Context, r *check.Result, detail bool) []Buffer {
	if r.Buffers == nil {
		return nil
	}
	return convertAll(r.Buffers, func(b *check.Buffer) Buffer {
		buffer := newBuffer(ctx, r.Kernel, b)
		if detail {
			buffer.addBanks(r, b.Instructions)
		}
		return buffer
	})
}

func newBuffer(ctx context.Context, k *ir.Kernel, b *check.Buffer) Buffer {
	lineOf := func(index int) int { return k.Code[index].Line }
	buffer := Buffer{
		Start: b.Start, Bytes: b.Bytes, Lines: convertAll(b.Instructions, lineOf),
		PitchBytes: b.Pitch(), Rows: b.Tile.Rows, Cols: b.Tile.Cols, ElementBytes: b.Tile.ElementBytes, Stages: b.Tile.Stages, Triton: b.Tile.Triton(),
		ConflictCycles: buffers.Whole(b.Cost.Conflicts), Cycles: buffers.Whole(b.Cost.Cycles), WorkgroupsPerCU: b.Workgroups,
		Layouts: convertAll(b.Layouts, func(l check.BufferLayout) BufferLayout { return newBufferLayout(ctx, l) }),
		Reason:  b.Reason, Warnings: newWarnings(ctx, b.Warnings),
	}
	if n := b.Narrower; n != nil {
		best := LayoutCost{ConflictCycles: buffer.ConflictCycles, Cycles: buffer.Cycles}
		if len(buffer.Layouts) > 0 {
			best = buffer.Layouts[0].LayoutCost
		}
		buffer.Narrower = &BufferNarrower{
			Message: narrowerMessage(n.Opcodes, best, LayoutCost(n.Figures)),
			Bytes:   n.Bytes, Lines: convertAll(n.Instructions, lineOf), Layout: newBufferLayout(ctx, b.NarrowerLayout),
		}
	}
	return buffer
}

func newBufferLayout(ctx context.Context, l check.BufferLayout) BufferLayout {
	return BufferLayout{
		Layout: newLayout(ctx, l.Described), Remap: l.Remap, RemapPython: l.RemapPython, VectorBytes: l.VectorBytes,
		WorkgroupsPerCU: l.Workgroups, SavingCycles: l.Saving,
		Loops: convertAll(l.Loops, func(s check.LoopSaving) LoopSaving {
			return LoopSaving{Label: s.Loop.Label, FirstLine: s.Loop.FirstLine, SavedConflictCycles: s.ConflictCycles, SavingCycles: s.Cycles}
		}),
	}
}

// addCures names the layouts that would clear a bank conflict. Like the text report, the message counts them from 1.
func (f *Finding) addCures(r *check.Result) {
	var names []string
	for _, cure := range r.CuresOf(f.Index) {
		f.ClearedBy = append(f.ClearedBy, LayoutChoice(cure))
		names = append(names, fmt.Sprintf("layout %d of the buffer at %d", cure.Layout+1, r.Buffers[cure.Buffer].Start))
	}
	if names != nil {
		f.Message += "; cleared by " + strings.Join(names, " with ")
	}
}
