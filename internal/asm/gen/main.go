// Command gen prints the opcode table of package asm, by asking llvm-mc-22.
//
// It disassembles every opcode number of every target to learn names and operands,
// adds the words in LLVM's library that look like mnemonics and respellings that might
// be aliases, and then offers each name to each target's assembler.
package main

import (
	"bytes"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/target"
)

var suffixes = []string{"", "_e32", "_e64", "_dpp", "_e64_dpp", "_sdwa"}

// operands are what the disassembler printed after a name.
type operands struct {
	fewest, most int
	widths       []int // of each operand that was a vector register; -1 where they varied
}

func main() {
	found := map[string]*operands{}
	probes := probeWords()
	for id := range target.Count {
		listing, _ := assembler(id, probes, "-disassemble")
		for line := range strings.Lines(listing) {
			for half := range strings.SplitSeq(line, "::") {
				record(found, half)
			}
		}
	}
	names := withRespellings(slices.AppendSeq(libraryWords(), maps.Keys(found)))
	accepted := make([][6]uint16, len(names))
	for id := range target.Count {
		markAccepted(id, names, accepted)
	}

	fmt.Println("# Generated from llvm-mc-22 by `go generate ./internal/asm`. DO NOT EDIT.")
	fmt.Println("# name; its targets, as bits, with each of", suffixes[1:], "after those with none; fewest and most operands; their widths")
	for i, name := range names {
		if accepted[i] == [6]uint16{} {
			continue
		}
		fmt.Print(name, " ", strings.Trim(fmt.Sprintf("%x", accepted[i]), "[]"))
		if o := found[name]; o != nil {
			fmt.Print(" ", o.fewest, " ", o.most)
			for _, width := range o.widths {
				fmt.Print(" ", max(width, 0))
			}
		}
		fmt.Println()
	}
}

func assembler(id target.ID, input string, flags ...string) (output, complaints string) {
	cmd := exec.Command("llvm-mc-22", append(flags, "-triple=amdgcn", "-mcpu="+id.String())...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	// Status 1 is for the many lines that it refuses.
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		log.Fatalf("%s: %v\n%s", id, err, stderr.Bytes()[max(stderr.Len()-2000, 0):])
	}
	return stdout.String(), stderr.String()
}

// probeWords runs through every bit that holds an opcode in some encoding, with a few fillings of the rest.
func probeWords() string {
	var text strings.Builder
	add := func(first uint32) {
		for _, rest := range [][2]uint32{{0, 0}, {0x7c, 0}, {0x7c, 0x007f0000}, {0x100, 0x1c020100}} {
			text.WriteByte('[')
			for _, word := range []uint32{first | rest[0], rest[1], 0} {
				fmt.Fprintf(&text, "%d %d %d %d ", word&0xff, word>>8&0xff, word>>16&0xff, word>>24)
			}
			text.WriteString("]\n")
		}
	}
	for top := range uint32(0xc000) {
		add(top << 16)
	}
	for top := range uint32(1 << 17) {
		add(0xc0000000 | top<<13)
	}
	for opcode := range uint32(256) {
		add(0xbe800000 | opcode<<8)  // SOP1
		add(0x7e000000 | opcode<<9)  // VOP1
		add(0xf0000f01 | opcode<<18) // MIMG's upper half
	}
	return text.String()
}

var (
	instruction = regexp.MustCompile(`^\s*([a-z][a-z0-9_]*?)(?:_e64_dpp|_e32|_e64|_dpp|_sdwa)?(?:\s+(.*?))?\s*$`)
	bracketed   = regexp.MustCompile(`/\*.*?\*/|\([^()]*\)|:\[.*?\]`)
	vectorRange = regexp.MustCompile(`^[-|]*[va](?:\d|\[(\d+):(\d+)\])`)
)

func record(found map[string]*operands, line string) {
	parts := instruction.FindStringSubmatch(line)
	if parts == nil {
		return
	}
	var fields []string
	if parts[2] != "" {
		fields = strings.Split(bracketed.ReplaceAllString(parts[2], ""), ",")
	}
	o := found[parts[1]]
	if o == nil {
		o = &operands{fewest: len(fields)}
		found[parts[1]] = o
	}
	o.fewest, o.most = min(o.fewest, len(fields)), max(o.most, len(fields))
	for i, field := range fields {
		if i == len(o.widths) {
			o.widths = append(o.widths, 0)
		}
		if bounds := vectorRange.FindStringSubmatch(strings.TrimSpace(field)); bounds != nil {
			first, _ := strconv.Atoi(bounds[1])
			last, _ := strconv.Atoi(bounds[2])
			if width := last - first + 1; o.widths[i] == 0 {
				o.widths[i] = width
			} else if o.widths[i] != width {
				o.widths[i] = -1
			}
		}
	}
}

var (
	mnemonicLike = regexp.MustCompile(`^(s|v|ds|lds|t?buffer|global|flat|scratch|image|tensor|cluster)_`)
	internalName = regexp.MustCompile(`_(e32|e64|dpp|sdwa|t16|fake16|op_sel|gfx\d+)$`)
)

// libraryWords finds the names whose encodings the probes miss.
func libraryWords() (words []string) {
	path, err := exec.Command("llvm-config-22", "--libfiles").Output()
	if err != nil {
		log.Fatal(err)
	}
	library, err := os.ReadFile(strings.TrimSpace(string(path)))
	if err != nil {
		log.Fatal(err)
	}
	for word := range bytes.FieldsFuncSeq(library, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' }) {
		if len(word) > 4 && mnemonicLike.Match(word) && !internalName.Match(word) {
			words = append(words, string(word))
		}
	}
	return words
}

// respellings guess at aliases. A wrong guess is refused later.
var respellings = [][2]string{
	{`_[bui](16|32|64)$`, ""}, {`^exp$`, "export"},
	{`(x\d+)_(\d+b_)?`, "$1"}, {`(x\d+)_(\d+b_)?bf16`, "${1}bf16_1k"}, {`_(bf8|fp8)_(bf8|fp8)$`, "$1$2"},
	{`_nc_`, "_"}, {`_co_`, "_"}, {`_num_`, "_"}, {`_load_`, "_read_"}, {`_store_`, "_write_"}, {`_tr(\d+)_`, "_tr_"},
	{`_b32$`, "_dword"}, {`_b64$`, "_dwordx2"}, {`_b96$`, "_dwordx3"}, {`_b128$`, "_dwordx4"},
	{`_dx9_zero_`, "_legacy_"}, {`_sub_clamp_`, "_csub_"}, {`_sub_clamp_`, "_subrev_"}, {`_cond_sub_`, "_subrev_"}, {`_tru_`, "_t_"}, {`_lg_`, "_ne_"}, {`_ne_`, "_lg_"},
}

func withRespellings(names []string) []string {
	for _, rule := range respellings {
		pattern := regexp.MustCompile(rule[0])
		for _, name := range names {
			if pattern.MatchString(name) {
				names = append(names, pattern.ReplaceAllString(name, rule[1]))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var unknownName = regexp.MustCompile(`(?m)^<stdin>:(\d+):1: error: (invalid instruction|instruction not supported|.* variant of this instruction is not supported)`)

// markAccepted offers bare names. The assembler's complaint about one that it knows is about the operands.
func markAccepted(id target.ID, names []string, accepted [][6]uint16) {
	var (
		input strings.Builder
		marks []*uint16
	)
	for i, name := range names {
		for j, suffix := range suffixes {
			if j == 0 || strings.HasPrefix(name, "v_") {
				fmt.Fprintln(&input, name+suffix)
				accepted[i][j] |= 1 << id
				marks = append(marks, &accepted[i][j])
			}
		}
	}
	_, complaints := assembler(id, input.String())
	for _, refusal := range unknownName.FindAllStringSubmatch(complaints, -1) {
		line, _ := strconv.Atoi(refusal[1])
		*marks[line-1] &^= 1 << id
	}
	// Some halves of a dual-issue pair can only come second.
	for i, name := range names {
		if strings.HasPrefix(name, "v_dual_") && accepted[i][0]&(1<<id) == 0 {
			if _, complaints := assembler(id, "v_dual_mov_b32 v0, v1 :: "+name+" v1, 2, v2"); complaints == "" {
				accepted[i][0] |= 1 << id
			}
		}
	}
}
