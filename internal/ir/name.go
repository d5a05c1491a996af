package ir

import (
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A mangled name can refer to its own parts, so a short one can stand for a very long one.
const (
	longestMangled   = 8 << 10
	longestDemangled = 14 // as a power of 2
)

func demangled(name string, options ...demangle.Option) string {
	if !strings.HasPrefix(name, "_Z") || len(name) > longestMangled {
		return name
	}
	return demangle.Filter(name, append(options, demangle.LLVMStyle, demangle.MaxLength(longestDemangled))...)
}

// Demangle returns a symbol as C++ writes it. A symbol that is not C++'s is unchanged.
func Demangle(name string) string { return demangled(name) }

// ShortName is Demangle without the return type, the parameters and the template's arguments.
func ShortName(name string) string {
	return demangled(name, demangle.NoParams, demangle.NoTemplateParams)
}

// InstanceName is Demangle without the return type and the parameters.
func InstanceName(name string) string { return demangled(name, demangle.NoParams) }

// Spellings lists the other ways in which a person may write a symbol, the last being without its namespaces.
func Spellings(name string) []string {
	short := ShortName(name)
	if short == name {
		return nil
	}
	return []string{short, InstanceName(name), Demangle(name), short[strings.LastIndexByte(short, ':')+1:]}
}
