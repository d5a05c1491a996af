package asmfile

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/ir"
)

// sources follows which place in the program each instruction was compiled from.
type sources struct {
	source      *ir.Source        // of the next instruction
	sourceFiles map[string]string // paths, by the numbers that .file gives them
	buildFolder string            // where the compiler ran, which is the folder of file 0
	// callers are the lists of inlined calls so far, by their text. Many lines share each.
	callers map[string][]ir.Caller
}

func newSources() sources {
	return sources{sourceFiles: map[string]string{}, callers: map[string][]ir.Caller{}}
}

// LongestPath is how many bytes are kept of a source file's path.
const LongestPath = 1024

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// nameSourceFile reads `.file 1 "folder" "name"`, in which the folder is optional.
func (x *expansion) nameSourceFile(rest string) error {
	number, rest := cutName(rest)
	file, parts := x.buildFolder, quotedText.FindAllString(rest, 2)
	for i, quoted := range parts {
		part, err := strconv.Unquote(quoted)
		if err != nil {
			part = unquote(quoted)
		}
		file = SourcePath(file, part)
		if number == "0" && i+1 < len(parts) && path.IsAbs(file) {
			x.buildFolder = file
		}
	}
	x.sourceFiles[number] = file
	if len(x.sourceFiles) > MaxSymbols {
		return tooMany("source files")
	}
	return nil
}

// SourcePath joins a source file to its folder, which may be empty, and keeps the end of a path that is too long.
func SourcePath(folder, file string) string {
	if folder != "" && !path.IsAbs(file) {
		file = path.Join(folder, file)
	}
	return file[max(len(file)-LongestPath, 0):]
}

// locate reads `.loc FILE LINE`, given the whole line too. Line 0 marks code that belongs to no line.
func (x *expansion) locate(rest, lineText string) error {
	file, rest := cutName(rest)
	digits, _ := cutName(rest)
	number, err := strconv.Atoi(digits)
	if err != nil {
		return syntaxErrorf(".loc takes a file's number and a line's")
	}
	x.source = nil
	if number > 0 {
		x.source = &ir.Source{File: x.sourceFiles[file], Line: number, InlinedAt: x.readCallers(lineText)}
	}
	return nil
}

// readCallers reads the comment that LLVM puts after a .loc, as in "; sync.h:15:3 @[ tile.h:9:5 @[ gemm.hip:21:3 ] ]".
func (s *sources) readCallers(lineText string) []ir.Caller {
	const opening = " @[ "
	_, text, found := strings.Cut(lineText, opening)
	if !found {
		return nil
	}
	callers, known := s.callers[text]
	if known {
		return callers
	}
	for place := range strings.SplitSeq(strings.TrimRight(text, " \t]"), opening) {
		file, number, _ := cutNumber(place)
		if shorter, line, hasColumn := cutNumber(file); hasColumn {
			file, number = shorter, line
		}
		if number > 0 && len(callers) < ir.MaxCallers {
			callers = append(callers, ir.Caller{File: file, Line: number})
		}
	}
	s.callers[text] = callers
	return callers
}

// cutNumber splits "text:12".
func cutNumber(text string) (before string, number int, found bool) {
	colon := strings.LastIndexByte(text, ':')
	number, err := strconv.Atoi(text[colon+1:])
	if colon < 0 || err != nil {
		return text, 0, false
	}
	return text[:colon], number, true
}

// settleCallers gives the callers' files their folders, which the comments leave out. It waits
// until the text has been read, since a file that has only calls is named after the code.
func (s *sources) settleCallers() {
	// A comment has the end of a path: what follows the folder that the file shares with the build.
	wholePaths := map[string]string{}
	for _, callers := range s.callers {
		for _, caller := range callers {
			wholePaths[path.Clean(caller.File)] = ""
		}
	}
	for _, number := range slices.Sorted(maps.Keys(s.sourceFiles)) {
		file := s.sourceFiles[number]
		for end, more := file, len(wholePaths) > 0; more; _, end, more = strings.Cut(end, "/") {
			if whole, isWanted := wholePaths[end]; isWanted && (whole == "" || file == SourcePath(s.buildFolder, end)) {
				wholePaths[end] = file
			}
		}
	}
	for _, callers := range s.callers {
		for i, caller := range callers {
			callers[i].File = cmp.Or(wholePaths[path.Clean(caller.File)], SourcePath(s.buildFolder, caller.File))
		}
	}
}

// locatePrinted reads the "FILE:LINE" of llvm-objdump -l.
func (s *sources) locatePrinted(place string) {
	if file, number, _ := cutNumber(place); number > 0 {
		s.source = &ir.Source{File: SourcePath("", file), Line: number}
	}
}
