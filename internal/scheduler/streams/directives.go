package streams

import (
	"regexp"
	"strings"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
)

// harmlessDirectives emit no instruction but padding, and mean the same wherever they stand. Each has the arguments that it takes.
var harmlessDirectives = func() map[string]*regexp.Regexp {
	const name = `([A-Za-z_.$][\w.$]*|"[^"]+")`
	table := map[string]*regexp.Regexp{}
	for directives, arguments := range map[string]string{
		"p2align":                            `([12]?\d|3[01])(\s*,\s*\w*){0,2}`,
		"align balign":                       `(0|1|2|4|8|16|32|64|128|256|512|1024|2048|4096|0x[1248]0*)(\s*,\s*\w*){0,2}`,
		"loc":                                `\d+\s+\d+(\s+\w+)*`,
		"file":                               `(\d+\s+)?".*`,
		"text":                               ``,
		"globl global protected hidden weak": name + `(\s*,\s*` + name + `)*`,
		"type":                               name + `\s*,?\s*([@%](function|object)|STT_(FUNC|OBJECT))`,
		"size":                               name + `\s*,.+`,
		"amdgcn_target":                      `"[^"]+"`,
		"amdhsa_code_object_version":         `\d+`,
		"cfi_startproc cfi_endproc cfi_remember_state cfi_restore_state": `(simple)?`,
		`cfi_sections cfi_escape cfi_undefined cfi_same_value cfi_register cfi_offset cfi_rel_offset cfi_restore cfi_def_cfa cfi_def_cfa_offset
		cfi_def_cfa_register cfi_adjust_cfa_offset cfi_llvm_def_aspace_cfa cfi_llvm_register_pair cfi_llvm_vector_registers
		cfi_llvm_vector_offset cfi_llvm_vector_register_mask`: `.+`,
	} {
		for directive := range strings.FieldsSeq(directives) {
			table["."+directive] = regexp.MustCompile(`^(` + arguments + `)$`)
		}
	}
	return table
}()

// assignment matches ".set name, value" and "name = value".
var assignment = regexp.MustCompile(`(?i)^(?:\.(?:set|equ)\s+([a-z_.$][\w.$]*)\s*,|([a-z_.$][\w.$]*)\s*=)(.*)$`)

// plainAssignment reports whether a line is "name = value", which the decoder would take for an instruction.
func plainAssignment(code string) bool {
	return strings.Contains(code, "=") && assignment.MatchString(code)
}

// symbol is a name that one stream has set. No other stream may use it, since either stream may be printed first.
type symbol struct {
	stream     int
	value      int64
	firstEntry int // the ID of the entry that first set it
}

func (r *Reader) valueOf(name string) (int64, bool) {
	s, found := r.symbols[name]
	return s.value, found && s.stream == r.stream()
}

// takeDirective accepts a harmless directive, records an assignment, and refuses any other.
func (r *Reader) takeDirective(e *entry, code string) error {
	directive := strings.Fields(code)[0]
	if arguments := harmlessDirectives[strings.ToLower(directive)]; arguments != nil {
		if !arguments.MatchString(strings.TrimSpace(code[len(directive):])) {
			return diag.Invalidf("bad_syntax", "%s does not have the arguments that %s takes", diag.Quote(code), strings.ToLower(directive))
		}
		return nil
	}
	parts := assignment.FindStringSubmatch(code)
	if parts == nil {
		return diag.Invalidf("unsupported_directive", "%s cannot be scheduled: expand macros and conditionals first, and keep data and sections out of the streams", diag.Quote(code))
	}
	name, stream := parts[1]+parts[2], r.stream()
	value, unresolved, err := asm.Evaluate(parts[3], r.valueOf)
	if err != nil {
		return err
	}
	if unresolved != "" {
		return diag.Invalidf("bad_syntax", "%s has no value in this stream", diag.Quote(unresolved))
	}
	if r.labels[name] != nil {
		return diag.Invalidf("duplicate_label", "%s is a label, and cannot be set", diag.Quote(name))
	}
	s, found := r.symbols[name]
	if found && s.stream != stream {
		return diag.Invalidf("shared_symbol", "stream %d sets %s too; give each stream its own names", s.stream, diag.Quote(name))
	}
	if !found {
		s = symbol{stream: stream, firstEntry: e.ID}
	}
	s.value = value
	r.symbols[name] = s
	return nil
}
