package check

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"ldsperf/internal/diag"
	"ldsperf/internal/lanes"
	"ldsperf/internal/target"
)

// Launch settles the workgroup that runs the kernel.
var Launch = &Analyzer{
	Name: "launch",
	Doc:  "takes the workgroup from the caller or from the file, and reports where it is a guess",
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
	*l = lanes.Launch{Arguments: p.Options.Arguments}
	switch named := namedShape(k.Name); {
	case IsWorkgroup(given):
		l.Workgroup = given
		overBound := IsWorkgroup([3]int{k.MaxWorkItems(), 1, 1}) && l.WorkItems() > k.MaxWorkItems()
		if overBound || IsWorkgroup(k.Workgroup) && given != k.Workgroup {
			p.reportLaunch("workgroup_overridden", "the kernel was not compiled for a workgroup of %dx%dx%d", given[0], given[1], given[2])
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

	const kind, advice = "workgroup_assumed", "give its workgroup, as in " + diag.WorkgroupExample
	switch {
	case k.Name == "":
	case !isBounded:
		p.reportLaunch(kind, "the file does not say how many work-items run this code, so one wave does; %s", advice)
	case l.ShapeGuessed:
		p.reportLaunch(kind, "the kernel reads the y or z id, and the file states only that it has up to %d work-items; %s", k.MaxWorkItems(), advice)
	case k.MaxWorkItems() == target.MaxWorkgroupSize:
		p.reportLaunch(kind, "%d work-items is the compiler's default bound, and may not be what is launched; %s", k.MaxWorkItems(), advice)
	}
}

func (p *Pass) reportLaunch(kind, format string, args ...any) {
	p.Report(diag.Finding{Rule: diag.Incomplete, Kind: kind, Severity: diag.SeverityWarning, Message: fmt.Sprintf(format, args...)})
}
