package asmfile

import (
	"regexp"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/target"
)

// declarations are what directives have said so far.
type declarations struct {
	targetID     string
	targetLine   int
	nextTargetID string // of the directive that ended this target's code

	functions        map[string]bool
	descriptors      map[string]*descriptor
	metadata         map[string]ir.Metadata
	metadataLines    map[string]map[string]int // by kernel, and then by key
	metadataBytes    int
	functionWaveSize int // that of the kernels, which is also that of the functions that they call

	section section
	pushed  []section
	sources

	labels        map[string]bool // of statements[:labelsIndexed], for .ifdef
	labelsIndexed int
}

type section struct{ isCode, wasCode bool }

func (s *section) enter(isCode bool) { *s = section{isCode, s.isCode} }

func newDeclarations() declarations {
	return declarations{
		functions: map[string]bool{}, descriptors: map[string]*descriptor{}, metadata: map[string]ir.Metadata{},
		metadataLines: map[string]map[string]int{}, section: section{isCode: true}, sources: newSources(), labels: map[string]bool{},
	}
}

func (x *expansion) directive(source lines, name, rest string, l line) error {
	switch name {
	case ".loc":
		return x.locate(rest, l.position.LineText)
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
	if len(x.functions) > MaxSymbols+x.limits.extraLines {
		return tooMany("functions")
	}
	return nil
}

func (x *expansion) setTarget(text string, number int) error {
	id := TargetID(text)
	if x.targetID != "" && x.targetID != id {
		x.nextTargetID = id
		return errNextTarget
	}
	x.enterTarget(id, number)
	return nil
}

func (x *expansion) enterTarget(id string, number int) {
	x.targetID, x.targetLine = id, number
	if gpu, err := target.Parse(id); err == nil && x.options.GPU == nil {
		x.symbols.describe(gpu.ID)
	}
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

// keepLayout records a directive that moves the code after it, for the printed kernel.
func (x *expansion) keepLayout(l line) {
	if x.section.isCode {
		x.layout = append(x.layout, l.code)
	}
}
