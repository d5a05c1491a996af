package timeline

import (
	"fmt"
	"io"
	"text/tabwriter"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/ldsmodel"
	"ldsperf/internal/target"
)

// Simulation is the stall table of LDS accesses, waits and pauses, added one by one.
type Simulation struct {
	Arch        string       `json:"arch"`
	Model       target.Model `json:"model"`
	TotalCycles int          `json:"total_cycles"`
	StallCycles int          `json:"stall_cycles"`
	Rows        []Row        `json:"rows"`

	terms Terms
	clock Clock
}

// Row is one step of a simulation.
type Row struct {
	StallCycles int            `json:"stall_cycles"`
	EndCycle    int            `json:"end_cycle"`
	Cause       Cause          `json:"cause,omitzero"`
	Warnings    []diag.Warning `json:"warnings,omitempty"`

	name  string
	count int // of a wait or a pause; otherwise -1
}

// NewSimulation starts with an idle LDS.
func NewSimulation(gpu target.Target, model target.Model) *Simulation {
	return &Simulation{Arch: gpu.String(), Model: model, Rows: []Row{}, terms: Terms{GPU: gpu}}
}

// Access issues an access by the whole workgroup.
func (s *Simulation) Access(a ldsmodel.Access) error {
	gpu := s.terms.GPU
	analysis, err := ldsmodel.Analyze(gpu, s.Model, a, false)
	if err != nil {
		return err
	}
	var step Step
	if s.Model == target.Hardware {
		step = Step{LDS: ldsmodel.HardwareRequest(a.Opcode, analysis.Cost, gpu.Waves(len(a.Addresses))), Raises: 1 << asm.DSCounter}
	} else if step.LDS, err = ldsmodel.RocRollerRequest(gpu.ID, a); err != nil {
		return err
	}
	step.IssueCycles = step.LDS.IssueCycles
	s.add(Row{name: a.Opcode.Name, count: -1, Warnings: analysis.Warnings}, s.clock.Take(&s.terms, &step, len(s.Rows)))
	return nil
}

// Wait waits until at most so many accesses are outstanding.
func (s *Simulation) Wait(outstanding int) {
	var t Timing
	if s.Model == target.Hardware {
		s.clock.await(&t, s.terms.GPU.ID, asm.DSCounter, outstanding)
	} else {
		s.clock.stall(&t, WaitLDS, s.clock.queues.WaitStall(outstanding))
	}
	s.clock.queues.Advance(SlotCycles)
	s.add(Row{name: "wait", count: outstanding}, t)
}

// Idle spends cycles on other work.
func (s *Simulation) Idle(cycles int) {
	s.clock.queues.Advance(cycles)
	s.add(Row{name: "idle", count: cycles}, Timing{})
}

func (s *Simulation) add(row Row, t Timing) {
	row.StallCycles, row.Cause, row.EndCycle = t.StallCycles(), t.Cause(), s.clock.Now()
	s.Rows, s.TotalCycles, s.StallCycles = append(s.Rows, row), row.EndCycle, s.StallCycles+row.StallCycles
}

// WriteText writes the table.
func (s *Simulation) WriteText(w io.Writer) {
	fmt.Fprintf(w, "%s, %s model: %d cycles, %d of them stalled\n\n", s.Arch, s.Model, s.TotalCycles, s.StallCycles)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "step\twhat\tend\tstall")
	for i, row := range s.Rows {
		what, stall := row.name, "0"
		if row.count >= 0 {
			what = fmt.Sprint(row.name, " ", row.count)
		}
		if row.StallCycles > 0 {
			stall = fmt.Sprint(row.StallCycles, " ", row.Cause)
		}
		fmt.Fprintf(table, "%d\t%s\t%d\t%s\n", i, what, row.EndCycle, stall)
	}
	_ = table.Flush() // the caller's writer keeps its own error
	for i, row := range s.Rows {
		for _, warning := range row.Warnings {
			fmt.Fprintf(w, "Warning: step %d: %s: %s\n", i, warning.Code, warning.Message)
		}
	}
}
