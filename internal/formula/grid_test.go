package formula

import (
	"slices"
	"strings"
	"testing"
)

func TestAGridGivesWhatEachElementWould(t *testing.T) {
	for _, grid := range []*Grid{{Rows: 1, Cols: 1}, {Rows: 7, Cols: 5}, {Rows: 37, Cols: 1030}, {Rows: 17000, Cols: 1}} {
		var rows, cols []int64
		for i := range grid.Rows * grid.Cols {
			rows, cols = append(rows, int64(i/grid.Cols)), append(cols, int64(i%grid.Cols))
		}
		for _, text := range []string{"7", "row", "col", "3 - col*2", "col%5 - row/3", "row*128 + ((col/8) ^ (row%8))*16 + col%8*2", "1 + (2 + (~row ^ -col))"} {
			f, err := ParseGrid(text)
			if err != nil {
				t.Fatal(err)
			}
			got, want := make([]int64, len(rows)), make([]int64, len(rows))
			if err := f.Eval(want, [][]int64{rows, cols}, nil); err != nil {
				t.Fatal(err)
			}
			if err := grid.Eval(f, got); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s differs on %d by %d: %v", text, grid.Rows, grid.Cols, err)
			}
		}
	}
}

func TestAGridNamesTheElementAtFault(t *testing.T) {
	grid := Grid{Rows: 20, Cols: 1100}
	for text, want := range map[string]string{
		"1/(row ^ 18)":                "column 2: division by zero for row 18, col 0",
		"1/(col ^ 1050)":              "for row 0, col 1050",
		"1/((row ^ 17) | (col ^ 99))": "for row 17, col 99",
	} {
		f, _ := ParseGrid(text)
		if err := grid.Eval(f, make([]int64, grid.Rows*grid.Cols)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestAGridChargesEachPartForTheAxesThatItNames(t *testing.T) {
	grid := Grid{Rows: 10, Cols: 100}
	for text, want := range map[string]int{"row*144 + col*2": 2 + 2*10 + 2*100 + 1000, "row": 1000} {
		if f, _ := ParseGrid(text); grid.Operations(f) != want {
			t.Errorf("%s: got %d, want %d", text, grid.Operations(f), want)
		}
	}
}
