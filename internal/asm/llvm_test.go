package asm

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
)

// llvmMC returns what llvm-mc prints, and its complaints by line.
func llvmMC(t *testing.T, gpu target.ID, lines []string, flags ...string) (printed []string, complaints map[int]string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-mc-22"), append(flags, "-triple=amdgcn", "-mcpu="+gpu.String())...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(strings.Join(lines, "\n")+"\n"), &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("%v: %s", err, stderr.Bytes()[max(stderr.Len()-1000, 0):])
	}
	complaints = map[int]string{}
	for line := range strings.Lines(stderr.String()) {
		if fields := strings.SplitN(line, ":", 5); len(fields) == 5 && fields[3] == " error" {
			number, _ := strconv.Atoi(fields[1])
			complaints[number-1] = strings.TrimSpace(fields[4])
		}
	}
	for line := range strings.Lines(stdout.String()) {
		if line = strings.TrimSpace(line); line != "" {
			printed = append(printed, line)
		}
	}
	return printed, complaints
}

func eachTarget(t *testing.T, test func(*testing.T, target.Target)) {
	for _, gpu := range target.All()[:target.GFX1250+1] {
		t.Run(gpu.String(), func(t *testing.T) {
			t.Parallel()
			test(t, gpu)
		})
	}
}

// To the assembler, a bare name that it knows lacks only its operands.
func TestTableHasEachSpellingOnItsTargets(t *testing.T) {
	names := slices.Sorted(maps.Keys(spellings()))
	unknownName := regexp.MustCompile(`^invalid instruction|not supported`)
	eachTarget(t, func(t *testing.T, gpu target.Target) {
		_, complaints := llvmMC(t, gpu.ID, names)
		for i, name := range names {
			// Some halves of a dual-issue pair are not known by themselves.
			if _, found := findOpcode(gpu.ID, name); found == unknownName.MatchString(complaints[i]) && (!found || !strings.HasPrefix(name, "v_dual_")) {
				t.Errorf("%s: found is %v, and llvm-mc says %q", name, found, complaints[i])
			}
		}
	})
}

var samplesByTarget sync.Map

// samples are instructions that llvm-mc both prints and accepts, found by disassembling seeded words.
func samples(t *testing.T, gpu target.ID) []string {
	t.Helper()
	if known, found := samplesByTarget.Load(gpu); found {
		return known.([]string)
	}
	random := rand.New(rand.NewPCG(6, uint64(gpu)))
	var words []string
	for i := range 12_000 {
		// Most fields must be near zero for a word to be valid, and the opcode may be anything.
		sparse := func() uint32 { return random.Uint32() & random.Uint32() & random.Uint32() & random.Uint32() }
		first, second := random.Uint32()&0xffffc000|sparse()&0x3fff, sparse()
		switch i % 32 {
		case 0:
			first = 0x7e020100 | uint32(i/32%256)<<9 // VOP1
		case 1:
			first = 0xbe820004 | uint32(i/32%256)<<8 // SOP1
		case 2, 3, 4, 5, 6, 7:
		case 8:
			first, second = 0xd3808000|uint32(i/32%128)<<16, 0x04025120 // the matrix instructions of CDNA
		default:
			first |= 0xc0000000
		}
		var text strings.Builder
		for _, word := range []uint32{first, second, 0} {
			fmt.Fprintf(&text, "%d %d %d %d ", word&0xff, word>>8&0xff, word>>16&0xff, word>>24)
		}
		words = append(words, "["+text.String()+"]")
	}
	printed, _ := llvmMC(t, gpu, words, "-disassemble")
	shapes := map[string]bool{}
	printed = slices.DeleteFunc(printed, func(line string) bool {
		name, _, _ := strings.Cut(line, " ")
		shape := fmt.Sprint(name, strings.Count(line, " "))
		// A count in a register is refused on purpose.
		if shapes[shape] || strings.Contains(line, "/*") || strings.HasPrefix(line, "s_waitcnt_") && !strings.Contains(line, "null") {
			return true
		}
		shapes[shape] = true
		return false
	})
	_, complaints := llvmMC(t, gpu, printed)
	var accepted []string
	for i, line := range printed {
		if complaints[i] == "" {
			accepted = append(accepted, line)
		}
	}
	if len(accepted) < 500 {
		t.Fatalf("only %d samples", len(accepted))
	}
	samplesByTarget.Store(gpu, accepted)
	return accepted
}

func decodeAndCheck(gpu target.Target, line string) (*Instruction, error) {
	in, err := NewDecoder(gpu, nil).Decode(line)
	if err == nil {
		err = in.Check(gpu.ID)
	}
	return in, err
}

func TestWhatLLVMAcceptsPassesCheck(t *testing.T) {
	eachTarget(t, func(t *testing.T, gpu target.Target) {
		for _, line := range samples(t, gpu.ID) {
			if _, err := decodeAndCheck(gpu, line); err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	})
}

var vectorRange = regexp.MustCompile(`v\[(\d+):(\d+)\]`)

// Check may let a spoiled line through, but must not refuse one that still assembles.
func TestCheckRefusesOnlyWhatLLVMDoes(t *testing.T) {
	moved := func(first, last int) func(string) string {
		return func(line string) string {
			at := vectorRange.FindStringSubmatchIndex(line)
			if at == nil {
				return line + ", v0"
			}
			low, _ := strconv.Atoi(line[at[2]:at[3]])
			high, _ := strconv.Atoi(line[at[4]:at[5]])
			return fmt.Sprintf("%sv[%d:%d]%s", line[:at[0]], low+first, high+last, line[at[1]:])
		}
	}
	spoilers := []func(string) string{moved(1, 1), moved(0, 1), func(line string) string {
		return line[:max(strings.LastIndexByte(line, ','), strings.IndexByte(line+" ", ' '))]
	}}
	eachTarget(t, func(t *testing.T, gpu target.Target) {
		var lines []string
		for i, line := range samples(t, gpu.ID) {
			lines = append(lines, spoilers[i%len(spoilers)](line))
		}
		_, complaints := llvmMC(t, gpu.ID, lines)
		caught := 0
		for i, line := range lines {
			if _, err := decodeAndCheck(gpu, line); err != nil && complaints[i] == "" {
				t.Errorf("%s: %v", line, err)
			} else if err != nil {
				caught++
			}
		}
		if t.Logf("caught %d of %d", caught, len(complaints)); caught < len(complaints)*3/5 {
			t.Error("Check catches too few")
		}
	})
}

// An alias, given the operands of what it stands for, must have the same roles and traits.
func TestAliasesActAsWhatTheyStandFor(t *testing.T) {
	eachTarget(t, func(t *testing.T, gpu target.Target) {
		printed, operandLists := map[string]bool{}, map[string][]string{}
		family := regexp.MustCompile(`^(v_(s?mfma|cmp|dot)|[a-z]+)`).FindString
		shapes := map[string]bool{}
		for _, line := range samples(t, gpu.ID) {
			in, _ := decodeAndCheck(gpu, line)
			printed[in.Name] = true
			shape := family(in.Name)
			for _, operand := range in.Operands {
				shape += fmt.Sprint(operand.Registers.IsVector(), operand.Registers.Count)
			}
			if _, operands, _ := strings.Cut(line, " "); !shapes[shape] && in.Second == nil && !in.Has(Image|DPP|SDWA) && len(in.Modifiers) < 2 {
				shapes[shape], operandLists[family(in.Name)] = true, append(operandLists[family(in.Name)], operands)
			}
		}
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(spellings())) {
			if found, ok := findOpcode(gpu.ID, name); ok && found.encoding == AnyEncoding && !printed[name] {
				for _, operands := range operandLists[family(name)][:min(len(operandLists[family(name)]), 16)] {
					lines = append(lines, name+" "+operands, ".byte 0")
				}
			}
		}
		output, complaints := llvmMC(t, gpu.ID, lines)
		canonical := strings.Split(strings.Join(output, ""), ".byte\t0")
		aliases := map[string]bool{}
		for i, line := range lines {
			if i%2 != 0 || complaints[i] != "" {
				continue
			}
			alias, err := decodeAndCheck(gpu, line)
			meant, _ := decodeAndCheck(gpu, canonical[i/2])
			if alias.Name == meant.Name {
				continue
			}
			if aliases[alias.Name] = true; err != nil || alias.Is != meant.Is || !slices.Equal(alias.Writes, meant.Writes) || !slices.Equal(alias.Reads, meant.Reads) {
				t.Errorf("%s differs from %s by traits %#x: %v", line, meant.Text, alias.Is^meant.Is, err)
			}
		}
		if t.Log(len(aliases), "aliases"); len(aliases) == 0 && gpu.Generation() >= target.GFX11 {
			t.Error("no alias was tried")
		}
	})
}

// llvm-mca counts a mapping for each register that LLVM's own tables say is written, implicit ones included.
func TestWritesAgainstLLVMsTables(t *testing.T) {
	mappings := regexp.MustCompile(`Total number of mappings created: +(\d+)`)
	eachTarget(t, func(t *testing.T, gpu target.Target) {
		var (
			input strings.Builder
			code  []*Instruction
		)
		seen := map[string]bool{}
		for _, line := range samples(t, gpu.ID) {
			in, _ := decodeAndCheck(gpu, line)
			hasOddOperand := slices.ContainsFunc(in.Operands, func(o Operand) bool { return o.Kind == Symbol || o.Kind == Off && !in.Has(VectorMemory) })
			crashesMCA := in.Has(Buffer) && in.Has(Merges)
			// LLVM also counts asynccnt, MODE and what any image atomic may return, and not a register that m0 picks.
			differs := in.Has(Async) || in.Has(Image) && in.Has(Atomic) || strings.Contains(in.Name, "_movrel") || strings.Contains(in.Name, "gpr_idx")
			if key := fmt.Sprint(in.Name, in.Is); !seen[key] && !hasOddOperand && !crashesMCA && !differs && !in.Has(Control|Wait) {
				seen[key], code = true, append(code, in)
				fmt.Fprintf(&input, "# LLVM-MCA-BEGIN\n%s\ns_nop 0\n# LLVM-MCA-END\n", line)
			}
		}
		report := testenv.Run(t, input.String(), "llvm-mca-22", "-mtriple=amdgcn", "-mcpu="+gpu.String(), "-iterations=1",
			"-all-views=false", "-disable-cb", "-register-file-stats", "-skip-unsupported-instructions=any")
		counts := mappings.FindAllStringSubmatch(report, -1)
		if len(counts) != len(code) {
			t.Fatalf("%d counts for %d instructions", len(counts), len(code))
		}
		for i, in := range code {
			if counts[i][1] != strconv.Itoa(len(in.Writes)) {
				t.Errorf("%s writes %v, and LLVM counts %s", in.Text, in.Writes, counts[i][1])
			}
		}
	})
}

// llvm-objdump prints, in a comment, each register that s_set_vgpr_msb has moved.
func TestVGPRBanksAgainstLLVM(t *testing.T) {
	gpu, random := target.Of(target.GFX1250), rand.New(rand.NewPCG(1, 2))
	var lines []string
	for _, line := range samples(t, gpu.ID) {
		if in, _ := decodeAndCheck(gpu, line); !in.Has(Control | Image | Tensor | SALU) {
			lines = append(lines, fmt.Sprint("s_set_vgpr_msb ", random.IntN(256)), line)
		}
	}
	object := filepath.Join(t.TempDir(), "banks.o")
	testenv.Run(t, strings.Join(lines, "\n"), "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1250", "-filetype=obj", "-o", object)
	_, listing, _ := strings.Cut(testenv.Run(t, "", "llvm-objdump-22", "-d", object), ">:\n")
	moved := regexp.MustCompile(`v[\d\[\]:]+(?:\.[lh])? /\*(v[^*]+)\*/`)
	d := NewDecoder(gpu, nil)
	d.InOrder = true
	for line := range strings.Lines(listing) {
		code, _ := StripComments(line, false)
		got, _ := d.Decode(code)
		want, _ := NewDecoder(gpu, nil).Decode(strings.TrimSpace(strings.Split(moved.ReplaceAllString(line, "$1"), "//")[0]))
		if !slices.Equal(got.Writes, want.Writes) || !slices.Equal(got.Reads, want.Reads) {
			t.Errorf("%s: got %v and %v", line, got.Writes, got.Reads)
		}
	}
}
