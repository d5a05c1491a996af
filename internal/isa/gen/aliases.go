package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"ldsperf/internal/isa"
	"ldsperf/internal/isa/llvm"
)

// alias is a name that the assembler takes for another.
type alias struct {
	name, mnemonic string
	suffixes       []string
}

// respellings guess at the aliases that are no opcode's name on any GPU. The assembler weeds out wrong guesses.
var respellings = [][2]string{
	{`_[bui](16|32|64)$`, ""}, {`^exp$`, "export"},
	{`(x\d+)_(\d+b_)?`, "$1"}, {`(x\d+)_(\d+b_)?bf16`, "${1}bf16_1k"}, {`_(bf8|fp8)_(bf8|fp8)$`, "$1$2"},
	{`_nc_`, "_"}, {`_co_`, "_"}, {`_num_`, "_"}, {`_load_`, "_read_"}, {`_store_`, "_write_"}, {`_tr(\d+)_`, "_tr_"},
	{`_b32$`, "_dword"}, {`_b64$`, "_dwordx2"}, {`_b96$`, "_dwordx3"}, {`_b128$`, "_dwordx4"},
	{`_dx9_zero_`, "_legacy_"}, {`_sub_clamp_`, "_csub_"}, {`_sub_clamp_`, "_subrev_"}, {`_cond_sub_`, "_subrev_"},
	{`_tru_`, "_t_"}, {`_lg_`, "_ne_"}, {`_ne_`, "_lg_"},
}

// possibleNames has every mnemonic and operation of every GPU, and respellings of them.
func possibleNames(samples []llvm.Answer) []string {
	names := map[string]bool{}
	for _, sample := range samples {
		for half := range strings.SplitSeq(sample.Text, " :: ") {
			name, _, _ := strings.Cut(half, " ")
			name, _ = splitSuffix(name)
			names[name] = true
		}
		if !strings.Contains(sample.Text, "::") && !sample.Flags.Has(llvm.Image) {
			names[operationOf(&form{facts: sample})] = true
		}
	}
	for _, rule := range respellings {
		pattern := regexp.MustCompile(rule[0])
		for _, name := range slices.Collect(maps.Keys(names)) {
			names[pattern.ReplaceAllString(name, rule[1])] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// findAliases offers each name that the assembler knows, and that no form has, the operands of every seed of its kind.
func findAliases(assembler llvm.Assembler, samples []llvm.Answer, forms []*form) (aliases []alias) {
	kindOf := regexp.MustCompile(`^(v_dual|v_cmp|v_s?mfma|v_|s_|t?buffer|global|flat|scratch|)`).FindString
	byMnemonic, byOpcode, shapes := map[string][]*form{}, map[string]*form{}, map[string]map[string]line{}
	for _, f := range forms {
		byMnemonic[f.seed.mnemonic], byOpcode[f.facts.Opcode+f.dualRole()] = append(byMnemonic[f.seed.mnemonic], f), f
		shape, kind := f.seed, kindOf(f.seed.mnemonic)
		if shape.mnemonic, shape.suffix = "", ""; !f.facts.Flags.Has(llvm.DPP | llvm.Image) {
			if shapes[kind] == nil {
				shapes[kind] = map[string]line{}
			}
			shapes[kind][shape.String()] = shape
		}
	}

	var names, tries, suffixes questions
	meanings := map[string]string{}
	for _, name := range possibleNames(samples) {
		if byMnemonic[name] != nil {
			continue
		}
		names.ask(name, func(answer llvm.Answer) {
			// Some halves of a dual-issue pair are not known by themselves.
			if unknownName.MatchString(answer.Complaint) && kindOf(name) != "v_dual" {
				return
			}
			for _, key := range slices.Sorted(maps.Keys(shapes[kindOf(name)])) {
				l := shapes[kindOf(name)][key]
				l.mnemonic = name
				tries.ask(l.String(), func(answer llvm.Answer) {
					if meant := byOpcode[answer.Opcode+(&form{seed: l}).dualRole()]; meant != nil {
						meanings[name] = meant.seed.mnemonic
					}
				})
			}
		})
	}
	names.settle(assembler)
	tries.settle(assembler)

	aliases = make([]alias, len(meanings))
	for i, name := range slices.Sorted(maps.Keys(meanings)) {
		a := &aliases[i]
		a.name, a.mnemonic = name, meanings[name]
		for _, suffix := range isa.Suffixes {
			for _, f := range byMnemonic[a.mnemonic] {
				l := f.seed
				l.mnemonic, l.suffix = name, suffix
				suffixes.ask(l.String(), func(answer llvm.Answer) {
					if answer.Complaint == "" && !slices.Contains(a.suffixes, suffix) {
						a.suffixes = append(a.suffixes, suffix)
					}
				})
			}
		}
	}
	suffixes.settle(assembler)
	return aliases
}
