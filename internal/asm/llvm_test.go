package asm

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/compiled"
)

// llvmMC returns what llvm-mc prints, and its complaints by line.
func llvmMC(t *testing.T, gpu target.Target, lines []string, flags ...string) (printed []string, complaints map[int]string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-mc-22"), append(flags, "-triple=amdgcn-amd-amdhsa", "-mcpu="+gpu.String(), fmt.Sprint("-mattr=+wavefrontsize", gpu.WaveSize))...)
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
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, ".amd") && line != ".text" {
			printed = append(printed, line)
		}
	}
	return printed, complaints
}

// eachTarget runs a test on every GPU, at each of its wave sizes.
func eachTarget(t *testing.T, test func(*testing.T, target.Target)) {
	for _, gpu := range target.All() {
		for _, gpu.WaveSize = range gpu.WaveSizes() {
			gpu := gpu
			t.Run(fmt.Sprint(gpu, "/wave", gpu.WaveSize), func(t *testing.T) {
				t.Parallel()
				test(t, gpu)
			})
		}
	}
}

// eachInstructionSet is eachTarget without the GPUs that have another's instructions.
func eachInstructionSet(t *testing.T, test func(*testing.T, target.Target)) {
	eachTarget(t, func(t *testing.T, gpu target.Target) {
		if gpu.InstructionSet() == gpu.String() {
			test(t, gpu)
		}
	})
}

var samplesByTarget sync.Map

// samples are instructions that llvm-mc both prints and accepts, found by disassembling seeded words.
func samples(t *testing.T, gpu target.Target) []string {
	t.Helper()
	if known, found := samplesByTarget.Load(gpu); found {
		return known.([]string)
	}
	random := rand.New(rand.NewPCG(6, uint64(gpu.ID)))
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

var compiledBySet sync.Map

// compilerOutput is clang's instructions for a GPU that has the same ones as this.
func compilerOutput(t *testing.T, gpu target.Target) []string {
	t.Helper()
	owner, _ := target.Parse(gpu.InstructionSet())
	owner.WaveSize = gpu.WaveSize
	if known, found := compiledBySet.Load(owner); found {
		return known.([]string)
	}
	lines := compiled.Instructions(compiled.Assembly(t, owner))
	compiledBySet.Store(owner, lines)
	return lines
}

func decodeAndVerify(gpu target.Target, line string) (*Instruction, error) {
	in, err := NewDecoder(gpu, nil).Decode(line)
	if err == nil {
		err = verifyAlone(in)
	}
	return in, err
}

// undefinedIn lists the symbols of a line that stands by itself.
func undefinedIn(in *Instruction) []string {
	names, _ := in.CheckNames(func(string) Meaning { return Undefined })
	return names
}

func verifyAlone(in *Instruction) error {
	_, err := in.CheckNames(func(string) Meaning { return Undefined })
	return cmp.Or(in.Verify(), err)
}
