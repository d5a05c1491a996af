package ldsperf

import (
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
)

// OptimizeReply is the row-major layout, and either the best that a search found or the scores of the caller's own.
type OptimizeReply struct {
	Arch       string    `json:"arch"`
	Model      Model     `json:"model"`
	BankCount  int       `json:"bank_count"`
	Baseline   Layout    `json:"baseline"`
	Layouts    []Layout  `json:"layouts,omitzero"` // best first
	Narrower   *Narrower `json:"narrower,omitzero"`
	Candidates []Verdict `json:"candidates,omitzero"` // in the request's order
	BestIndex  *int      `json:"best_index,omitzero"` // in Candidates, if any is valid
	Warnings   []Warning `json:"warnings,omitempty"`
}

// LayoutKind is how a layout differs from the row-major one.
type LayoutKind string

// The kinds of layout.
const (
	LayoutRowMajor LayoutKind = "row_major"
	LayoutPadding  LayoutKind = "padding"
	LayoutSwizzle  LayoutKind = "swizzle"
	LayoutRotation LayoutKind = "rotation"
	LayoutCombined LayoutKind = "combined"
	// LayoutColumnMajor is proposed only where every access is a register layout.
	LayoutColumnMajor LayoutKind = "column_major"
)

// Layout is a placing of a tile's elements, with its cost, in each form that users paste.
type Layout struct {
	Kind LayoutKind `json:"kind"`
	LayoutCost
	// MergedConflictCycles is the most that a compiler can make of ConflictCycles, by merging accesses into two-address instructions.
	MergedConflictCycles int `json:"merged_conflict_cycles"`

	Address       string         `json:"address"` // an element's byte address, as a formula of row and col in C
	AddressPython string         `json:"address_python"`
	Inverse       Inverse        `json:"inverse"`
	InversePython Inverse        `json:"inverse_python"`
	Triton        string         `json:"triton,omitempty"` // if Triton can express it
	Accesses      []Analysis     `json:"accesses"`
	Opcodes       map[string]int `json:"opcodes,omitzero"` // how many of each a wave executes for the register layouts
	Banks         *BankMap       `json:"banks,omitzero"`   // with Detail
	Warnings      []Warning      `json:"warnings,omitempty"`
}

// Narrower is a layout that beats all the others, once the widest accesses are split.
type Narrower struct {
	Message  string `json:"message"`
	Bytes    int    `json:"bytes"`    // of each piece
	Accesses []int  `json:"accesses"` // those of the request to split
	Layout   Layout `json:"layout"`   // whose Accesses have an entry for each piece
}

// LayoutCost is what a layout costs. The cycles are weighted sums over the accesses.
type LayoutCost struct {
	ConflictCycles int `json:"conflict_cycles"`
	Cycles         int `json:"cycles"`
	ExtraBytes     int `json:"extra_bytes"`
}

// Inverse is the element at a byte address, as formulas of offset.
type Inverse struct {
	Row string `json:"row"`
	Col string `json:"col"`
}

// Verdict is a candidate's cost or, so that it cannot win, only the reason that it is not legal.
type Verdict struct {
	ID     stdjson.RawMessage `json:"id,omitzero"`
	Valid  bool               `json:"valid"`
	Reason string             `json:"reason,omitempty"`
	*LayoutCost
	Opcodes  map[string]int `json:"opcodes,omitzero"` // as in a Layout
	Warnings []Warning      `json:"warnings,omitempty"`
}

// BankMap is each element's bank. In JSON it is a list of rows.
type BankMap struct {
	Cols  int
	Banks []uint8 // row after row
}

// MarshalJSON writes a list of rows.
func (m BankMap) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 3*len(m.Banks)+2), '[')
	for row := range slices.Chunk(m.Banks, max(m.Cols, 1)) {
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = append(text, '[')
		for _, bank := range row {
			text = append(strconv.AppendInt(text, int64(bank), 10), ',')
		}
		text[len(text)-1] = ']'
	}
	return append(text, ']'), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (m *BankMap) UnmarshalJSON(text []byte) error {
	type bank uint8 // A list of plain bytes would be read as base64.
	var rows [][]bank
	if err := json.Unmarshal(text, &rows); err != nil {
		return err
	}
	*m = BankMap{}
	for _, row := range rows {
		if len(row) != len(rows[0]) {
			return errors.New("the rows of a bank map differ in length")
		}
		m.Cols = len(row)
		for _, b := range row {
			m.Banks = append(m.Banks, uint8(b))
		}
	}
	return nil
}

func newOptimizeReply(ctx context.Context, request *OptimizeRequest, report *layout.Report) OptimizeReply {
	reply := OptimizeReply{
		Arch: report.Arch, Model: ModelHardware, BankCount: report.BankCount, Baseline: newLayout(ctx, report.Baseline),
		BestIndex: report.BestIndex, Warnings: newWarnings(ctx, report.Warnings),
	}
	for _, described := range report.Layouts {
		reply.Layouts = append(reply.Layouts, newLayout(ctx, described))
	}
	if n := report.Narrower; n != nil {
		reply.Narrower = &Narrower{Bytes: n.Bytes, Accesses: n.Split(), Layout: newLayout(ctx, n.Layout)}
		reply.Narrower.Message = narrowerMessage(n.Opcodes(), reply.Layouts[0].LayoutCost, reply.Narrower.Layout.LayoutCost)
	}
	if request.Candidates != nil {
		reply.Candidates = make([]Verdict, len(report.Candidates))
	}
	for i, v := range report.Candidates {
		reply.Candidates[i] = Verdict{
			ID: request.Candidates[i].id(), Valid: v.Valid, Reason: word(ctx, v.Reason), LayoutCost: (*LayoutCost)(v.Figures),
			Opcodes: v.Opcodes, Warnings: newWarnings(ctx, v.Warnings),
		}
	}
	return reply
}

func narrowerMessage(opcodes []string, best, narrower LayoutCost) string {
	return fmt.Sprintf("the best layout for these accesses leaves %d conflict cycles of %d; with the wider ones split into %s, a layout leaves %d of %d",
		best.ConflictCycles, best.Cycles, strings.Join(opcodes, " and "), narrower.ConflictCycles, narrower.Cycles)
}

func newLayout(ctx context.Context, d layout.Described) Layout {
	l := Layout{
		Kind: LayoutKind(d.Kind), LayoutCost: LayoutCost(d.Figures), Address: d.Address, AddressPython: d.AddressPython,
		Inverse: Inverse(d.Inverse), InversePython: Inverse(d.InversePython), Triton: d.Triton, Warnings: newWarnings(ctx, d.Warnings),
		Accesses:             convertAll(d.Accesses, func(a ldsmodel.Analysis) Analysis { return newAnalysis(ctx, a) }),
		MergedConflictCycles: d.MergedConflictCycles, Opcodes: d.Opcodes,
	}
	if d.Banks != nil {
		l.Banks = &BankMap{}
		for row := range d.Banks.Rows {
			l.Banks.Cols, l.Banks.Banks = len(row), slices.Grow(l.Banks.Banks, len(row))
			for _, bank := range row {
				l.Banks.Banks = append(l.Banks.Banks, uint8(bank))
			}
		}
	}
	return l
}
