package streams

import (
	"regexp"

	"ldsperf/internal/asm"
	"ldsperf/internal/diag"
)

// harmlessDirective matches the directives that emit no instruction but padding, and mean the same wherever they stand.
var harmlessDirective = regexp.MustCompile(`(?i)^\.(p2align|balign|align|loc|file|text|globl|global|protected|hidden|weak|type|size|amdgcn_target|amdhsa_code_object_version|cfi_\w+)(\s|$)`)

var assignment = regexp.MustCompile(`(?i)^\.(?:set|equ)\s+([\w.$]+)\s*,(.*)$`)

// symbol is a name that one stream has set. No other stream may use it, since either stream may be printed first.
type symbol struct {
	stream int
	value  int64
}

func (r *Reader) valueOf(name string) (int64, bool) {
	s, found := r.symbols[name]
	return s.value, found && s.stream == r.stream()
}

// takeDirective accepts a harmless directive, records an assignment, and refuses any other.
func (r *Reader) takeDirective(code string) error {
	if harmlessDirective.MatchString(code) {
		return nil
	}
	parts := assignment.FindStringSubmatch(code)
	if parts == nil {
		return diag.Invalidf("unsupported_directive", "%s cannot be scheduled: expand macros and conditionals first, and keep data and sections out of the streams", diag.Quote(code))
	}
	name, stream := parts[1], r.stream()
	value, unresolved, err := asm.Evaluate(parts[2], r.valueOf)
	if err != nil {
		return err
	}
	if unresolved != "" {
		return diag.Invalidf("bad_syntax", "%s has no value in this stream", diag.Quote(unresolved))
	}
	if other, found := r.symbols[name]; found && other.stream != stream {
		return diag.Invalidf("shared_symbol", "stream %d sets %s too; give each stream its own names", other.stream, diag.Quote(name))
	}
	r.symbols[name] = symbol{stream: stream, value: value}
	return nil
}
