package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"ldsperf"
	"ldsperf/internal/render"
)

// collector takes the results of an audit in order. It drops repeated
// kernels, has the gate judge the rest, and passes them on to the report.
type collector struct {
	session  *session
	flags    *auditFlags
	gate     *gate
	report   report
	progress *progress

	tally
	seen      map[[sha256.Size]byte]bool
	lastInput *input    // that a kernel was reported from
	problems  []problem // of the current file, so that each is shown once
	answered  []bool    // by argument: something has been said of it
	// unmatched are the files that --kernel or --arch left nothing of. They are a fault only if all the files are like that.
	unmatched []problem
	// unknownLoops counts, for each label of --trips, the kernels that lack it. That is worth a warning only if they all do.
	unknownLoops map[ldsperf.Warning]int
}

// tally counts what an audit has found.
type tally struct {
	files, kernels, repeated int
	bySeverity               map[ldsperf.Severity]int
	known, failing           int
	failures                 int // to analyse something
}

// problem is a warning about a file, or the error that kept some of it from being analysed.
type problem struct {
	path     string
	severity ldsperf.Severity
	ldsperf.Warning
}

func newCollector(s *session, flags *auditFlags, gate *gate, report report) *collector {
	return &collector{
		session: s, flags: flags, gate: gate, report: report, progress: startProgress(s.Err),
		tally: tally{bySeverity: map[ldsperf.Severity]int{}}, seen: map[[sha256.Size]byte]bool{}, answered: make([]bool, len(flags.Paths)),
		unknownLoops: map[ldsperf.Warning]int{},
	}
}

// take handles one result. Its error is that of writing the report.
func (c *collector) take(ctx context.Context, r result) (err error) {
	c.progress.interrupt(func() string {
		c.takeResult(ctx, r)
		err = c.session.out.Flush()
		return fmt.Sprintf("%s so far; at %s", render.Counted(c.kernels, "kernel"), render.Plain(filepath.Base(r.input.path)))
	})
	return err
}

func (c *collector) takeResult(ctx context.Context, r result) {
	in := r.input
	for _, warning := range r.reply.Warnings {
		if warning.Code == "unknown_loop" {
			c.unknownLoops[warning] += len(r.reply.Kernels)
		} else {
			c.show(problem{path: in.path, severity: ldsperf.SeverityWarning, Warning: warning})
		}
	}
	for i := range r.reply.Kernels {
		c.takeKernel(in, &r.reply.Kernels[i])
	}
	if r.err != nil {
		c.takeError(ctx, in, r.err)
	}
	if r.isLast {
		c.problems = nil
		c.report.endFile()
	}
}

func (c *collector) takeKernel(in *input, k *ldsperf.Kernel) {
	c.answered[in.argument] = true
	key := identity(in, k)
	if c.seen[key] {
		c.repeated++
		return
	}
	c.seen[key] = true
	judged := &render.Judged{Kernel: k, Path: in.path, IsBinary: in.isBinary, Verdicts: c.gate.judge(in.path, k)}
	c.kernels++
	if in != c.lastInput {
		c.files, c.lastInput = c.files+1, in
	}
	for i, verdict := range judged.Verdicts {
		c.bySeverity[k.Findings[i].Severity]++
		if verdict.Known {
			c.known++
		}
		if verdict.Fails {
			c.failing++
		}
	}
	c.report.kernel(judged)
}

// identity is the same for the copies of a kernel under one path: a build leaves each in several files. It has the
// findings in it, so that none is ever lost with a copy. Stalls are left out, since a binary's padding moves them.
func identity(in *input, k *ldsperf.Kernel) [sha256.Size]byte {
	var findings []string
	for i := range k.Findings {
		if f := &k.Findings[i]; f.Rule != ldsperf.RuleStall {
			findings = append(findings, fmt.Sprint(f.Fingerprint, f.Severity, f.CostCycles))
		}
	}
	slices.Sort(findings)
	return sha256.Sum256(fmt.Appendln(nil, in.argument, k.Digest, k.TargetID, k.Workgroup, k.WaveSize, findings))
}

func (c *collector) takeError(ctx context.Context, in *input, err error) {
	p := problem{path: in.path, severity: ldsperf.SeverityError, Warning: ldsperf.Warning{Code: "unreadable", Message: err.Error()}}
	if fault := fault(err); fault != nil {
		p.Warning = ldsperf.Warning{Code: fault.Code, Message: c.flags.options.explain(ctx, fault), Line: fault.Line}
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		p.Code = refused.code
	}
	isMeantForGPU := slices.Contains(gpuBinaryExtensions, strings.ToLower(filepath.Ext(in.path)))
	switch {
	case p.Code == "unknown_kernel", p.Code == "absent_target" && in.inFolder:
		c.unmatched, c.answered[in.argument] = append(c.unmatched, p), true
	case p.Code == "no_code" && in.inFolder && !isMeantForGPU: // such as a host's object with no kernels
	case p.Code == skipped, in.inFolder && (p.Code == "unsupported_target" || p.Code == "unknown_arch"):
		p.severity = ldsperf.SeverityWarning
		c.show(p)
	default:
		c.answered[in.argument] = true
		c.show(p)
	}
}

// show puts a problem in the report and on standard error.
func (c *collector) show(p problem) {
	if slices.Contains(c.problems, p) {
		return
	}
	c.problems = append(c.problems, p)
	if p.severity == ldsperf.SeverityError {
		c.failures++
	}
	c.report.problem(p)
	where := p.path
	if p.Line > 0 {
		where = fmt.Sprint(where, ":", p.Line)
	}
	fmt.Fprintln(c.session.Err, render.Plain(fmt.Sprintf("%s: %s: %s", where, p.severity, p.Message)))
}

// finish ends the report, writes the baseline if one was asked for, and returns the exit status.
func (c *collector) finish() (int, error) {
	c.progress.stop()
	// A gate that looked at nothing must not pass.
	var last []problem
	if c.kernels == 0 {
		const mostShown = 5
		last = c.unmatched[:min(len(c.unmatched), mostShown)]
	}
	for argument, answered := range c.answered {
		if !answered {
			nothing := ldsperf.Warning{Code: "no_code", Message: "there is no code for a supported AMD GPU here"}
			last = append(last, problem{path: shownPath(c.flags.Paths[argument]), severity: ldsperf.SeverityError, Warning: nothing})
		}
	}
	for _, warning := range slices.SortedFunc(maps.Keys(c.unknownLoops), func(a, b ldsperf.Warning) int { return strings.Compare(a.Message, b.Message) }) {
		if c.unknownLoops[warning] == c.kernels+c.repeated {
			warning.Message = "--" + warning.Message
			last = append(last, problem{path: shownPath(c.flags.Paths[0]), severity: ldsperf.SeverityWarning, Warning: warning})
		}
	}
	for _, p := range last {
		c.show(p)
		c.report.endFile()
	}
	if err := c.report.finish(&c.tally); err != nil {
		return 0, err
	}
	switch {
	case c.failures > 0 && c.flags.WriteBaseline != "":
		return 0, fmt.Errorf("%s was not written, since some input could not be analysed", c.flags.WriteBaseline)
	case c.failures > 0:
		return NotAnalysed, nil
	case c.failing > 0:
		return Failed, nil
	}
	return Passed, c.gate.finish()
}
