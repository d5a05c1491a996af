package layout

// BankMap is each element's bank. It is worked out when it is asked for.
type BankMap struct {
	workload *workload
	layout   *layout
}

// Rows yields each row's banks, in a slice that it reuses.
func (m *BankMap) Rows(yield func(banks []int) bool) {
	w := m.workload
	banks := make([]int, w.Tensor().Cols)
	for row := range w.Tensor().Rows {
		for col := range banks {
			line, place := inOrder(w.Tile, row, col)
			banks[col] = int(m.layout.address(point{uint32(line), uint32(place * w.ElementBytes)})) / dwordBytes % w.banks
		}
		if !yield(banks) {
			return
		}
	}
}
