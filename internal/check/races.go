package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"ldsperf/internal/diag"
	"ldsperf/internal/lanes"
	"ldsperf/internal/race"
	"ldsperf/internal/waitcount"
)

// Races checks that barriers order the waves' accesses.
var Races = &Analyzer{
	Name:     "races",
	Doc:      "reports two waves that touch one byte of LDS with no barrier between them, and barriers that never complete",
	Requires: []*Analyzer{Executions},
	Run:      reportRaces,
}

var verbs = map[lanes.Kind]string{lanes.Read: "reads", lanes.Write: "writes", lanes.Atomic: "updates"}

// assumption finishes the message of a finding that rests on a guess.
func (p *Pass) assumption() string {
	if p.Launch.MayBeSmaller || p.Launch.ShapeGuessed {
		return p.restOnWorkgroup()
	}
	return "; this rests on addresses or on a path that are assumed"
}

// grade gives the severity of a fault, and the end of its message.
func (p *Pass) grade(doubt race.Doubt) (diag.Severity, string) {
	switch doubt {
	case race.Certain:
		return diag.SeverityError, ""
	case race.OwnWrite:
		return diag.SeverityWarning, "; the reader has just written that byte itself, so this is harmless if both write the same value"
	case race.UnusedRead:
		return diag.SeverityWarning, "; on the path where this happens, nothing uses what is read"
	case race.Remainder:
		return diag.SeverityWarning, remainderCaveat
	case race.BothWrite:
		return diag.SeverityWarning, "; this is harmless if both write the same value"
	}
	return diag.SeverityWarning, p.assumption()
}

func reportRaces(ctx context.Context, p *Pass) error {
	if err := p.doubtRemainders(ctx); err != nil {
		return err
	}
	var findings []diag.Finding
	replicated := map[int]int{} // by finding: how many more writes are like its own
	lastReplicated, previous := -1, 0
	for _, write := range slices.Sorted(maps.Keys(p.detector.Races)) {
		r := p.detector.Races[write]
		here, there := r.Other, r.Write
		if here.Index < there.Index {
			here, there = there, here
		}
		if mirror := p.detector.Races[r.Other.Index]; mirror != nil && r.Other.Index < write && mirror.Other.Index == write && mirror.Doubt <= r.Doubt {
			continue
		}
		// A tile that several waves write would otherwise get a warning for each of its stores.
		if r.Doubt == race.BothWrite && r.Other.Index == write {
			if lastReplicated >= 0 && !slices.ContainsFunc(p.Kernel.Code[previous:write], endsRun) {
				replicated[lastReplicated]++
				previous = write
				continue
			}
			lastReplicated, previous = len(findings), write
		}
		severity, caveat := p.grade(r.Doubt)
		other := p.Kernel.Place(there.Index)
		findings = append(findings, diag.Finding{
			Rule: diag.Race, Severity: severity, Place: p.Kernel.Place(here.Index), Waves: []int{here.Wave, there.Wave},
			Message: fmt.Sprintf("wave %d %s byte %d of the LDS on line %d and wave %d %s it on line %d, with no barrier between them%s",
				here.Wave, verbs[here.Kind], r.Byte, p.Kernel.Code[here.Index].Line, there.Wave, verbs[there.Kind], other.Line, caveat),
			Related: []diag.Related{{Place: other, Message: fmt.Sprintf("wave %d %s byte %d here", there.Wave, verbs[there.Kind], r.Byte)}},
		})
	}
	for i, more := range replicated {
		findings[i].Message += sameForMore(more)
	}
	for _, index := range slices.Sorted(maps.Keys(p.detector.Hangs)) {
		hang := p.detector.Hangs[index]
		severity, caveat := p.grade(hang.Doubt)
		findings = append(findings, diag.Finding{
			Rule: diag.Race, Kind: "barrier_hang", Severity: severity, Place: p.Kernel.Place(index), Waves: []int{hang.Wave},
			Message: fmt.Sprintf("wave %d waits for more barriers than it has signalled, so this one never completes and the workgroup hangs%s", hang.Wave, caveat),
		})
	}
	slices.SortStableFunc(findings, func(a, b diag.Finding) int { return a.Index - b.Index })
	p.Findings = append(p.Findings, findings...)
	return nil
}

// ldsWaits are the waits that LDS traffic lacks on the paths that were run.
func (p *Pass) ldsWaits() (faults []waitcount.Finding) {
	waits := slices.SortedFunc(maps.Values(p.detector.Waits), func(a, b *race.MissingWait) int {
		return cmp.Or(a.Index-b.Index, cmp.Compare(a.Doubt, b.Doubt))
	})
	for _, w := range waits {
		f := waitcount.Finding{Index: w.Index, Kind: waitcount.Suspect, Fix: w.Fix, Producer: w.Pending.Index, Message: p.describeWait(w), IsGiven: true}
		if w.Doubt == race.Certain {
			f.Kind = waitcount.Missing
		}
		faults = append(faults, f)
	}
	return faults
}

func (p *Pass) describeWait(w *race.MissingWait) string {
	producer := p.Kernel.Code[w.Pending.Index]
	subject := fmt.Sprintf("the %s on line %d", producer.Name, producer.Line)
	var caveat string
	if w.Doubt != race.UnknownAddress {
		_, caveat = p.grade(w.Doubt)
	}
	switch isOwn := w.Index == w.Dependent.Index; {
	case isOwn && w.Doubt == race.UnknownAddress:
		return subject + " may be pending, and it is not known whether it touches the same bytes of LDS"
	case isOwn:
		return subject + " may still be moving these bytes of LDS" + caveat
	case w.Doubt == race.UnknownAddress:
		return subject + " may be pending at this barrier, which is wrong if other waves go on to touch its bytes"
	}
	return fmt.Sprintf("%s may be pending in wave %d at this barrier, after which wave %d %s its byte %d on line %d%s",
		subject, w.Pending.Wave, w.Dependent.Wave, verbs[w.Dependent.Kind], w.Byte, p.Kernel.Code[w.Dependent.Index].Line, caveat)
}
