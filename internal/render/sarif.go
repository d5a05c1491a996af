package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"ldsperf"
)

// Rules says what each rule finds, in the order in which they are listed.
var Rules = []struct {
	Rule    ldsperf.Rule
	Meaning string
}{
	{ldsperf.RuleMissingWait, "Something is used before a wait has shown that it is ready."},
	{ldsperf.RuleHazard, "An instruction comes too soon after another."},
	{ldsperf.RuleRace, "Two waves touch the same LDS with no barrier between them."},
	{ldsperf.RuleOutOfBounds, "An access is past the end of the workgroup's LDS."},
	{ldsperf.RuleBankConflict, "An LDS access takes more cycles than its size needs."},
	{ldsperf.RuleStall, "The wave cannot issue an instruction at once."},
	{ldsperf.RuleTooStrictWait, "A looser wait would do."},
	{ldsperf.RuleRedundantWait, "Nothing that a wait is for can be pending."},
	{ldsperf.RuleSpill, "Registers are kept in scratch memory."},
	{ldsperf.RuleIncomplete, "Something was not understood, or had to be guessed."},
}

// SARIF gathers an audit as a SARIF 2.1.0 log, which code hosts and editors show at the source lines.
type SARIF struct {
	folder      string
	hasBaseline bool
	run         *sarif.Run
	invocation  *sarif.Invocation
	seen        map[[sha256.Size]byte]int // how many results have had each fingerprint
}

// rootID stands for the folder that paths are relative to.
const rootID = "SRCROOT"

// NewSARIF starts a log. Files in the folder, which is absolute, get relative paths.
func NewSARIF(folder string, hasBaseline bool) *SARIF {
	s := &SARIF{folder: folder, hasBaseline: hasBaseline, run: sarif.NewRun(), seen: map[[sha256.Size]byte]int{}}
	driver := sarif.NewToolComponent().WithName("ldsperf").WithVersion(ldsperf.Version)
	for _, rule := range Rules {
		description := sarif.NewMultiformatMessageString().WithText(rule.Meaning)
		driver.AddRule(sarif.NewReportingDescriptor().WithID(string(rule.Rule)).WithShortDescription(description))
	}
	s.invocation = sarif.NewInvocation().WithExecutionSuccessful(true)
	s.run.WithTool(sarif.NewTool().WithDriver(driver)).AddInvocation(s.invocation)
	root := sarif.NewArtifactLocation().WithURI(fileURI(strings.TrimSuffix(folder, "/") + "/"))
	s.run.OriginalUriBaseIds = map[string]sarif.ArtifactLocation{rootID: *root}
	return s
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

// Braces mark a placeholder in SARIF's messages, and brackets a link.
var messageEscapes = strings.NewReplacer("{", "{{", "}", "}}", "](", `\](`)

func message(text string) *sarif.Message { return sarif.NewTextMessage(messageEscapes.Replace(text)) }

func (s *SARIF) location(at spot) *sarif.Location {
	artifact := sarif.NewArtifactLocation()
	if path, inside := within(s.folder, at.File); inside {
		artifact.WithURI((&url.URL{Path: filepath.ToSlash(path)}).String()).WithURIBaseID(rootID)
	} else {
		artifact.WithURI(fileURI(path))
	}
	physical := sarif.NewPhysicalLocation().WithArtifactLocation(artifact)
	if at.Line > 0 {
		physical.WithRegion(sarif.NewRegion().WithStartLine(at.Line))
	}
	return sarif.NewLocation().WithPhysicalLocation(physical)
}

// codeLocation is an instruction's line in a text, or its address in a binary.
func (s *SARIF) codeLocation(k *Judged, place ldsperf.Place) *sarif.Location {
	if !k.IsBinary {
		return s.location(spot{File: k.Path, Line: place.Line})
	}
	location := s.location(spot{File: k.Path})
	if address, err := strconv.ParseInt(place.CodeAddress, 0, 0); err == nil {
		location.PhysicalLocation.WithAddress(sarif.NewAddress().WithAbsoluteAddress(int(address)))
	}
	return location
}

// bestLocation is an instruction's source line, if it has one.
func (s *SARIF) bestLocation(k *Judged, place ldsperf.Place) *sarif.Location {
	if stack := spots(place.Source); stack != nil {
		return s.location(stack[0])
	}
	return s.codeLocation(k, place)
}

// Kernel adds a result for each finding.
func (s *SARIF) Kernel(k *Judged) {
	const longestName = 100
	name := cmp.Or(k.ShortName(longestName), "a fragment")
	function := sarif.NewLogicalLocation().WithKind("function").WithName(name).WithDecoratedName(k.Name)
	for i := range k.Findings {
		f := &k.Findings[i]
		place := k.placeOf(f)
		result := sarif.NewResult().WithRuleID(string(f.Rule)).WithLevel(string(f.Severity)).
			WithMessage(message(fmt.Sprintf("%s (in %s, on %s)", f.Message, name, cmp.Or(k.TargetID, k.Arch)))).
			AddLocation(s.bestLocation(k, place).AddLogicalLocation(function))
		result.PartialFingerprints = map[string]string{"ldsperf/v1": s.fingerprint(k, f)}
		relate := func(location *sarif.Location, text string) {
			result.AddRelatedLocation(location.WithID(len(result.RelatedLocations) + 1).WithMessage(message(text)))
		}
		if stack := spots(place.Source); stack != nil && f.Line > 0 {
			relate(s.codeLocation(k, place), f.Instruction)
			for _, caller := range stack[1:] {
				relate(s.location(caller), "inlined here")
			}
		}
		for _, related := range f.Related {
			relate(s.bestLocation(k, related.Place), related.Message)
		}
		switch {
		case k.Verdicts[i].Known:
			result.WithBaselineState("unchanged")
		case s.hasBaseline:
			result.WithBaselineState("new")
		}
		s.run.Results = append(s.run.Results, result)
	}
}

// fingerprint tells apart the same finding on several targets, or in several kernels of one name.
func (s *SARIF) fingerprint(k *Judged, f *ldsperf.Finding) string {
	sum := sha256.Sum256([]byte(cmp.Or(k.TargetID, k.Arch) + " " + f.Fingerprint))
	s.seen[sum]++
	return fmt.Sprintf("%x:%d", sum[:8], s.seen[sum])
}

// Problem adds a warning about a file, or the error that kept it from being analysed.
func (s *SARIF) Problem(path string, line int, severity ldsperf.Severity, text string) {
	notification := sarif.NewNotification().WithLevel(string(severity)).WithMessage(message(text)).AddLocation(s.location(spot{File: path, Line: line}))
	s.invocation.AddToolExecutionNotification(notification)
	if severity == ldsperf.SeverityError {
		s.invocation.WithExecutionSuccessful(false)
	}
}

// Write writes the log.
func (s *SARIF) Write(w io.Writer) error {
	log := sarif.NewReport()
	log.AddRun(s.run)
	if err := log.Write(w); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w)
	return err
}
