package render

import (
	"path/filepath"
	"regexp"
	"slices"

	"ldsperf"
)

// Judged is a kernel of a file on disk, with what a gate made of its findings.
type Judged struct {
	*ldsperf.Kernel
	Path     string
	IsBinary bool
	Verdicts []Verdict // one for each finding

	sourced  []*ldsperf.Place // the instructions that have a source, once they have been searched for
	searched bool
}

// Verdict is what a gate made of a finding.
type Verdict struct {
	Known bool // the baseline has it, and it is no worse
	Fails bool
}

// spot is a line of a file. A line of 0 stands for the file as a whole.
type spot = ldsperf.Caller

// toolchainFile matches the headers of compilers and runtimes, and Triton's own library.
var toolchainFile = regexp.MustCompile(`^/usr/(local/)?(include|lib)/|^/opt/rocm|/lib/clang/|/include/hip/|/triton/language/`)

// spots lists where a source is, starting at the innermost line that is the user's own, and then its callers.
func spots(source *ldsperf.Source) []spot {
	if source == nil || source.File == "" {
		return nil
	}
	stack := append([]spot{{File: source.File, Line: source.Line}}, source.InlinedAt...)
	own := slices.IndexFunc(stack, func(s spot) bool { return !toolchainFile.MatchString(s.File) })
	return stack[max(own, 0):]
}

// placeOf returns a finding's instruction, or for a finding about the whole kernel its first. A compiler
// gives no line to an instruction that it made out of several, so that takes the nearest line before it, or else after it.
func (j *Judged) placeOf(f *ldsperf.Finding) ldsperf.Place {
	place := ldsperf.Place{Line: f.Line, Source: f.Source, CodeAddress: f.CodeAddress}
	if place.Source != nil || len(j.Rows) == 0 {
		return place
	}
	if f.Line == 0 {
		place = j.Rows[0].Place
	}
	if !j.searched {
		j.searched = true
		for i := range j.Rows {
			if j.Rows[i].Source != nil {
				j.sourced = append(j.sourced, &j.Rows[i].Place)
			}
		}
	}
	if len(j.sourced) > 0 {
		after, _ := slices.BinarySearchFunc(j.sourced, place.Line+1, func(p *ldsperf.Place, line int) int { return p.Line - line })
		place.Source = j.sourced[max(after-1, 0)].Source
	}
	return place
}

// within returns a path relative to a folder, if it lies in that folder.
func within(folder, path string) (relative string, inside bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	relative, err := filepath.Rel(folder, path)
	if err != nil || !filepath.IsLocal(relative) {
		return path, false
	}
	return relative, true
}
