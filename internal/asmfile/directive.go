package asmfile

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
	"ldsperf/internal/target"
)

// declarations are what directives have said so far.
type declarations struct {
	targetID   string
	targetLine int

	functions     map[string]bool
	descriptors   map[string]Descriptor
	metadata      map[string]Metadata
	metadataBytes int

	section     section
	pushed      []section
	sourceFiles map[string]string
	source      *Source

	labels        map[string]bool // of statements[:labelsIndexed], for .ifdef
	labelsIndexed int
}

type section struct{ isCode, wasCode bool }

func (s *section) enter(isCode bool) { *s = section{isCode, s.isCode} }

func newDeclarations() declarations {
	return declarations{
		functions: map[string]bool{}, descriptors: map[string]Descriptor{}, metadata: map[string]Metadata{},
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
	for x.budget.err == nil {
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
	return x.budget.err
}

func (x *expansion) declareFunction(name string) error {
	if x.functions[name] = true; len(x.functions) > MaxSymbols {
		return tooMany("functions")
	}
	return nil
}

func (x *expansion) setTarget(id string, number int) error {
	// The triple's environment varies, and old compilers joined features with "+".
	id = strings.ToLower(id) // which may change its length
	if at := strings.Index(id, "gfx"); at >= 0 {
		if id = id[at:]; !strings.Contains(id, ":") {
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

func (x *expansion) readDescriptor(source lines, kernel string) error {
	if len(x.descriptors) == MaxKernels {
		return errTooManyKernels
	}
	descriptor := Descriptor{}
	x.descriptors[kernel], x.functions[kernel] = descriptor, true
	return x.block(source, ".amdhsa_kernel", func(l line) (err error) {
		name, expression := cutName(l.code)
		name = strings.ToLower(name)
		if isConditional, err := x.conditional(name, expression, l.number); isConditional || x.skipping() {
			return err
		}
		// The others, such as register counts, may rest on symbols that only the assembler has.
		if field := strings.TrimPrefix(name, ".amdhsa_"); descriptorFields[field] {
			descriptor[field], err = x.symbols.constant(expression)
		}
		return err
	})
}

// descriptorFields decide what a wave's registers hold when it starts.
var descriptorFields = map[string]bool{
	"user_sgpr_count": true, "user_sgpr_private_segment_buffer": true, "user_sgpr_dispatch_ptr": true, "user_sgpr_queue_ptr": true,
	"user_sgpr_kernarg_segment_ptr": true, "user_sgpr_dispatch_id": true, "user_sgpr_flat_scratch_init": true,
	"user_sgpr_private_segment_size": true, "user_sgpr_kernarg_preload_length": true, "user_sgpr_kernarg_preload_offset": true,
	"system_sgpr_workgroup_id_x": true, "system_sgpr_workgroup_id_y": true, "system_sgpr_workgroup_id_z": true,
	"system_vgpr_workitem_id": true, "wavefront_size32": true, "float_round_mode_32": true,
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
	if last := len(x.statements) - 1; !x.section.isCode || last >= 0 && x.statements[last].kind == words {
		return nil
	}
	if directive == ".fill" {
		if word, err := x.symbols.constant(rest[strings.LastIndexByte(rest, ',')+1:]); err == nil && paddingWords[word] {
			return nil
		}
	}
	return x.emit(words, l.code, l)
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
	if x.sourceFiles[number] = file[max(len(file)-longestPath, 0):]; len(x.sourceFiles) > MaxSymbols {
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
	if x.source = nil; number > 0 {
		x.source = &Source{x.sourceFiles[file], number}
	}
	return nil
}
