package check

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
	"ldsperf/internal/isa"
	"ldsperf/internal/lanes"
	"ldsperf/internal/target"
)

// Launch settles the workgroup that runs the kernel, and its arguments.
var Launch = &Analyzer{
	Name: "launch",
	Doc:  "takes the workgroup and the arguments from the caller or the file, and reports guesses and options that contradict the file",
	Run:  chooseLaunch,
}

// IsWorkgroup reports whether a GPU can run a workgroup of this shape.
func IsWorkgroup(shape [3]int) bool {
	size := 1
	for _, extent := range shape {
		size *= min(max(extent, 0), target.MaxWorkgroupSize+1)
	}
	return 0 < size && size <= target.MaxWorkgroupSize
}

// rocRoller records the shape only in a kernel's name.
var shapeInName = regexp.MustCompile(`(?i)_WG(\d+)x(\d+)(?:x(\d+))?(?:_|$)`)

func namedShape(name string) [3]int {
	shape := [3]int{0, 1, 1}
	for i, digits := range shapeInName.FindStringSubmatch(name) {
		if i > 0 && digits != "" {
			shape[i-1], _ = strconv.Atoi(digits)
		}
	}
	return shape
}

func chooseLaunch(_ context.Context, p *Pass) error {
	k, given, l := p.Kernel, p.Options.Workgroup, &p.Launch
	p.checkOverrides()
	*l = lanes.Launch{Arguments: p.resolveArguments()}
	switch named := namedShape(k.Name); {
	case IsWorkgroup(given):
		l.Workgroup = given
		overBound := IsWorkgroup([3]int{k.MaxWorkItems(), 1, 1}) && l.WorkItems() > k.MaxWorkItems()
		if overBound || IsWorkgroup(k.Workgroup) && given != k.Workgroup {
			p.warnAndReport(diag.Warningf("workgroup_overridden", "the kernel was not compiled for a workgroup of %dx%dx%d", given[0], given[1], given[2]))
		}
	case IsWorkgroup(k.Workgroup):
		l.Workgroup = k.Workgroup
	case IsWorkgroup(named) && named[0]*named[1]*named[2] == k.MaxWorkItems():
		l.Workgroup = named
	default:
		p.guessLaunch()
	}
	return nil
}

// checkOverrides reports a target or a wave size that the caller gave in place of the file's.
func (p *Pass) checkOverrides() {
	k := p.Kernel
	if stated, err := target.Parse(k.TargetID); k.TargetID != "" && (err != nil || stated.ID != k.GPU.ID) {
		// The file as a whole has this among its warnings.
		p.reportLaunch(diag.Warningf("arch_overridden", "the file is for %s, and is read as %s", diag.Quote(k.TargetID), k.GPU))
	}
	if k.StatedWaveSize != 0 && k.StatedWaveSize != k.GPU.WaveSize {
		p.warnAndReport(diag.Warningf("wave_size_overridden", "the kernel was compiled for waves of %d, and is read as having %d", k.StatedWaveSize, k.GPU.WaveSize))
	}
}

// guessLaunch takes as many work-items as the file allows, along x, or else one wave.
func (p *Pass) guessLaunch() {
	k, l := p.Kernel, &p.Launch
	l.Workgroup = [3]int{k.MaxWorkItems(), 1, 1}
	isBounded := IsWorkgroup(l.Workgroup)
	if !isBounded {
		l.Workgroup[0] = k.GPU.WaveSize
	}
	// A bound on the size need not be the size. The shape matters only to code that is given more than the x id.
	l.SizeGuessed, l.ShapeGuessed = true, k.Function || k.Descriptor["system_vgpr_workitem_id"] > 0

	const code, advice = "workgroup_assumed", "give its workgroup, as in " + diag.WorkgroupExample
	oneWave := diag.Warningf(code, "the file does not say how many work-items run this code, so one wave does; %s", advice)
	switch {
	case k.Name == "":
		// A fragment never states a workgroup, so the guess is worth a word only where figures rest on it.
		if slices.ContainsFunc(k.Code, func(in *asm.Instruction) bool { return in.Has(isa.LDS) }) {
			p.reportLaunch(oneWave)
		}
	case !isBounded:
		p.warnAndReport(oneWave)
	case l.ShapeGuessed:
		p.warnAndReport(diag.Warningf(code, "the kernel reads the y or z id, and the file states only that it has up to %d work-items; %s", k.MaxWorkItems(), advice))
	case k.MaxWorkItems() == target.MaxWorkgroupSize:
		// A kernel that is right at its bound needs no smaller launch, so this becomes a finding only once a fault rests on it.
		warning := diag.Warningf(code, "%d work-items is the compiler's default bound, and may not be what is launched; %s", k.MaxWorkItems(), advice)
		p.LaunchWarnings, p.unreportedBound = append(p.LaunchWarnings, warning), &warning
	default:
		p.unreportedBound = new(diag.Warningf(code, "%d work-items is only the kernel's bound, and may not be what is launched; %s", k.MaxWorkItems(), advice))
	}
}

// restOnWorkgroup finishes the message of a fault that a smaller workgroup may not have. It also reports the guess, so that a gate can fail on it.
func (p *Pass) restOnWorkgroup() string {
	if p.unreportedBound != nil {
		p.reportLaunch(*p.unreportedBound)
		p.unreportedBound = nil
	}
	return "; this rests on the workgroup, which is a guess"
}

func (p *Pass) warnAndReport(w diag.Warning) {
	p.LaunchWarnings = append(p.LaunchWarnings, w)
	p.reportLaunch(w)
}

func (p *Pass) reportLaunch(w diag.Warning) {
	p.Report(diag.Finding{Rule: diag.Incomplete, Kind: w.Code, Severity: diag.SeverityWarning, Message: w.Message})
}
