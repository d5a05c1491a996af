package inspect

import (
	"regexp"
	"strconv"

	"ldsperf/internal/diag"
	"ldsperf/internal/lanes"
	"ldsperf/internal/target"
)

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

// launch takes the workgroup from the caller, or from the best that the file says of it.
func (a *analysis) launch() lanes.Launch {
	k, given := a.kernel, a.options.Workgroup
	l := lanes.Launch{Arguments: a.options.Arguments}
	flat, named := [3]int{k.MaxWorkItems(), 1, 1}, namedShape(k.Name)
	switch {
	case IsWorkgroup(given):
		l.Workgroup = given
		if IsWorkgroup(k.Workgroup) && given != k.Workgroup || IsWorkgroup(flat) && l.WorkItems() > k.MaxWorkItems() {
			a.warn(0, "workgroup_overridden", "the kernel was not compiled for a workgroup of %s", formatShape(given))
		}
		return l
	case IsWorkgroup(k.Workgroup):
		l.Workgroup = k.Workgroup
		return l
	case IsWorkgroup(named) && named[0]*named[1]*named[2] == k.MaxWorkItems():
		l.Workgroup = named
		return l
	case IsWorkgroup(flat):
		l.Workgroup = flat
	default:
		l.Workgroup = [3]int{k.GPU.WaveSize, 1, 1}
	}
	// A kernel that is given only x does the same in any shape; and a bound on the size need not be the size.
	l.SizeGuessed, l.ShapeGuessed = true, k.Function || k.Descriptor["system_vgpr_workitem_id"] > 0
	const advice = "give its workgroup, as in " + diag.WorkgroupExample
	switch {
	case k.Name == "":
	case !IsWorkgroup(flat):
		a.warn(0, "workgroup_assumed", "the file does not say how many work-items run this code, so one wave does; %s", advice)
	case l.ShapeGuessed:
		a.warn(0, "workgroup_assumed", "the kernel reads the y or z id, and the file states only that it has up to %d work-items; %s", k.MaxWorkItems(), advice)
	case k.MaxWorkItems() == target.MaxWorkgroupSize:
		a.warn(0, "workgroup_assumed", "%d work-items is the compiler's default bound, and may not be what is launched; %s", k.MaxWorkItems(), advice)
	}
	return l
}

func formatShape(shape [3]int) string {
	return strconv.Itoa(shape[0]) + "x" + strconv.Itoa(shape[1]) + "x" + strconv.Itoa(shape[2])
}
