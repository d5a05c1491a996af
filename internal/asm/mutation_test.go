package asm

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ldsperf/internal/isa"
	"ldsperf/internal/target"
)

var (
	tokens         = regexp.MustCompile(`(?:[^\s,\[(]+|\[[^\]]*\]|\([^)]*\))+`)
	numberedTokens = regexp.MustCompile(`\b([vsa])(?:(\d+)|\[(\d+):(\d+)\])`)
	numbers        = regexp.MustCompile(`\b(0x[\da-f]+|\d+)\b`)

	strayOperands = strings.Fields(`v1 v2 v3 v200 v[2:3] v[5:6] v[8:11] v4.l v5.h s0 s3 s[2:3] s[3:4] s[8:11] a0 a[0:3] ttmp2 vcc vcc_lo vcc_hi exec exec_lo
		m0 null off scc src_shared_base flat_scratch 0 1 -1 64 65 -17 255 0xffff 0x10000 0x12345 0xffffffff 0x123456789 0x3f800000 0x3c00 1.0 -4.0 1.5 1e9
		-v1 |v2| -|s1| sext(v3) neg(2.0) lit(1) table@rel32@lo+4 hwreg(HW_REG_MODE) hwreg(HW_REG_HW_ID,4,2) sendmsg(MSG_INTERRUPT)
		1e-38 0.15915494 0.1592 65519.0 abs(-1) table@rel23@lo tba`)
	strayModifiers = strings.Fields(`glc slc dlc scc sc0 sc1 nt nv noglc lds tfe gds offen idxen clamp mul:2 mul:3 div:2 offset:16 offset:-8 offset:4096 offset:65536
		offset0:1 offset1:256 th:TH_LOAD_NT th:TH_STORE_NT th:TH_LOAD_LU th:TH_ATOMIC_RETURN scope:SCOPE_SYS scope:SCOPE_SE scale_offset op_sel:[1,0] op_sel:[0,0,1]
		op_sel_hi:[0,1] op_sel_hi:[1,0] op_sel_hi:[1,0,1] neg_lo:[1,0,0] row_shr:1 row_bcast:15 row_share:3 quad_perm:[1,0,3,2] dpp8:[1,0,3,2,5,4,7,6] row_mask:0xa bound_ctrl:1 fi:1
		dst_sel:WORD_1 src0_sel:BYTE_0 src1_sel:WORD_2 cbsz:1 blgp:2 byte_sel:1 bitop3:0x80 matrix_a_reuse`)
)

// mutate makes one slip in a line. Others are lines to borrow a mnemonic from.
func mutate(random *rand.Rand, line string, others []string) string {
	spans := tokens.FindAllStringIndex(line, -1)
	span := spans[random.IntN(len(spans))]
	if len(spans) > 1 {
		span = spans[1+random.IntN(len(spans)-1)]
	}
	token := line[span[0]:span[1]]
	replace := func(text string) string { return line[:span[0]] + text + line[span[1]:] }
	pick := func(list []string) string { return list[random.IntN(len(list))] }
	renumber := func(file string, by, wider int) string {
		return replace(numberedTokens.ReplaceAllStringFunc(token, func(register string) string {
			parts := numberedTokens.FindStringSubmatch(register)
			first, _ := strconv.Atoi(parts[2] + parts[3])
			last, _ := strconv.Atoi(parts[2] + parts[4])
			return fmt.Sprintf("%s[%d:%d]", cmp.Or(file, parts[1]), first+by, last+by+wider)
		}))
	}
	switch random.IntN(17) {
	case 0:
		return renumber(pick([]string{"v", "s", "a"}), 0, 0)
	case 1:
		return renumber("", 1+random.IntN(3), 0)
	case 2:
		return renumber("", 0, 2*random.IntN(2)-1)
	case 3, 4, 5:
		return replace(pick(strayOperands))
	case 6:
		return strings.TrimRight(line[:span[0]], ", ") + line[span[1]:]
	case 7:
		return line + ", " + pick(strayOperands)
	case 8, 9:
		return line + " " + pick(strayModifiers)
	case 10:
		return replace(numbers.ReplaceAllString(token, pick([]string{"2", "9", "33", "300", "5000", "70000", "9000000"})))
	case 11:
		other := spans[random.IntN(len(spans))]
		if other[0] <= span[0] {
			return replace(pick(strayModifiers) + " " + token)
		}
		return line[:span[0]] + line[other[0]:other[1]] + line[span[1]:other[0]] + token + line[other[1]:]
	case 13, 14, 15: // a key is added, dropped or mistyped
		at := span[0] + random.IntN(span[1]-span[0])
		return line[:at] + pick(strings.Split(" O l v s x 0 1 _ [ ] : , - . ( )", " ")) + line[at+random.IntN(2):]
	case 12:
		name, _, _ := strings.Cut(pick(others), " ")
		return name + line[spans[0][1]:]
	}
	name := regexp.MustCompile(`_e32|_e64|_dpp|_sdwa`).ReplaceAllString(line[:spans[0][1]], "")
	return name + pick(isa.Suffixes[:]) + line[spans[0][1]:]
}

// Some lines assemble, though not as their author can have meant, and are refused on purpose.
var (
	// A count that is a float, negative or in a register, and a slip that makes a register a symbol.
	unmeant = regexp.MustCompile(`mistyped register|takes null and a count|s_nop takes one count|has no value|not a 64-bit integer|cnt is -|starts with --|lit\(|"off"`)
	// As LLVM prints them: a modifier taken for a symbol, a literal with no room for it, and a pair that LLVM does not check.
	misread = regexp.MustCompile(`(, |^s_\w+ )(no)?(glc|slc|dlc|sc[01]|n[tv]|lds|tfe|gds|offen|idxen|clamp|scale_offset|matrix_a_reuse)\b|lit\(|cnt, |depctr_\w+, |v_dual_dot2acc`)
)

// holdToLLVM checks both directions: what is accepted assembles, and what is refused does not.
func holdToLLVM(t *testing.T, gpu target.Target, lines []string) (valid, invalid int) {
	t.Helper()
	decoder := NewDecoder(gpu, nil)
	code, faults, lines := make([]*Instruction, len(lines)), make([]error, len(lines)), slices.Clone(lines)
	for i, line := range lines {
		if code[i], faults[i] = decoder.Decode(line); faults[i] == nil {
			faults[i] = verifyAlone(code[i])
		}
		if faults[i] == nil {
			lines[i] = code[i].String()
		}
	}
	_, complaints := llvmMC(t, gpu, lines, "-filetype=null")
	isMisread := func(line string) bool {
		printed, _ := llvmMC(t, gpu, []string{line})
		return printed == nil || misread.MatchString(printed[0]) // with nothing printed, it was a label
	}
	for i, line := range lines {
		in, err := code[i], faults[i]
		switch {
		case in != nil && (in.Has(isa.Image) || in.Kind != Operation):
		case err != nil && in != nil && in.Has(isa.VectorMemory|isa.SMEM) && strings.Contains(line, " scc"): // LLVM may take the cache policy for an offset
		case err == nil && (in.Has(isa.NeedsTrue16) || complaints[i] != "" && undefinedIn(in) != nil && !strings.Contains(line, "@")): // it assembles in other surroundings
		case err == nil && complaints[i] != "":
			t.Errorf("accepted %s\n\t%s", line, complaints[i])
		case err != nil && complaints[i] == "" && !unmeant.MatchString(err.Error()) && !isMisread(line):
			t.Errorf("refused %s\n\t%v", line, err)
		case err == nil:
			valid++
		default:
			invalid++
		}
	}
	return valid, invalid
}

var mutants = flag.Int("mutants", 2500, "how many slips to try on each target")

func holdMutantsToLLVM(t *testing.T, gpu target.Target, originals []string) {
	t.Helper()
	random, lines := rand.New(rand.NewPCG(uint64(gpu.WaveSize), uint64(gpu.ID))), slices.Clone(originals)
	for range *mutants {
		lines = append(lines, mutate(random, originals[random.IntN(len(originals))], originals))
	}
	valid, invalid := holdToLLVM(t, gpu, lines)
	if t.Log(valid, "lines assemble and", invalid, "do not"); valid < len(originals)*3/4 || invalid < *mutants/3 {
		t.Error("too few lines were compared")
	}
}

func TestSlipsInCompilerOutput(t *testing.T) {
	eachTarget(t, func(t *testing.T, gpu target.Target) { holdMutantsToLLVM(t, gpu, compilerOutput(t, gpu)) })
}

func TestSlipsInEveryKindOfInstruction(t *testing.T) {
	eachInstructionSet(t, func(t *testing.T, gpu target.Target) { holdMutantsToLLVM(t, gpu, samples(t, gpu)) })
}

// Each GPU is offered the instructions of all the families.
func TestOtherTargetsInstructions(t *testing.T) {
	var lines []string
	for _, id := range []target.ID{target.GFX908, target.GFX950, target.GFX1012, target.GFX1100, target.GFX1201, target.GFX1250} {
		lines = append(lines, samples(t, target.Of(id))...)
	}
	eachTarget(t, func(t *testing.T, gpu target.Target) {
		if gpu.WaveSize == gpu.WaveSizes()[0] {
			holdToLLVM(t, gpu, lines)
		}
	})
}

func TestUpperCaseIsPrintedSoThatItAssembles(t *testing.T) {
	eachInstructionSet(t, func(t *testing.T, gpu target.Target) {
		var originals, printed []string
		for _, line := range slices.Concat(samples(t, gpu), compilerOutput(t, gpu)) {
			if in, _ := decodeAndVerify(gpu, line); undefinedIn(in) != nil || misread.MatchString(line) { // a symbol's case matters
				continue
			}
			for _, changed := range []string{strings.ToUpper(line), strings.ToLower(line)} {
				in, err := decodeAndVerify(gpu, changed)
				if err != nil {
					t.Fatalf("%s: %v", changed, err)
				}
				originals, printed = append(originals, line), append(printed, in.String())
			}
		}
		want, _ := llvmMC(t, gpu, originals)
		got, complaints := llvmMC(t, gpu, printed)
		for i, complaint := range complaints {
			t.Errorf("%s: %s", printed[i], complaint)
		}
		if !slices.Equal(got, want) {
			t.Error("the lines assemble as other instructions")
		}
	})
}
