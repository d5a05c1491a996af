package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ldsperf/internal/isa/llvm"
	"ldsperf/internal/target"
)

// keyword is a name that an operand with a syntax of its own may use, such as HW_REG_MODE in hwreg(…).
type keyword struct {
	syntax, name string
	value        int64
}

// vocabulary says how to learn one syntax's names: print every value of a field, and pick the names out of the text.
type vocabulary struct {
	syntax  string
	printer string // takes a number
	values  int
	name    *regexp.Regexp
	user    string // takes a name; its first constant is the name's value
}

var vocabularies = []vocabulary{
	{"hwreg", "s_getreg_b32 s0, %d", 64, regexp.MustCompile(`HW_REG_\w+`), "s_getreg_b32 s0, hwreg(%s, 0, 1)"},
	{"sendmsg", "s_sendmsg %d", 256, regexp.MustCompile(`\bMSG_\w+(, [A-Z]\w+)?`), "s_sendmsg sendmsg(%s)"},
	{"delay", "s_delay_alu %d", 2048, regexp.MustCompile(`inst\w+\(\w+\)`), "s_delay_alu %s"},
	{"depctr", "s_waitcnt_depctr %d", 1, regexp.MustCompile(`depctr_\w+`), "s_waitcnt_depctr %s(0)"},
	{"format", "tbuffer_load_format_x v0, off, s[0:3], s4 format:%d", 128, regexp.MustCompile(`BUF_[\w,]+`), "tbuffer_load_format_x v0, off, s[0:3], s4 format:[%s]"},
	{"target", "", 0, nil, "exp %s v0, v0, v0, v0"},
}

// unprinted are the names that LLVM never prints, because they are defaults, or that no number selects.
func unprinted(syntax string) (names []string) {
	switch syntax {
	case "delay":
		return []string{"instid0(NO_DEP)", "instskip(SAME)", "instid1(NO_DEP)"}
	case "format":
		return []string{"BUF_DATA_FORMAT_8", "BUF_NUM_FORMAT_UNORM", "BUF_FMT_8_UNORM"}
	case "target":
		names = []string{"mrtz", "null", "prim", "dual_src_blend0", "dual_src_blend1"}
		for n := range 32 {
			names = append(names, fmt.Sprint("mrt", n), fmt.Sprint("pos", n), fmt.Sprint("param", n))
		}
	}
	return names
}

// possibleKeywords has, by syntax, the names of every GPU. Later GPUs keep some old ones as aliases.
var possibleKeywords = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for _, v := range vocabularies {
		names := map[string]bool{}
		var lines []string
		for value := range v.values {
			lines = append(lines, fmt.Sprintf(v.printer, value))
		}
		for _, gpu := range target.All() {
			for _, answer := range must(llvm.Assembler{GPU: gpu}.Assemble(lines)) {
				for _, name := range v.name.FindAllString(answer.Text, -1) {
					names[strings.ReplaceAll(name, " ", "")] = true
					if older, isNew := strings.CutPrefix(name, "HW_REG_WAVE_"); isNew {
						names["HW_REG_"+older] = true
					}
				}
			}
		}
		all[v.syntax] = append(slices.Sorted(maps.Keys(names)), unprinted(v.syntax)...)
	}
	return all
})

func findKeywords(assembler llvm.Assembler) (keywords []keyword) {
	for _, v := range vocabularies {
		names := possibleKeywords()[v.syntax]
		lines := make([]string, len(names))
		for i, name := range names {
			lines[i] = fmt.Sprintf(v.user, name)
		}
		for i, answer := range must(assembler.Describe(lines)) {
			if answer.Complaint == "" {
				keywords = append(keywords, keyword{v.syntax, names[i], answer.FirstConstant})
			}
		}
	}
	return keywords
}
