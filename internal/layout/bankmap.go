package layout

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// BankMap is each element's bank. It is worked out as it is written,
// since a hundred maps of a large tile would not fit a request's memory.
type BankMap struct {
	workload *workload
	layout   *layout
}

// Rows yields each row's banks, in a slice that it reuses.
func (m *BankMap) Rows(yield func(banks []int) bool) {
	w := m.workload
	banks := make([]int, w.Cols)
	for row := range w.Rows {
		for col := range banks {
			banks[col] = int(m.layout.address(point{uint32(row), uint32(col * w.ElementBytes)})) / dwordBytes % w.banks
		}
		if !yield(banks) {
			return
		}
	}
}

// MarshalJSONTo writes a list of rows.
func (m *BankMap) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	var list []byte
	for banks := range m.Rows {
		list = append(list[:0], '[')
		for _, bank := range banks {
			list = append(strconv.AppendInt(list, int64(bank), 10), ',')
		}
		list[len(list)-1] = ']'
		if err := enc.WriteValue(list); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndArray)
}
