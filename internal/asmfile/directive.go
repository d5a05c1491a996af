package asmfile

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// declarations are what directives have said so far.
type declarations struct {
	targetID   string
	targetLine int

	functions     map[string]bool
	descriptors   map[string]*descriptor
	metadata      map[string]ir.Metadata
	metadataBytes int

	section     section
	pushed      []section
	sourceFiles map[string]string
	source      *ir.Source

	labels        map[string]bool // of statements[:labelsIndexed], for .ifdef
	labelsIndexed int
}

type section struct{ isCode, wasCode bool }

func (s *section) enter(isCode bool) { *s = section{isCode, s.isCode} }

func newDeclarations() declarations {
	return declarations{
		functions: map[string]bool{}, descriptors: map[string]*descriptor{}, metadata: map[string]ir.Metadata{},
		section: section{isCode: true}, sourceFiles: map[string]string{}, labels: map[string]bool{},
	}
}

func (x *expansion) directive(source lines, name, rest string, l line) error {
	switch name {
	case ".loc":
		return x.locate(rest)
	case ".file":
		return x.nameSourceFile(rest)
	case ".set", ".equ", ".equiv":
		symbol, value := cutSymbol(rest)
		return x.symbols.set(symbol, afterComma(value))
	case ".macro":
		return x.defineMacro(source, rest)
	case ".purgem":
		delete(x.macros, rest)
	case ".rept", ".rep":
		return x.repeat(source, rest)
	case ".irp", ".irpc":
		return x.repeatFor(source, rest, name == ".irpc")
	case ".exitm":
		return errExitMacro
	case ".end":
		return errEnd
	case ".endm", ".endmacro", ".endr":
		return syntaxErrorf("%s has nothing to end", name)
	case ".err", ".error", ".abort":
		return diag.Invalidf("error_directive", "the file stops itself here: %s", diag.Quote(unquote(rest)))
	case ".include", ".incbin", ".altmacro":
		return diag.Invalidf("unsupported_directive", "%s is not supported; send the output of llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=ARCH, which expands it", name)
	case ".text", ".data", ".bss", ".rodata", ".section", ".pushsection", ".popsection", ".previous":
		x.switchSection(name, rest)
	case ".long", ".int", ".4byte", ".word", ".short", ".2byte", ".byte", ".quad", ".8byte", ".octa", ".inst", ".fill":
		return x.data(name, rest, l)
	case ".p2align", ".p2alignl", ".align", ".balign":
		x.keepLayout(l)
	case ".type":
		if symbol, kind := cutSymbol(rest); strings.Contains(strings.ToLower(kind), "func") {
			return x.declareFunction(symbol)
		}
	case ".amdgpu_hsa_kernel":
		return x.declareFunction(rest)
	case ".amdgcn_target", ".amd_amdgpu_isa":
		return x.setTarget(unquote(rest), l.number)
	case ".amdhsa_kernel":
		return x.readDescriptor(source, unquote(rest))
	case ".amdgpu_metadata":
		return x.readMetadata(source, l.number)
	case ".amd_kernel_code_t", ".amd_amdgpu_hsa_metadata", ".amdgpu_pal_metadata":
		return x.block(source, name, func(line) error { return nil })
	}
	return nil
}

// cutSymbol is cutName for a name that may be in quotes.
func cutSymbol(text string) (name, rest string) {
	if inner, quoted := strings.CutPrefix(text, `"`); quoted {
		name, rest, _ = strings.Cut(inner, `"`)
		return name, strings.TrimSpace(rest)
	}
	return cutName(text)
}

// block visits the lines between a directive such as .amdhsa_kernel and its end.
func (x *expansion) block(source lines, directive string, visit func(line) error) error {
	end := ".end_" + directive[1:]
	for x.limits.err() == nil {
		l, more := x.next(source)
		if !more {
			return syntaxErrorf("there is no %s for this line", end)
		}
		if strings.EqualFold(l.code, end) {
			break
		}
		if err := visit(l); err != nil {
			return diag.OnLine(err, l.number)
		}
	}
	return x.limits.err()
}

func (x *expansion) declareFunction(name string) error {
	x.functions[name] = true
	if len(x.functions) > MaxSymbols {
		return tooMany("functions")
	}
	return nil
}

func (x *expansion) setTarget(id string, number int) error {
	// The triple's environment varies, and old compilers joined features with "+".
	id = strings.ToLower(id) // which may change its length
	if at := strings.Index(id, "gfx"); at >= 0 {
		id = id[at:]
		if !strings.Contains(id, ":") {
			id, _, _ = strings.Cut(id, "+")
		}
	}
	if x.targetID != "" && !strings.EqualFold(x.targetID, id) {
		return diag.Invalidf("several_targets", "the file has code for %s and for %s; send one target at a time", diag.Quote(x.targetID), diag.Quote(id))
	}
	x.targetID, x.targetLine = id, number
	if gpu, err := target.Parse(id); err == nil && x.options.GPU == nil {
		x.symbols.describe(gpu.ID)
	}
	return nil
}

var executableSection = regexp.MustCompile(`(?i)^"?\.text|,\s*"[a-z]*x[a-z]*"`)

func (x *expansion) switchSection(directive, rest string) {
	switch last := len(x.pushed) - 1; directive {
	case ".previous":
		x.section.enter(x.section.wasCode)
	case ".popsection":
		if last >= 0 {
			x.section, x.pushed = x.pushed[last], x.pushed[:last]
		}
	case ".pushsection":
		x.pushed = append(x.pushed, x.section)
		fallthrough
	default:
		x.section.enter(directive == ".text" || executableSection.MatchString(rest))
	}
}

// paddingWords are s_nop 0 and s_code_end.
var paddingWords = map[int64]bool{0xbf800000: true, 0xbf9f0000: true}

func (x *expansion) data(directive, rest string, l line) error {
	continuesRun := len(x.statements) > 0 && x.statements[len(x.statements)-1].kind == words
	if !x.section.isCode || continuesRun {
		x.keepLayout(l)
		return nil
	}
	if directive == ".fill" {
		if word, err := x.symbols.constant(rest[strings.LastIndexByte(rest, ',')+1:]); err == nil && paddingWords[word] {
			x.keepLayout(l)
			return nil
		}
	}
	return x.emit(words, l.code, l)
}

// keepLayout records a directive that moves the code after it, for the printed kernel.
func (x *expansion) keepLayout(l line) {
	if x.section.isCode {
		x.layout = append(x.layout, l.code)
	}
}

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// nameSourceFile reads `.file 1 "folder" "name"`, in which the folder is optional.
func (x *expansion) nameSourceFile(rest string) error {
	const longestPath = 1024
	number, rest := cutName(rest)
	var file string
	for _, quoted := range quotedText.FindAllString(rest, 2) {
		part, err := strconv.Unquote(quoted)
		if err != nil {
			part = unquote(quoted)
		}
		if file == "" || path.IsAbs(part) {
			file = part
		} else {
			file = path.Join(file, part)
		}
	}
	x.sourceFiles[number] = file[max(len(file)-longestPath, 0):]
	if len(x.sourceFiles) > MaxSymbols {
		return tooMany("source files")
	}
	return nil
}

// locate reads `.loc FILE LINE`. Line 0 marks code that belongs to no line.
func (x *expansion) locate(rest string) error {
	file, rest := cutName(rest)
	digits, _ := cutName(rest)
	number, err := strconv.Atoi(digits)
	if err != nil {
		return syntaxErrorf(".loc takes a file's number and a line's")
	}
	x.source = nil
	if number > 0 {
		x.source = &ir.Source{File: x.sourceFiles[file], Line: number}
	}
	return nil
}
