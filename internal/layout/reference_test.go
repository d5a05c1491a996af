package layout_test

// These judge a layout from its table of addresses, sharing nothing with the package but the hardware model.

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"ldsperf/internal/formula"
	"ldsperf/internal/layout"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/testenv/tiles"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	bothKinds   = layout.Options{Padding: true, Swizzle: true, Top: 5}
	paddingOnly = layout.Options{Padding: true, Top: 5}
	swizzleOnly = layout.Options{Swizzle: true, Top: 5}
)

func optimize(t *testing.T, c tiles.Case, options layout.Options) *layout.Report {
	t.Helper()
	report, err := layout.Optimize(t.Context(), c.Tile, c.Accesses, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func evaluate(text string, variables []string, inputs ...[]int64) []int64 {
	out := make([]int64, len(inputs[0]))
	if err := must(formula.Parse(text, variables...)).Eval(out, inputs, func(i int) string { return fmt.Sprint(text, " at ", i) }); err != nil {
		panic(err)
	}
	return out
}

func elements(c tiles.Case) (rows, cols []int64) {
	for i := range c.Rows * c.Cols {
		rows, cols = append(rows, int64(i/c.Cols)), append(cols, int64(i%c.Cols))
	}
	return rows, cols
}

func addressesOf(c tiles.Case, text string) []int64 {
	rows, cols := elements(c)
	return evaluate(text, []string{"row", "col"}, rows, cols)
}

// tabulate lists the addresses under a map from row-major offsets.
func tabulate(c tiles.Case, place func(offset int) int) []int64 {
	addresses := make([]int64, c.Rows*c.Cols)
	for i := range addresses {
		addresses[i] = int64(place(i * c.ElementBytes))
	}
	return addresses
}

func tileBytes(c tiles.Case) int { return c.Rows * c.Cols * c.ElementBytes }

func price(c tiles.Case, addresses []int64) (conflicts, cycles int) {
	for _, a := range c.Accesses {
		cost := ldsmodel.HardwareCost(c.GPU, c.Instruction(a, addresses))
		conflicts, cycles = conflicts+a.Weight*cost.ConflictCycles, cycles+a.Weight*cost.Cycles
	}
	return conflicts, cycles
}

// keepsAccesses reports whether each instruction, given its first element's address, touches the bytes that it did in row-major.
func keepsAccesses(c tiles.Case, addresses []int64) bool {
	size := int64(c.ElementBytes)
	for _, a := range c.Accesses {
		base := map[int]int64{}
		for item, address := range c.Instruction(a, addresses).Addresses {
			if address == ldsmodel.Inactive {
				continue
			}
			if address%int64(a.Opcode.Alignment()) != 0 {
				return false
			}
			if a.Opcode.FromM0 {
				if first, ok := base[item/c.GPU.WaveSize]; ok && first != address-int64(4*item) {
					return false
				}
				base[item/c.GPU.WaveSize] = address - int64(4*item)
			}
			start := (a.Rows[item]*int64(c.Cols) + a.Cols[item]) * size
			for _, offset := range a.Offsets[:a.Opcode.Addresses()] {
				for i := offset; i < offset+int64(a.Opcode.Bytes); i++ {
					if addresses[(start+i)/size]+(start+i)%size != address+i {
						return false
					}
				}
			}
		}
	}
	return true
}

func checkLegal(c tiles.Case, addresses []int64, extraBytes int) error {
	size := int64(c.ElementBytes)
	sorted := slices.Sorted(slices.Values(addresses))
	if sorted[0] < 0 || int(sorted[len(sorted)-1]+size) > tileBytes(c)+extraBytes {
		return errors.New("it needs more bytes than it says")
	}
	if extraBytes > min(c.MaxExtraBytes, c.GPU.LDSBytes()-tileBytes(c)) {
		return errors.New("it is over the budget")
	}
	for i := 1; i < len(sorted); i++ {
		gap := sorted[i] - sorted[i-1] - size
		if gap < 0 {
			return errors.New("it is not one-to-one")
		}
		if lane := c.DirectLoadBytes; lane != 0 {
			if gap > 0 && i*c.ElementBytes%(lane*c.GPU.WaveSize) != 0 {
				return errors.New("it pads within a wave's direct load")
			}
			if startsLane := i*c.ElementBytes%lane == 0; startsLane && addresses[i]%4 != 0 || !startsLane && addresses[i] != addresses[i-1]+size {
				return errors.New("it splits a lane's direct load")
			}
		}
	}
	if !keepsAccesses(c, addresses) {
		return errors.New("it breaks an access")
	}
	return nil
}

// checkLayout holds a layout to all that it claims.
func checkLayout(c tiles.Case, l layout.Described) error {
	addresses := addressesOf(c, l.Address)
	if err := checkLegal(c, addresses, l.ExtraBytes); err != nil {
		return err
	}
	rows, cols := elements(c)
	if offset := []string{"offset"}; !slices.Equal(evaluate(l.Inverse.Row, offset, addresses), rows) || !slices.Equal(evaluate(l.Inverse.Col, offset, addresses), cols) {
		return fmt.Errorf("%+v does not undo it", l.Inverse)
	}
	if conflicts, cycles := price(c, addresses); conflicts != l.ConflictCycles || cycles != l.Cycles {
		return fmt.Errorf("it costs %d and %d, not %+v", conflicts, cycles, l.Figures)
	}
	return nil
}
