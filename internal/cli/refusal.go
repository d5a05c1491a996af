package cli

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// refusal says why a file is not given to the library, which knows no file names and would take it for assembly.
type refusal struct{ code, message string }

func (r *refusal) Error() string { return r.message }

// skipped is the code of a refusal that is only a warning.
const skipped = "skipped"

const (
	thinArchiveMagic  = "!<thin>\n"
	thinArchiveAdvice = "it is a thin archive, which has only the names of its objects; audit those, which ar t lists"
)

var sourceExtensions = []string{".hip", ".cu", ".cl", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".cuh", ".ll", ".llir", ".mlir", ".ttir", ".ttgir"}

// checkIsAssembly refuses a file that is in none of the binary formats, if its name or its start shows that it is not assembly either.
func checkIsAssembly(path string, head []byte, content *io.SectionReader) error {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	refuse := func(message string) error { return &refusal{code: "malformed", message: message} }
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case starts(thinArchiveMagic):
		return refuse(thinArchiveAdvice)
	case starts("\x1f\x8b"), starts("\x28\xb5\x2f\xfd"), starts("\xfd7zXZ"), extension == ".gz":
		return refuse("the file is compressed; unpack it first")
	case starts("BC\xc0\xde"), extension == ".bc":
		return refuse("the file is LLVM bitcode, which must be compiled first; audit the assembly or the binary that is built from it")
	case extension == ".py":
		return refuse("the file is source code, which must be compiled first; for Triton, run it and audit the cache, such as ~/.triton/cache")
	case slices.Contains(sourceExtensions, extension):
		return refuse("the file is source code, which must be compiled first; audit the assembly or the binary that is built from it")
	case slices.Contains(gpuBinaryExtensions, extension):
		kind, err := classifyAssembly(content)
		if err == nil && kind != textCode {
			return refuse("the file is not a code object or an offload bundle, though it is named as one")
		}
		return err
	}
	return nil
}
