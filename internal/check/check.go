// Package check audits an assembly file. The audit is a list of analyzers, each of
// which reports findings about one kernel, and may leave results for those after it.
//
// An analyzer states a cure in terms of instructions. The driver turns that into
// edits of the file's lines, where it safely can, and gives each finding its fingerprint.
package check

import (
	"context"
	"maps"
	"slices"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/buffers"
	"ldsperf/internal/diag"
	"ldsperf/internal/feasible"
	"ldsperf/internal/ir"
	"ldsperf/internal/lanes"
	"ldsperf/internal/race"
	"ldsperf/internal/target"
	"ldsperf/internal/timeline"
	"ldsperf/internal/timeline/cu"
	"ldsperf/internal/tracefile"
)

// Analyzer is one check of a kernel.
type Analyzer struct {
	Name string
	Doc  string
	// Requires are the analyzers whose results Run reads. The driver runs each of them first, once.
	Requires []*Analyzer
	Run      func(context.Context, *Pass) error
	// FollowsEveryEdge says that Run may report errors on paths that cannot be taken, which the driver then drops.
	FollowsEveryEdge bool
}

// Analyzers make up the audit. Findings of equal severity and cost are listed in this order.
var Analyzers = []*Analyzer{Launch, Coverage, Addresses, Executions, Races, Bounds, Banks, Hazards, Waits, Stalls, Resources, Time, Spills, Buffers}

// Options are what the caller says besides the file.
type Options struct {
	asmfile.Options
	Workgroup       [3]int        // instead of the file's
	Arguments       map[int]int64 // the kernel's, by offset
	NamedArguments  map[string]int64
	MemoryLatency   int            // in cycles
	DynamicLDSBytes *int           // what the launch adds to the descriptor's size; nil if that is not given
	Trips           map[string]int // by the label of a loop
	Layouts         bool           // asks for Buffers
	Activity        bool           // asks for the Timing's
	FindingsOnly    bool           // lets the Timing's Prediction be empty

	// For the prediction. The zero value of each is its default.
	MemoryBandwidth float64 // in bytes a cycle
	Workgroups      int     // on a compute unit
	Grid            int     // workgroups in all
	Chip            target.Chip
}

// Report is what was found in a file.
type Report struct {
	GPU      target.ID
	Kernels  []*Result
	Uncalled []string // the functions that no kernel names, which are not audited
	// UnmatchedTrips are the labels among the options' trips that start no block of a loop.
	UnmatchedTrips []string
	Warnings       []asmfile.Warning // about the file as a whole
}

// Result is what the analyzers found out about one kernel.
type Result struct {
	Kernel *ir.Kernel

	Launch         lanes.Launch        // from Launch
	LaunchWarnings []diag.Warning      // from Launch
	Sites          []*lanes.Site       // from Addresses: by instruction, nil where it does not address the LDS
	Accesses       []Access            // from Addresses; Banks adds their costs
	Terms          timeline.Terms      // from Stalls
	OnePass        timeline.Prediction // from Stalls
	Residency      Residency           // from Resources
	Timing         Timing              // from Time
	Buffers        []*Buffer           // from Buffers; nil unless the options ask for layouts

	// Findings are by analyzer, and then in the order of the code. diag.WorstFirst ranks them.
	Findings []diag.Finding
	spans    map[*Analyzer][2]int // of each analyzer's findings
}

// FindingsOf returns the findings of one analyzer.
func (r *Result) FindingsOf(a *Analyzer) []diag.Finding {
	return r.Findings[r.spans[a][0]:r.spans[a][1]]
}

// Pass is what an analyzer works on: a kernel, and the results so far.
type Pass struct {
	*Result
	Options *Options
	Flow    *ir.Flow

	tracer          *lanes.Tracer        // shared by the file's kernels, which have one limit between them
	simulation      *cu.Budget           // likewise
	searched        *int                 // likewise: the effort spent on layouts
	unreportedBound *diag.Warning        // from Launch: the guess of the workgroup, until a fault rests on it
	trace           *lanes.Trace         // from Addresses
	possible        *possiblePaths       // made when first needed
	remainders      *feasible.Remainders // likewise
	runs            []int                // from Executions: how often each instruction runs
	wanders         bool                 // from Executions: some path does
	detector        *race.Detector       // from Executions
	tally           *tally               // from Executions
	extent          *extent              // from Executions
	recorder        *buffers.Recorder    // from Executions, if the options ask for layouts
	routes          *routes              // from Executions
	tracedRuns      []float64            // from Time: how often a trace ran each block
	steps           []timeline.Step      // from Stalls
	measurements    *tracefile.Trace     // nil unless the file is a trace
	hazardCode      hazardCode           // from Hazards
	shortfalls      shortfalls           // from Hazards
}

// Report adds a finding.
func (p *Pass) Report(f diag.Finding) { p.Findings = append(p.Findings, f) }

// File runs every analyzer on every kernel of a file.
func File(ctx context.Context, text string, options Options) (*Report, error) {
	return Run(ctx, text, options, Analyzers)
}

// Run runs some analyzers, and those that they require, on every kernel of a file.
func Run(ctx context.Context, text string, options Options, analyzers []*Analyzer) (*Report, error) {
	file, err := asmfile.Read(ctx, text, options.Options)
	if err != nil {
		return nil, err
	}
	return Kernels(ctx, file, options, analyzers)
}

// Kernels is Run for a file that has been read.
func Kernels(ctx context.Context, file *asmfile.File, options Options, analyzers []*Analyzer) (*Report, error) {
	report := &Report{GPU: file.GPU, Uncalled: file.Uncalled, Warnings: file.Warnings}
	tracer, simulation, unmatched := &lanes.Tracer{}, &cu.Budget{}, maps.Clone(options.Trips)
	searched := 0
	for _, k := range file.Kernels {
		flow, err := ir.NewFlow(k.Code)
		if err != nil {
			return nil, err
		}
		p := &Pass{Result: &Result{Kernel: k, spans: map[*Analyzer][2]int{}}, Options: &options, Flow: flow, tracer: tracer, simulation: simulation, searched: &searched, measurements: file.Trace}
		if err := p.run(ctx, analyzers); err != nil {
			return nil, err
		}
		if file.Trace == nil { // The lines of a trace are not assembly.
			p.addEdits()
		}
		p.addFingerprints()
		report.Kernels = append(report.Kernels, p.Result)
		p.dropLoopsFrom(unmatched)
	}
	if len(unmatched) > 0 {
		report.UnmatchedTrips = slices.Sorted(maps.Keys(unmatched))
	}
	return report, nil
}

func (p *Pass) run(ctx context.Context, analyzers []*Analyzer) error {
	for _, a := range analyzers {
		if _, done := p.spans[a]; done {
			continue
		}
		if err := p.run(ctx, a.Requires); err != nil {
			return err
		}
		first := len(p.Findings)
		if err := a.Run(ctx, p); err != nil {
			return err
		}
		if a.FollowsEveryEdge {
			if err := p.dropImpossible(ctx, a, first); err != nil {
				return err
			}
		}
		p.spans[a] = [2]int{first, len(p.Findings)}
	}
	return nil
}
