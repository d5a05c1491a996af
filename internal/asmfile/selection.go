package asmfile

import (
	"path"
	"slices"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// Selection decides which of a file's targets and kernels are read. It remembers
// those that it passed over, so that it can say what the file has if it took none.
type Selection struct {
	options Options

	tookTarget, tookKernel    bool
	otherTargets, unsupported []string
	otherKernels              []string
}

// mostNamed is how many targets or kernels a message lists.
const mostNamed = 20

// NewSelection returns the selection that the options ask for.
func NewSelection(options Options) *Selection { return &Selection{options: options} }

// TargetID takes the id, such as gfx90a:xnack+, out of a triple or a bundle's entry.
func TargetID(text string) string {
	id := strings.ToLower(text) // which may change its length
	// The triple's environment varies, and old compilers joined features with "+".
	if at := strings.Index(id, "gfx"); at >= 0 {
		id = id[at:]
		if !strings.Contains(id, ":") {
			id, _, _ = strings.Cut(id, "+")
		}
	}
	return id
}

// TakesTarget reports whether code with a target id is to be read.
func (s *Selection) TakesTarget(id string) bool {
	gpu, err := target.Parse(id)
	switch given := s.options.GPU; {
	case given == nil && err != nil:
		s.unsupported = remember(s.unsupported, id)
	case given == nil, err == nil && gpu.ID == given.ID && !s.isOtherMode(id):
		s.tookTarget = true
		return true
	default:
		s.otherTargets = remember(s.otherTargets, id)
	}
	return false
}

func (s *Selection) isOtherMode(id string) bool {
	return s.options.GPU.XNACK && strings.Contains(id, ":xnack-") || s.options.NoXNACK && strings.Contains(id, ":xnack+")
}

// NamesKernels reports whether the caller asked for some kernels only.
func (s *Selection) NamesKernels() bool { return s.options.Kernel != "" }

// TakesKernel reports whether a kernel or function is to be read.
func (s *Selection) TakesKernel(name string) bool {
	pattern := s.options.Kernel
	if pattern == "" || matches(pattern, name) || slices.ContainsFunc(ir.Spellings(name), func(other string) bool { return matches(pattern, other) }) {
		s.tookKernel = true
		return true
	}
	if len(s.otherKernels) < mostNamed {
		s.otherKernels = remember(s.otherKernels, ir.ShortName(name))
	}
	return false
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // A name that is no valid pattern can still be equal.
	return matched || pattern == name
}

func remember(list []string, item string) []string {
	if len(list) == mostNamed || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Warnings name the targets that were skipped because they are not supported.
func (s *Selection) Warnings() (warnings []Warning) {
	for _, id := range s.unsupported {
		warnings = append(warnings, Warning{Warning: diag.Warningf("unsupported_target", "the code for %s is skipped, since that target is not supported", diag.Quote(id))})
	}
	return warnings
}

// Err says, once the whole file has been offered, why nothing was taken.
func (s *Selection) Err() error {
	switch {
	case s.tookKernel:
		return nil
	case s.otherKernels != nil:
		return diag.At(diag.Invalidf("unknown_kernel", "the file has no kernel %s; it has %s", diag.Quote(s.options.Kernel), quoteAll(s.otherKernels)), "kernel")
	case s.tookTarget:
	case s.otherTargets != nil:
		return diag.At(diag.Invalidf("absent_target", "the file has no code for %s; it has %s", s.options.GPU, quoteAll(s.otherTargets)), "arch")
	case s.unsupported != nil:
		return diag.Invalidf("unsupported_target", "the file has code only for %s, which is not supported; see %s", quoteAll(s.unsupported), diag.TargetList)
	}
	return errNoCode
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = diag.Quote(name)
	}
	return strings.Join(quoted, ", ")
}
