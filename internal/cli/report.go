package cli

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"ldsperf"
	"ldsperf/internal/render"
)

// report is an audit's output in one format. It is written as the results come, since a library may have thousands of kernels.
type report interface {
	kernel(*render.Judged)
	problem(problem)
	endFile() // which follows all of a file's kernels and problems
	finish(*tally) error
}

func newReport(s *session, f *auditFlags, folder string) report {
	switch f.Format {
	case "json":
		return &jsonReport{out: s.out}
	case "sarif":
		return &sarifReport{out: s.out, log: render.NewSARIF(folder, f.Baseline != "")}
	}
	brief := render.Brief{Colour: wantsColour(s.Out), All: f.All, Time: f.Time, Folder: folder, SourceLine: sourceFiles{}.line}
	return &textReport{out: s.out, brief: brief, flags: f}
}

type textReport struct {
	out    *bufio.Writer
	brief  render.Brief
	flags  *auditFlags
	hidden int // findings that were left out
}

func (r *textReport) kernel(k *render.Judged) {
	if !r.flags.Listing {
		r.hidden += r.brief.Kernel(r.out, k)
		return
	}
	fmt.Fprintf(r.out, "%s: ", render.Plain(k.Path))
	listed := *k.Kernel
	if k.IsBinary {
		listed.Rows = slices.Clone(k.Rows)
		for i, row := range listed.Rows {
			listed.Rows[i].Text = row.CodeAddress + "  " + row.Text
		}
	}
	render.Audit(r.out, &ldsperf.AuditReply{Arch: k.Arch, Kernels: []ldsperf.Kernel{listed}})
	fmt.Fprintln(r.out)
}

func (*textReport) problem(problem) {} // Standard error has it.
func (*textReport) endFile()        {}

func (r *textReport) finish(t *tally) error {
	if t.kernels == 0 {
		return nil
	}
	var counts []string
	for _, severity := range severities {
		counts = append(counts, render.Counted(t.bySeverity[severity], string(severity)))
	}
	fmt.Fprintf(r.out, "%s in %s: %s", render.Counted(t.kernels, "kernel"), render.Counted(t.files, "file"), strings.Join(counts, ", "))
	if r.flags.Baseline != "" {
		fmt.Fprintf(r.out, "; %d in the baseline", t.known)
	}
	if r.hidden > 0 {
		fmt.Fprintf(r.out, "; %d not shown without --all", r.hidden)
	}
	if t.repeated > 0 {
		fmt.Fprintf(r.out, "; %s skipped", render.Counted(t.repeated, "repeated kernel"))
	}
	switch {
	case t.failures > 0:
		fmt.Fprintln(r.out, "\nFailed: some input could not be analysed.")
	case t.failing > 0:
		fmt.Fprintf(r.out, "\nFailed on %s.\n", render.Counted(t.failing, "finding"))
	default:
		fmt.Fprintln(r.out, "\nPassed.")
	}
	return nil
}

// sourceFiles has the lines of the source files that findings have pointed at.
type sourceFiles map[string][]string

func (s sourceFiles) line(path string, number int) string {
	const mostKept = 64
	lines, known := s[path]
	// The path comes from the audited file, so it may name anything, such as a pipe that never ends.
	if !known && isRegular(path) {
		text, _ := readText(path) // The finding stands without its line.
		lines = strings.Split(string(text), "\n")
	}
	if len(s) == mostKept {
		clear(s)
	}
	s[path] = lines
	if number > len(lines) {
		return ""
	}
	return lines[number-1]
}

// jsonReport writes {"files": [{"path", "kernels", "warnings", "errors"}]}.
type jsonReport struct {
	out   *bufio.Writer
	files int
	err   error

	// These are of the file that is open, if one is.
	isOpen           bool
	kernels          int
	warnings, errors []ldsperf.Warning
}

// gatedKernel is a kernel with the fingerprints of its findings that fail the gate.
type gatedKernel struct {
	*ldsperf.Kernel
	Failing []string `json:"failing,omitempty"`
}

func (r *jsonReport) write(before string, value any) {
	fmt.Fprint(r.out, before)
	if r.err == nil {
		r.err = json.MarshalWrite(r.out, value, jsonOptions)
	}
}

const jsonOpening = `{"files":[`

func (r *jsonReport) open(path string) {
	if r.isOpen {
		return
	}
	before := ","
	if r.files == 0 {
		before = jsonOpening
	}
	r.write(before+`{"path":`, path)
	fmt.Fprint(r.out, `,"kernels":[`)
	r.isOpen = true
	r.files++
}

func (r *jsonReport) kernel(k *render.Judged) {
	r.open(k.Path)
	gated := gatedKernel{Kernel: k.Kernel}
	for i, verdict := range k.Verdicts {
		if verdict.Fails {
			gated.Failing = append(gated.Failing, k.Findings[i].Fingerprint)
		}
	}
	r.write(strings.Repeat(",", min(r.kernels, 1)), &gated)
	r.kernels++
}

func (r *jsonReport) problem(p problem) {
	r.open(p.path)
	if p.severity == ldsperf.SeverityError {
		r.errors = append(r.errors, p.Warning)
	} else {
		r.warnings = append(r.warnings, p.Warning)
	}
}

func (r *jsonReport) endFile() {
	if !r.isOpen {
		return
	}
	fmt.Fprint(r.out, "]")
	if r.warnings != nil {
		r.write(`,"warnings":`, r.warnings)
	}
	if r.errors != nil {
		r.write(`,"errors":`, r.errors)
	}
	fmt.Fprint(r.out, "}")
	r.isOpen, r.kernels, r.warnings, r.errors = false, 0, nil, nil
}

func (r *jsonReport) finish(*tally) error {
	if r.files == 0 {
		fmt.Fprint(r.out, jsonOpening)
	}
	fmt.Fprintln(r.out, "]}")
	return r.err
}

type sarifReport struct {
	out *bufio.Writer
	log *render.SARIF
}

func (r *sarifReport) kernel(k *render.Judged) { r.log.Kernel(k) }
func (r *sarifReport) problem(p problem)       { r.log.Problem(p.path, p.Line, p.severity, p.Message) }
func (*sarifReport) endFile()                  {}
func (r *sarifReport) finish(*tally) error     { return r.log.Write(r.out) }
