package kernelgraph

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ldsperf/internal/diag"
	"ldsperf/internal/kernelgraph/graphtest"
)

// These tests hold the fast algorithms to the rules as they are plainly stated, on random graphs.

// randomGraph has no cycle and one root, and is otherwise as tangled as chance makes it.
func randomGraph(t *rapid.T, most int, kinds, edgeKinds []string) *pass {
	b := graphtest.New()
	unroll, lds := b.Coordinate("Unroll"), []int{b.Coordinate("LDS"), b.Coordinate("LDS")}
	tiles := []int{b.Coordinate("MacroTile"), b.Coordinate("MacroTile"), b.Coordinate("MacroTile"), b.Coordinate("MacroTile")}
	var nodes []int
	for range rapid.IntRange(most/2, most).Draw(t, "nodes") {
		kind := rapid.SampledFrom(kinds).Draw(t, "kind")
		op := b.Op(kind, `"loopName": "KLoop"`, `"value": `+graphtest.Literal(rapid.IntRange(0, 1).Draw(t, "value")))
		b.Connect(op, "Unroll", unroll)
		b.Connect(op, "LDS", rapid.SampledFrom(lds).Draw(t, "lds"))
		b.Connect(op, "MacroTile", rapid.SampledFrom(tiles).Draw(t, "tile"))
		nodes = append(nodes, op)
	}
	nodes = rapid.Permutation(nodes).Draw(t, "order")
	b.Edge("Body", graphtest.Kernel, nodes[0])
	for i := 1; i < len(nodes); i++ {
		for range rapid.IntRange(1, 3).Draw(t, "parents") {
			b.Edge(rapid.SampledFrom(edgeKinds).Draw(t, "edge"), nodes[i-rapid.IntRange(1, i).Draw(t, "back")], nodes[i])
		}
	}
	return newPass(t.Context(), must(Read(t.Context(), b.JSON())))
}

var mixedEdges = []string{"Sequence", "Sequence", "Body", "Body", "Else", "Initialize"}

func TestReductionDeletesJustTheImpliedEdges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := randomGraph(t, 300, []string{"Block"}, []string{"Sequence", "Sequence", "Sequence", "Sequence", "Body"})
		var reach func(from *element, seen map[*element]bool)
		reach = func(from *element, seen map[*element]bool) {
			for next := range from.children(sequence) {
				if !seen[next] {
					seen[next] = true
					reach(next, seen)
				}
			}
		}
		implied := map[*element]bool{}
		for _, node := range p.control.nodes {
			further := map[*element]bool{}
			for next := range node.children(sequence) {
				reach(next, further)
			}
			for _, edge := range node.out {
				implied[edge] = edge.kind == sequence && (further[edge.head()] || slices.ContainsFunc(node.out, func(e *element) bool {
					return e.kind == sequence && e.head() == edge.head() && e.tag > edge.tag
				}))
			}
		}
		if err := p.reduceSequences(); err != nil {
			t.Fatal(err)
		}
		for _, e := range p.control.elements {
			if e.deleted != implied[e] {
				t.Fatalf("%v: deleted is %v", e, e.deleted)
			}
		}
	})
}

func TestContainingLoopsAreThoseOfAFullSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := randomGraph(t, 30, []string{"Block", "Block", "ForLoopOp"}, mixedEdges)
		loops := must(p.containingLoops())
		for _, node := range p.control.nodes {
			if want := p.searchForLoop(node, node, make([]*element, len(loops))); loops[node.index] != want {
				t.Fatalf("%v: got %v, want %v", node, loops[node.index], want)
			}
		}
	})
}

func TestALoopFirstEnteredAnotherWayIsPassedOver(t *testing.T) {
	s := newScene("KLoop")
	op := s.Op("Barrier")
	s.Edge("Initialize", s.kLoop, op)
	s.Edge("Body", s.kLoop, op)
	p := newPass(t.Context(), must(Read(t.Context(), s.JSON())))
	same(t, must(p.containingLoops())[p.control.byTag[op].index].tag, s.xLoop)
}

// plainTrace looks at every pending node in every round.
func plainTrace(parent *element, k kind, done map[*element]bool, visits *[]int) (ok bool) {
	pending := map[*element]bool{}
	for child := range parent.children(k) {
		pending[child] = true
	}
	for len(pending) > 0 {
		round := slices.DeleteFunc(slices.SortedFunc(maps.Keys(pending), byTag), func(node *element) bool {
			return slices.ContainsFunc(node.in, func(e *element) bool { return e.kind == sequence && !done[e.tail()] })
		})
		if len(round) == 0 {
			return false
		}
		for _, node := range round {
			*visits = append(*visits, node.tag)
			if !plainTrace(node, body, done, visits) || node.kind == conditional && !plainTrace(node, orElse, done, visits) {
				return false
			}
			done[node] = true
		}
		for _, node := range round {
			for next := range node.children(sequence) {
				pending[next] = true
			}
		}
		for _, node := range round {
			delete(pending, node)
		}
	}
	return true
}

func TestTheTraceIsThatOfPlainRounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := randomGraph(t, 9, []string{"Block", "ConditionalOp"}, []string{"Sequence", "Sequence", "Sequence", "Body", "Else"})
		var got, want []int
		ok := plainTrace(p.root, body, map[*element]bool{}, &want)
		err := p.trace(func(op *element) error { got = append(got, op.tag); return nil })
		if ok != (err == nil) || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v, %v", got, err, want, ok)
		}
	})
}

func TestThePassGivesAValidGraphOrARefusal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := randomGraph(t, 12, []string{"ForLoopOp", "LoadLDSTile", "LoadLDSTile", "StoreLDSTile", "NOP", "SetCoordinate"}, mixedEdges)
		err := p.run()
		if _, isRefusal := errors.AsType[*diag.Error](err); isRefusal {
			return
		}
		if err == nil {
			_, err = Read(t.Context(), yamlOf(p.Graph))
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestRemovingNOPsNeedsNoFullReductionAfterEachSweep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fast := randomGraph(t, 30, []string{"NOP", "NOP", "NOP", "Barrier"}, []string{"Sequence", "Sequence", "Sequence", "Sequence", "Sequence", "Else"})
		plain := newPass(t.Context(), must(Read(t.Context(), jsonOf(fast.Graph))))
		err := errors.Join(fast.removeRedundantNOPs(), plain.reduceSequences())
		for _, rule := range []func(*element) bool{plain.spliceOut, plain.isBypassed} {
			for range plain.control.nodes {
				nops := slices.DeleteFunc(slices.Clone(plain.control.nodes), func(e *element) bool { return e.kind != nop || e.deleted })
				_, sweepErr := plain.sweepNOPs(nops, rule)
				err = errors.Join(err, sweepErr, plain.reduceSequences())
			}
		}
		if got, want := string(yamlOf(fast.Graph)), string(yamlOf(plain.Graph)); err != nil || got != want {
			t.Fatalf("%v: got\n%s\nwant\n%s", err, got, want)
		}
	})
}
