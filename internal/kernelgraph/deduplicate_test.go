package kernelgraph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"ldsperf/internal/kernelgraph/graphtest"
)

// scene is a K loop within an X loop, each with an unroll, and a tensor and an LDS buffer to move.
type scene struct {
	*graphtest.Builder
	xLoop, kLoop, x, k, tensor, lds int
}

func newScene(kLoopName string) scene {
	s := scene{Builder: graphtest.New()}
	s.xLoop = s.Loop(graphtest.Kernel, "XLoop")
	s.kLoop = s.Loop(s.xLoop, kLoopName)
	s.x, s.k = s.Unroll(s.xLoop), s.Unroll(s.kLoop)
	s.tensor, s.lds = s.Coordinate("User"), s.Coordinate("LDS")
	return s
}

func (s scene) tile() int         { return s.Coordinate("MacroTile") }
func (s scene) load(tile int) int { return s.Move("LoadTiled", s.tensor, tile) }
func (s scene) read(tile int) int { return s.Move("LoadLDSTile", s.lds, tile) }
func (s scene) store(tile int) int {
	return s.Move("StoreLDSTile", s.lds, tile)
}

func coordinateOf(g *Graph, op int, r role) int { return g.mapper.get(g.control.byTag[op], r).tag }

func TestADuplicateGoesWithItsWrappersAndItsTile(t *testing.T) {
	s := newScene("KLoop")
	tileA, tileB := s.tile(), s.tile()
	copyEdge := s.Link("DataFlow.Duplicate", tileB, tileA)
	first, second := s.read(tileA), s.read(tileB)
	firstTop, secondTop := s.Set(s.k, 0, first), s.Set(s.x, 0, s.Set(s.k, 0, second))
	firstTop = s.Set(s.x, 0, firstTop)
	square := s.Multiply(tileB, tileB, s.tile())
	s.Chain(s.kLoop, firstTop, secondTop, square)

	r := deduplicated(t, s.YAML())
	same(t, r.RemovedOperations, []Removal{{second, first, Wave}})
	same(t, r.RemovedCoordinates, []int{tileB})
	same(t, r.Warnings, nil)
	g := must(Read(t.Context(), yamlOf(r.Graph)))
	same(t, []int{coordinateOf(g, square, tileArgumentRole("LHS")), coordinateOf(g, square, tileArgumentRole("RHS"))}, []int{tileA, tileA})
	same(t, []bool{g.coordinates.byTag[copyEdge] == nil, g.control.byTag[secondTop] == nil, len(g.control.nodes) == 7}, []bool{true, true, true})
	same(t, slices.Contains(edges(g), fmt.Sprint("Sequence ", firstTop, square)), true)
}

func TestWhatTellsOperationsApart(t *testing.T) {
	for name, place := range map[string]func(s scene){
		"colour": func(s scene) { s.Chain(s.kLoop, s.Set(s.k, 0, s.read(s.tile())), s.Set(s.k, 1, s.read(s.tile()))) },
		"a missing colour": func(s scene) {
			s.Chain(s.kLoop, s.Set(s.k, 0, s.read(s.tile())), s.read(s.tile()))
		},
		"kind": func(s scene) { s.Chain(s.kLoop, s.read(s.tile()), s.Move("LoadTiled", s.lds, s.tile())) },
		"target": func(s scene) {
			twin := s.Coordinate("LDS")
			s.Link("DataFlow.Duplicate", twin, s.lds)
			s.Chain(s.kLoop, s.read(s.tile()), s.Move("LoadLDSTile", twin, s.tile()))
		},
		"loop": func(s scene) {
			s.Chain(s.kLoop, s.read(s.tile()))
			s.Chain(s.Loop(s.xLoop, "KLoop"), s.read(s.tile()))
		},
		"being outside a K loop":  func(s scene) { s.Chain(s.xLoop, s.read(s.tile()), s.read(s.tile())) },
		"being in an inner loop":  func(s scene) { s.Chain(s.Loop(s.kLoop, "Inner"), s.read(s.tile()), s.read(s.tile())) },
		"following a K loop":      func(s scene) { s.Edge("Sequence", s.kLoop, s.read(s.tile()), s.read(s.tile())) },
		"jammed colour, for wave": func(s scene) { s.Chain(s.kLoop, s.Set(s.x, 0, s.read(s.tile())), s.Set(s.x, 1, s.read(s.tile()))) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene("KLoop")
			place(s)
			same(t, deduplicated(t, s.JSON()).RemovedOperations, nil)
		})
	}
}

// The next seven tests are for mistakes that rocRoller's own graphs do not reveal.

func TestColoursFlowWithData(t *testing.T) {
	s := newScene("KLoop")
	tiles := []int{s.tile(), s.tile(), s.tile()}
	// Only the loads are wrapped: the stores differ by what they store.
	stores := []int{s.store(tiles[0]), s.store(tiles[1]), s.store(tiles[1])}
	s.Chain(s.kLoop, s.Set(s.k, 0, s.load(tiles[0])), stores[0], s.Set(s.k, 1, s.load(tiles[1])), stores[1], stores[2])
	same(t, pairs(deduplicated(t, s.JSON())), map[int]int{stores[2]: stores[1]})
}

func TestJammedColoursAreZeroedOnlyInTheKeyLookedUp(t *testing.T) {
	s := newScene("KLoop")
	var stores, tops []int
	for _, colour := range [][2]int{{0, 0}, {0, 1}, {1, 1}, {1, 1}, {1, 2}} {
		stores = append(stores, s.store(s.tile()))
		tops = append(tops, s.Set(s.k, colour[0], s.Set(s.x, colour[1], stores[len(stores)-1])))
	}
	s.Chain(s.kLoop, tops...)
	// Step 1 has no store in jammed copy 0, so even its two equal stores stay.
	same(t, deduplicated(t, s.JSON()).RemovedOperations, []Removal{{stores[1], stores[0], Workgroup}})
}

func TestTheEarliestIsKeptNotTheLowestTag(t *testing.T) {
	s := newScene("KLoop")
	low, middle, high := s.read(s.tile()), s.read(s.tile()), s.read(s.tile())
	s.Chain(s.kLoop, middle, high, low)
	same(t, pairs(deduplicated(t, s.JSON())), map[int]int{low: middle, high: middle})
}

// replacing adds, for each pair of tiles, a read into the first that repeats a read into the second.
func (s scene) replacing(tilePairs ...[2]int) {
	for _, pair := range tilePairs {
		lds := s.Coordinate("LDS")
		s.Chain(s.kLoop, s.Move("LoadLDSTile", lds, pair[1]), s.Move("LoadLDSTile", lds, pair[0]))
	}
}

func TestChainsOfTilesCollapse(t *testing.T) {
	s := newScene("KLoop")
	end, middle, start := s.tile(), s.tile(), s.tile()
	s.replacing([2]int{start, middle}, [2]int{middle, end})
	user := s.Multiply(start, middle, s.tile())
	s.Chain(s.xLoop, user)
	r := deduplicated(t, s.JSON())
	same(t, r.RemovedCoordinates, []int{middle, start})
	same(t, []int{coordinateOf(r.Graph, user, tileArgumentRole("LHS")), coordinateOf(r.Graph, user, tileArgumentRole("RHS"))}, []int{end, end})
}

func TestALoadWithLDSUpstreamIsAWorkgroupLoad(t *testing.T) {
	for _, upstream := range []bool{true, false} {
		s := newScene("KLoop")
		tile, twin := s.tile(), s.tile()
		s.Link("DataFlow.Duplicate", twin, tile)
		first, second := s.load(tile), s.load(twin)
		s.Chain(s.kLoop, s.Set(s.x, 0, first), s.Set(s.x, 1, second))
		var want []Removal
		if upstream {
			s.Link("DataFlow.DataFlow", s.lds, tile)
			want = []Removal{{second, first, Workgroup}}
		} else {
			s.Link("DataFlow.DataFlow", tile, s.lds)
		}
		same(t, deduplicated(t, s.JSON()).RemovedOperations, want)
	}
}

func TestATailLoopIsAKLoop(t *testing.T) {
	s := newScene("KLoopTail")
	// Its loads are candidates, and its unroll is not jammed.
	first, second := s.read(s.tile()), s.read(s.tile())
	s.Chain(s.kLoop, first, second, s.Set(s.k, 0, s.store(s.tile())), s.Set(s.k, 1, s.store(s.tile())))
	same(t, pairs(deduplicated(t, s.JSON())), map[int]int{second: first})
}

func TestABypassedNOPGoes(t *testing.T) {
	for bypassed, want := range map[bool][]string{true: {"Body 1 2", "Body 2 4"}, false: {"Body 1 2", "Else 0 4", "Else 2 0"}} {
		b := graphtest.New()
		choice, empty, last := b.Op("ConditionalOp"), b.Op("NOP"), b.Op("Barrier")
		b.Edge("Body", graphtest.Kernel, choice)
		b.Edge("Else", choice, empty)
		b.Edge("Else", empty, last)
		if bypassed {
			b.Edge("Body", choice, last)
		}
		same(t, edges(deduplicated(t, b.JSON()).Graph), want)
	}
}

func TestSplicingOutNOPs(t *testing.T) {
	// Nodes 2, 3 and 4 are in the Kernel's body unless an edge leads to them, and 5 is the NOP.
	type edge struct {
		kind       string
		tail, head int
	}
	for name, c := range map[string]struct {
		edges []edge
		want  []string
	}{
		"one predecessor": {[]edge{{"Sequence", 2, 5}, {"Sequence", 5, 3}, {"Sequence", 5, 4}}, []string{"Body 1 2", "Sequence 2 3", "Sequence 2 4"}},
		"one successor":   {[]edge{{"Sequence", 2, 5}, {"Sequence", 3, 5}, {"Sequence", 5, 4}}, []string{"Body 1 2", "Body 1 3", "Sequence 2 4", "Sequence 3 4"}},
		"first in a body": {[]edge{{"Body", 2, 5}, {"Sequence", 5, 4}}, []string{"Body 1 2", "Body 1 3", "Body 2 4"}},
		"a predecessor and a parent": {
			[]edge{{"Body", 1, 5}, {"Sequence", 2, 5}, {"Sequence", 5, 4}},
			[]string{"Body 1 0", "Body 1 2", "Body 1 3", "Sequence 0 4", "Sequence 2 0"},
		},
		"a body of its own": {[]edge{{"Sequence", 2, 5}, {"Body", 5, 4}}, []string{"Body 0 4", "Body 1 2", "Body 1 3", "Sequence 2 0"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := graphtest.New()
			for range 3 {
				b.Op("Barrier")
			}
			b.Op("NOP")
			for op := 2; op <= 4; op++ {
				if !slices.ContainsFunc(c.edges, func(e edge) bool { return e.head == op }) {
					b.Edge("Body", graphtest.Kernel, op)
				}
			}
			for _, e := range c.edges {
				b.Edge(e.kind, e.tail, e.head)
			}
			same(t, edges(deduplicated(t, b.JSON()).Graph), c.want)
		})
	}
}

func TestTilesThatReplaceEachOther(t *testing.T) {
	t.Run("keep the lowest", func(t *testing.T) {
		s := newScene("KLoop")
		a, b, outside := s.tile(), s.tile(), s.tile()
		s.replacing([2]int{a, b}, [2]int{b, a}, [2]int{outside, b})
		same(t, deduplicated(t, s.JSON()).RemovedCoordinates, []int{b, outside})
	})
	t.Run("are refused where rocRoller would hang", func(t *testing.T) {
		s := newScene("KLoop")
		outside, a, b := s.tile(), s.tile(), s.tile()
		s.replacing([2]int{a, b}, [2]int{b, a}, [2]int{outside, a})
		refused(t, s.JSON(), "tile_cycle", fmt.Sprintf("%d -> %d -> %d -> %d", outside, a, b, a))
	})
}

func TestUnorderedDuplicatesGoByNeighbourOrder(t *testing.T) {
	const graph = `
control:
  elements:
    - {id: 1, type: Node.Kernel}
    - {id: 2, type: Node.ForLoopOp, loopName: KLoop}
    - {id: 3, type: Node.LoadLDSTile}
    - {id: 4, type: Node.LoadLDSTile}
    - {id: 5, type: Edge.Body}
    - {id: 6, type: Edge.Body}
    - {id: 7, type: Edge.Body}
  incidence:
    incidenceBySrc: {1: [5], 2: %s, 5: [2], 6: [3], 7: [4]}
    incidenceByDst: {2: [5], 3: [6], 4: [7], 5: [1], 6: [2], 7: [2]}
coordinates: {elements: [{id: 1, type: Node.LDS}], incidence: {incidenceBySrc: {}, incidenceByDst: }}
mapper:
  connections:
    - {control: 3, coordinate: 1, connection: {type: TypeAndSubDimension, id: LDS, subdimension: 0}}
    - {control: 4, coordinate: 1, connection: {type: TypeAndSubDimension, id: LDS, subdimension: 0}}
`
	same(t, pairs(deduplicated(t, fmt.Appendf(nil, graph, "[6, 7]"))), map[int]int{3: 4})
	same(t, pairs(deduplicated(t, fmt.Appendf(nil, graph, "[7, 6]"))), map[int]int{4: 3})
}

func TestABuiltGEMM(t *testing.T) {
	const steps = 5
	r := deduplicated(t, graphtest.GEMM(steps).YAML())
	byLevel := map[Level]int{}
	for _, removal := range r.RemovedOperations {
		byLevel[removal.Pass]++
	}
	same(t, byLevel, map[Level]int{Workgroup: 6 * steps, Wave: 10 * steps})
	same(t, len(r.RemovedCoordinates), 10*steps)
	same(t, deduplicated(t, jsonOf(r.Graph)).RemovedOperations, nil)
}

func TestWarnings(t *testing.T) {
	s := newScene("KLoop")
	lost := s.tile()
	bystander, unknown := s.Op("Barrier"), s.Op("Teleport")
	stale := s.Op("Assign", fmt.Sprintf(`"expression": {"type": "DataFlowTag", "tag": %d}`, lost))
	top := s.Set(s.k, 0, s.read(lost))
	s.Edge("Body", top, bystander)
	s.Chain(s.kLoop, s.Set(s.k, 0, s.read(s.tile())), top, stale, unknown)
	got := map[string]string{}
	for _, w := range deduplicated(t, s.JSON()).Warnings {
		got[w.Code] = w.Message[len(w.Message)-len(": 5"):]
	}
	same(t, got, map[string]string{
		"removed_with_duplicate": fmt.Sprint(": ", bystander), "unknown_operation": fmt.Sprint(": ", unknown), "stale_expression": fmt.Sprint(": ", stale),
	})
}

func TestTwoDuplicatesInOneWrapper(t *testing.T) {
	s := newScene("KLoop")
	kept, second, third := s.read(s.tile()), s.read(s.tile()), s.read(s.tile())
	top := s.Set(s.k, 0, second)
	s.Edge("Body", top, third)
	s.Chain(s.kLoop, s.Set(s.k, 0, kept), top)
	r := deduplicated(t, s.JSON())
	same(t, pairs(r), map[int]int{second: kept, third: kept})
	same(t, len(r.RemovedCoordinates), 2)
}

func TestGraphsThatThePassRefuses(t *testing.T) {
	for _, c := range []struct {
		code, words string
		build       func(s scene)
	}{
		{"missing_connection", "LoadTiled 6 has no User", func(s scene) { s.Chain(s.kLoop, s.Op("LoadTiled")) }},
		{"missing_connection", "SetCoordinate 6, around LoadLDSTile 7", func(s scene) {
			set := s.Op("SetCoordinate")
			s.Chain(set, s.read(s.tile()))
			s.Chain(s.kLoop, set, s.read(s.tile()))
		}},
		{"missing_connection", "each needs a MacroTile", func(s scene) {
			kept := s.Op("LoadLDSTile")
			s.Connect(kept, "LDS", s.lds)
			s.Chain(s.kLoop, kept, s.read(s.tile()))
		}},
		{"missing_connection", "no NaryArgument connection RHS_SCALE", func(s scene) {
			s.Chain(s.kLoop, s.Set(s.k, 0, s.Op("Multiply", `"scaleB": "SingleScale"`)))
		}},
		{"repeated_connection", "Assign 6 has 2", func(s scene) {
			op := s.Op("Assign")
			s.Argument(op, "DEST", s.tile())
			s.Argument(op, "LHS", s.tile())
			s.Chain(s.kLoop, s.Set(s.k, 0, op))
		}},
		{"not_lowered", "UnrollOp 6", func(s scene) { s.Chain(s.kLoop, s.Set(s.k, 0, s.Op("UnrollOp"))) }},
		{"several_unrolls", "ForLoopOp 2", func(s scene) { s.Link("Transform.Split", s.tile(), s.x-1, s.k) }},
		{"unreachable_order", "Barrier 6, within SetCoordinate 7, can never run: it follows ForLoopOp 4", func(s scene) {
			inner := s.Op("Barrier")
			s.Chain(s.kLoop, s.Set(s.k, 0, inner))
			s.Edge("Sequence", s.kLoop, inner)
		}},
		{"entangled", "LoadLDSTile 6 must stay", func(s scene) {
			kept, second := s.read(s.tile()), s.read(s.tile())
			top := s.Set(s.k, 0, second)
			s.Chain(top, kept)
			s.Edge("Sequence", kept, second)
			s.Chain(s.kLoop, top)
		}},
		{"entangled", "is also reached from LoadLDSTile 6", func(s scene) {
			kept, second := s.read(s.tile()), s.read(s.tile())
			s.Chain(s.kLoop, s.Set(s.k, 0, kept), s.Set(s.k, 0, second))
			s.Edge("Sequence", kept, second)
		}},
		{"too_large", "64 Unroll coordinates", func(s scene) {
			for range MaxUnrolls + 1 {
				s.Chain(s.kLoop, s.Set(s.Coordinate("Unroll"), 0, s.Op("Barrier")))
			}
		}},
		{"too_large", "too tangled", func(s scene) { // rocRoller would visit the innermost node 2^60 times
			inner := s.Set(s.k, 0, s.Op("Barrier"))
			for range 60 {
				left, right, outer := s.Op("Block"), s.Op("Block"), s.Op("Block")
				s.Chain(left, inner)
				s.Chain(right, inner)
				s.Edge("Body", outer, left, right)
				inner = outer
			}
			s.Chain(s.kLoop, inner)
		}},
		{"too_large", "add 500000 elements", func(s scene) { // each NOP hands all the edges on to the next
			nops := make([]int, 800)
			for i := range nops {
				nops[len(nops)-1-i] = s.Op("NOP")
			}
			s.Chain(s.kLoop, nops...)
			for range 800 {
				s.Edge("Sequence", nops[len(nops)-1], s.Op("Barrier"))
			}
		}},
	} {
		t.Run(c.words, func(t *testing.T) {
			s := newScene("KLoop")
			c.build(s)
			refused(t, s.JSON(), c.code, c.words)
		})
	}
}

func TestWorkStopsWithTheContext(t *testing.T) {
	ended, end := context.WithCancel(t.Context())
	end()
	b := graphtest.GEMM(1)
	_, yamlErr := Read(ended, b.YAML())
	_, jsonErr := Read(ended, b.JSON())
	_, passErr := Deduplicate(ended, must(Read(t.Context(), b.JSON())))
	for _, err := range []error{yamlErr, jsonErr, passErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
