package ldsperf

import (
	"fmt"

	"ldsperf/internal/check"
	"ldsperf/internal/formula"
	"ldsperf/internal/ldsmodel"
)

// A kernel may have many buffers, so each shows only so much of its first tile.
const cornerRows, cornerBytes = 16, 128

// addBanks gives a buffer that has layouts the banks of its corner, as it is and under each of them.
func (b *Buffer) addBanks(r *check.Result, instructions []int) {
	if len(b.Layouts) == 0 {
		return
	}
	for _, index := range instructions {
		if opcode := r.Sites[index].Opcode; opcode != nil {
			b.BankCount = max(b.BankCount, ldsmodel.PhasesOf(r.Kernel.GPU, opcode).Banks)
		}
	}
	b.Banks = b.corner(fmt.Sprintf("row*%d + col*%d", b.PitchBytes, b.ElementBytes))
	for i := range b.Layouts {
		b.Layouts[i].Banks = b.corner(b.Layouts[i].Address)
	}
}

// corner is nil if the address cannot be evaluated, which would take a formula too long for a caller to send back.
func (b *Buffer) corner(address string) *BankMap {
	grid := formula.Grid{Rows: min(b.Rows, cornerRows), Cols: min(b.Cols, cornerBytes/b.ElementBytes)}
	offsets := make([]int64, grid.Rows*grid.Cols)
	f, err := formula.ParseGrid(address)
	if err != nil || grid.Eval(f, offsets) != nil {
		return nil
	}
	const bankBytes = 4
	return &BankMap{Cols: grid.Cols, Banks: convertAll(offsets, func(offset int64) uint8 { return uint8((b.Start + int(offset)) / bankBytes % b.BankCount) })}
}
