package kernelgraph

import (
	"strings"
	"testing"
)

func drawing(t *testing.T, input []byte) string {
	var out strings.Builder
	if err := deduplicated(t, input).WriteDOT(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheDrawingMarksDuplicatesInTheInput(t *testing.T) {
	s := newScene("KLoop")
	s.Chain(s.kLoop, s.Set(s.k, 3, s.read(s.tile())), s.Set(s.k, 3, s.read(s.tile())))
	same(t, drawing(t, s.JSON()), `digraph control {
  node [shape=box, style=filled, fillcolor=white];
  1 [label="Kernel 1"];
  2 [label="ForLoopOp 2\nXLoop"];
  1 -> 2 [style=dashed, color=gray40];
  4 [label="ForLoopOp 4\nKLoop"];
  2 -> 4 [style=dashed, color=gray40];
  6 [label="LoadLDSTile 6\nunroll 6 = 3"];
  7 [label="SetCoordinate 7"];
  7 -> 6 [style=dashed, color=gray40];
  9 [label="LoadLDSTile 9\nunroll 6 = 3\nduplicate of 6", color=red, fillcolor=mistyrose];
  9 -> 6 [style=dotted, color=red, constraint=false];
  10 [label="SetCoordinate 10", fillcolor=gray90];
  10 -> 9 [style=dashed, color=gray40];
  4 -> 7 [style=dashed, color=gray40];
  7 -> 10;
}
`)
}

func TestTheCallersTextStaysText(t *testing.T) {
	got := drawing(t, edited("KLoop", `"\", URL=\"x\"]; \\N <b>&lt;\n\\"`, "Node.Barrier", `'Node."`+strings.Repeat("é", 99)+"'"))
	for _, want := range []string{
		`2 [label="ForLoopOp 2\n\", URL=\"x\"]; \\N &lt;b&gt;&amp;lt; \\"];`,
		`4 [label="\"` + strings.Repeat("é", 59) + `… 4"];`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}
