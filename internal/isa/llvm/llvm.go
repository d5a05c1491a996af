// Package llvm asks LLVM 22 about instructions, through a small C++ program that it builds on first use.
// Only the generator of the opcode table and the tests import it; the product needs no LLVM.
package llvm

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the helper's source
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"ldsperf/internal/target"
)

//go:embed helper/main.cpp
var helperSource string

// helper builds the program, unless an earlier run has left it in the user's cache, and returns its path.
var helper = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	program := filepath.Join(cache, "ldsperf", fmt.Sprintf("llvm-helper-%.8x", sha256.Sum256([]byte(helperSource))))
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	flags, err := run("", "llvm-config-22", "--link-static", "--cxxflags", "--ldflags", "--libs", "amdgpuasmparser", "amdgpudesc", "amdgpuinfo")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return "", err
	}
	// Several test processes may be building it at once.
	unfinished := fmt.Sprint(program, ".", os.Getpid())
	arguments := append([]string{"-O1", "-o", unfinished, "-xc++", "-"}, strings.Fields(flags+" -lz -lzstd")...)
	if _, err := run(helperSource, "g++", arguments...); err != nil {
		return "", err
	}
	return program, os.Rename(unfinished, program)
})

// Available reports why the helper cannot be built, or nil if it can.
func Available() error {
	_, err := helper()
	return err
}

func run(input, program string, arguments ...string) (string, error) {
	var complaints bytes.Buffer
	command := exec.Command(program, arguments...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %v: %w: %.2000s", program, arguments, err, complaints.Bytes())
	}
	return string(output), nil
}

// Assembler is LLVM's assembler for one GPU.
type Assembler struct {
	GPU target.Target
	// True16 turns on the syntax for halves of registers, as -mattr=+real-true16 does. gfx11 has it anyway.
	True16 bool
}

// Answer is what LLVM says of one line.
type Answer struct {
	Complaint string // why the line does not assemble; if it is set, nothing else is
	Opcode    string // LLVM's name for the encoding, such as S_ADD_U32_gfx12
	Text      string // as LLVM prints it

	// The rest is left out by Assemble.
	Pseudo string // the compiler's name for the operation, such as S_ADD_U32
	// Registers are named as in VGPR4_VGPR5, with "+" before those that no operand names.
	Writes, Reads []string
	Properties    []string // of load, store, branch, call, conditional, compare, dgemm and xdl
	Flags         Flags
	Latency       int // 0 if it depends on the operands
	FirstConstant int64
}

// Assemble says only whether each line assembles, and as what.
func (a Assembler) Assemble(lines []string) ([]Answer, error) { return a.ask("opcodes", lines) }

// Describe gives all that LLVM's tables say of each line.
func (a Assembler) Describe(lines []string) ([]Answer, error) { return a.ask("facts", lines) }

// Samples has an instruction for each opcode of every GPU, with distinct registers and all constants 0. Not all assemble.
func (a Assembler) Samples() ([]Answer, error) { return a.ask("samples", nil) }

func (a Assembler) ask(command string, lines []string) ([]Answer, error) {
	program, err := helper()
	if err != nil {
		return nil, err
	}
	features := fmt.Sprint("+wavefrontsize", a.GPU.WaveSize)
	if a.True16 {
		features += ",+real-true16"
	}
	output, err := run(strings.Join(append(lines[:len(lines):len(lines)], ""), "\n"), program, a.GPU.String(), features, command)
	answers := make([]Answer, 0, len(lines))
	for line := range strings.Lines(output) {
		answers = append(answers, parseAnswer(strings.TrimSuffix(line, "\n")))
	}
	return answers, err
}

func parseAnswer(line string) Answer {
	if complaint, refused := strings.CutPrefix(line, "!"); refused {
		return Answer{Complaint: complaint}
	}
	fields := strings.Split(line, "\t")
	answer := Answer{Opcode: fields[0], Text: fields[1]}
	if len(fields) > 2 {
		answer.Pseudo = fields[2]
		answer.Writes, answer.Reads, answer.Properties = strings.Fields(fields[3]), strings.Fields(fields[4]), strings.Fields(fields[5])
		// The helper printed these numbers.
		flags, _ := strconv.ParseUint(fields[6], 16, 64)
		answer.Flags = Flags(flags)
		answer.Latency, _ = strconv.Atoi(fields[7])
		answer.FirstConstant, _ = strconv.ParseInt(fields[8], 10, 64)
	}
	return answer
}
