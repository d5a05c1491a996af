package ldsmodel_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/render"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv/oracle"
	"ldsperf/internal/timeline"
)

// script is commands for the oracle, with our own answers to them.
type script struct{ commands, answers strings.Builder }

func (s *script) begin(gpu target.ID, waves int) {
	fmt.Fprintln(&s.commands, "target", gpu, waves)
	s.answers.WriteString("ok\n")
}

func (s *script) analyze(t *testing.T, gpu target.ID, a ldsmodel.Access, report bool) {
	analysis, err := ldsmodel.Analyze(target.Of(gpu), target.RocRoller, a, false)
	if err != nil {
		t.Fatal(err)
	}
	s.commands.WriteString(oracle.Command("analyze", a))
	fmt.Fprintln(&s.answers, analysis.IssueCycles, analysis.DataCycles, analysis.Cycles)
	if report {
		var text strings.Builder
		request := ldsperf.AnalyzeRequest{Arch: gpu.String(), Detail: true, Accesses: []ldsperf.Access{{Opcode: a.Opcode.Name, Addresses: a.Addresses}}}
		reply, err := ldsperf.Analyze(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		render.Analyze(&text, &request, &reply)
		s.commands.WriteString(oracle.Command("report", a))
		s.answers.WriteString(text.String()[strings.Index(text.String(), "  Instruction: "):strings.Index(text.String(), "  Operation cycles")])
	}
}

func (s *script) simulate(t *testing.T, random *rand.Rand, gpu target.ID, waves int) {
	s.begin(gpu, waves)
	simulation := timeline.NewSimulation(target.Of(gpu), target.RocRoller)
	for range 40 {
		var outcome timeline.Outcome
		switch n := random.IntN(12); random.IntN(10) {
		case 0:
			fmt.Fprintln(&s.commands, "wait", n)
			outcome = simulation.Wait(n)
		case 1:
			fmt.Fprintln(&s.commands, "idle", n*n)
			outcome = simulation.Idle(n * n)
		default:
			a := oracle.RandomAccess(random, gpu, waves)
			s.commands.WriteString(oracle.Command("issue", a))
			var err error
			if outcome, err = simulation.Access(a); err != nil {
				t.Fatal(err)
			}
		}
		fmt.Fprintln(&s.answers, outcome.StallCycles, outcome.EndCycle)
	}
}

// newScript has so many accesses and sequences on each GPU, and the report of every twentieth access.
func newScript(t *testing.T, accesses, sequences int) *script {
	s := &script{}
	for _, gpu := range oracle.Targets {
		s.begin(gpu, 1)
		for i, a := range oracle.Accesses(gpu, accesses) {
			s.analyze(t, gpu, a, i%40 == 0 || i%40 == 21)
		}
		random := rand.New(rand.NewPCG(2, uint64(gpu)))
		for i := range sequences {
			s.simulate(t, random, gpu, 1+i%16)
		}
	}
	return s
}

func (s *script) expect(t *testing.T, theirs string) {
	ours, want := strings.Split(s.answers.String(), "\n"), strings.Split(theirs, "\n")
	for i := range min(len(ours), len(want)) {
		if ours[i] != want[i] {
			t.Fatalf("line %d of the answers is %q, and the oracle's is %q", i+1, ours[i], want[i])
		}
	}
	if len(ours) != len(want) {
		t.Fatalf("%d lines of answers, and the oracle has %d", len(ours), len(want))
	}
}

func TestEqualsTheOracle(t *testing.T) {
	s := newScript(t, 4000, 208)
	s.expect(t, oracle.Ask(t, s.commands.String()))
}

func TestEqualsTheOraclesRecordedAnswers(t *testing.T) {
	const path = "testdata/oracle.txt"
	s := newScript(t, 100, 5)
	if *update {
		if err := os.WriteFile(path, []byte(oracle.Ask(t, s.commands.String())), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	recorded, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s.expect(t, string(recorded))
}
