package kernelgraph

import (
	"fmt"
	"testing"

	"ldsperf/internal/kernelgraph/graphtest"
)

func TestTheHigherAssignmentWinsEvenIfItIsOuter(t *testing.T) {
	s := newScene("KLoop")
	inside, following := s.read(s.tile()), s.load(s.tile())
	s.Chain(s.kLoop, s.Set(s.k, 2, s.Set(s.k, 1, inside)))
	s.Edge("Sequence", inside, following) // in the body too, but not by a Body edge
	same(t, loadStoreColours(deduplicated(t, s.JSON())), map[int]map[int]int32{inside: {s.k: 2}})
}

func TestColoursPassThroughEachKindOfOperation(t *testing.T) {
	tag := func(tile int) string { return fmt.Sprintf(`{"type": "DataFlowTag", "tag": %d}`, tile) }
	assign := func(s scene, expression string, to int) int {
		op := s.Op("Assign", `"expression": `+expression)
		s.Argument(op, "DEST", to)
		return op
	}
	// Each makes operations that lead from one tile to another.
	for name, c := range map[string]struct {
		passes bool
		ops    func(s scene, from, to int) []int
	}{
		"Assign": {true, func(s scene, from, to int) []int {
			return []int{assign(s, `{"type": "Add", "lhs": `+graphtest.Literal(1)+`, "rhs": `+tag(from)+`}`, to)}
		}},
		"a kernel argument": {false, func(s scene, from, to int) []int {
			return []int{assign(s, `{"type": "Kernel Argument", "expression": `+tag(from)+`}`, to)}
		}},
		"Multiply": {true, func(s scene, from, to int) []int { return []int{s.Multiply(s.tile(), from, to)} }},
		"a separate scale": {true, func(s scene, from, to int) []int {
			op, part := s.Multiply(s.tile(), s.tile(), to, `"scaleA": "Separate"`), s.tile()
			s.Link("DataFlow.Index", part, from)
			s.TileArgument(op, "LHS_SCALE", part)
			return []int{op}
		}},
		"an unused scale": {false, func(s scene, from, to int) []int {
			op := s.Multiply(s.tile(), s.tile(), to, `"scaleA": "None"`)
			s.TileArgument(op, "LHS_SCALE", from)
			return []int{op}
		}},
		"a single scale": {true, func(s scene, from, to int) []int {
			op := s.Multiply(s.tile(), s.tile(), to, `"scaleB": "SingleScale"`)
			s.Argument(op, "RHS_SCALE", from)
			return []int{op}
		}},
		"Exchange": {true, func(s scene, from, to int) []int {
			op, part := s.Op("Exchange"), s.tile()
			s.Link("DataFlow.Index", part, from)
			s.Connect(op, "MacroTile", part)
			s.TileArgument(op, "DEST", to)
			return []int{op}
		}},
		"LDS and views": {true, func(s scene, from, to int) []int {
			buffer, window, shown := s.Coordinate("LDS"), s.Coordinate("LDS"), s.tile()
			s.Link("DataFlow.View", window, buffer)
			s.Link("DataFlow.View", to, shown)
			return []int{s.Move("LoadTileDirect2LDS", buffer, from), s.Move("LoadLDSTile", window, shown)}
		}},
		"two parallel views": {false, func(s scene, from, to int) []int {
			buffer, window := s.Coordinate("LDS"), s.Coordinate("LDS")
			s.Link("DataFlow.View", window, buffer)
			s.Link("DataFlow.View", window, buffer)
			return []int{s.Move("LoadTileDirect2LDS", buffer, from), s.Move("LoadLDSTile", window, to)}
		}},
		"SeedPRNG, which writes first": {false, func(s scene, from, to int) []int {
			op := s.Op("SeedPRNG")
			s.Argument(op, "DEST", to)
			s.Argument(op, "RHS", from)
			return []int{op}
		}},
	} {
		for source, id := range map[string]string{"LoadVGPR": "VGPR", "LoadSGPR": "VGPR", "LoadLinear": "Linear"} {
			t.Run(name+" from "+source, func(t *testing.T) {
				s := newScene("KLoop")
				from, to, first := s.tile(), s.tile(), s.Op(source)
				s.Connect(first, id, from)
				last := s.store(to)
				s.Chain(s.kLoop, append(append([]int{s.Set(s.k, 7, first)}, c.ops(s, from, to)...), last)...)
				var want map[int]int32
				if c.passes {
					want = map[int]int32{s.k: 7}
				}
				same(t, loadStoreColours(deduplicated(t, s.JSON()))[last], want)
			})
		}
	}
}

func TestUnrollValuesAreEvaluated(t *testing.T) {
	n := graphtest.Literal
	binary := func(op, lhs, rhs string) string {
		return fmt.Sprintf(`{"type": %q, "lhs": %s, "rhs": %s}`, op, lhs, rhs)
	}
	build := func(expression string) (scene, int) {
		s := newScene("KLoop")
		op := s.read(s.tile())
		s.Chain(s.kLoop, s.SetTo(s.k, expression, op))
		return s, op
	}
	for expression, want := range map[string][]int32{
		binary("Add", n(1), binary("Multiply", n(2), n(3))):                                       {7},
		binary("Subtract", binary("Divide", n(9), n(2)), binary("Modulo", n(9), n(5))):            {0},
		`{"type": "Convert", "dataType": "Int32", "arg": ` + binary("ShiftL", n(3), n(2)) + `}`:   {12},
		fmt.Sprintf(`{"type": "AddShiftL", "lhs": %s, "r1hs": %s, "r2hs": %s}`, n(1), n(2), n(3)): {24},
		binary("Add", n(1), `{"type": "CommandArgument"}`):                                        nil,
		`{"is-null": true}`: nil,
	} {
		s, op := build(expression)
		var got []int32
		for _, value := range loadStoreColours(deduplicated(t, s.JSON()))[op] {
			got = append(got, value)
		}
		same(t, got, want)
	}
	for expression, words := range map[string]string{
		`{"type": "LiteralValue.Float", "value": 1}`:                   "LiteralValue.Float",
		`{"type": "Convert", "dataType": "Half", "arg": ` + n(1) + `}`: "cannot be evaluated",
		binary("Divide", n(1), n(0)):                                   "divides by zero",
		binary("ShiftL", n(1), n(99)):                                  "overflows",
		binary("Divide", binary("Subtract", n(1), n(2)), n(1)):         "negative",
		binary("Ackermann", n(1), n(1)):                                "cannot be evaluated",
	} {
		s, _ := build(expression)
		refused(t, s.JSON(), "bad_expression", words)
	}
}
