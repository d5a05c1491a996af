package asmfile

import (
	"regexp"
	"strconv"
	"strings"
)

// encoding is the comment that llvm-objdump puts after an instruction: "// 000000001714: BF82003A".
type encoding struct {
	address int64 // or noAddress
	word    uint32
}

const noAddress = -1

func printedEncoding(text string) encoding {
	const addressDigits, wordDigits = 12, 8
	_, comment, _ := strings.Cut(text, "// ")
	if end := addressDigits + len(": ") + wordDigits; len(comment) >= end && comment[addressDigits] == ':' {
		address, badAddress := strconv.ParseUint(comment[:addressDigits], 16, 63)
		if word, badWord := strconv.ParseUint(comment[end-wordDigits:end], 16, 32); badAddress == nil && badWord == nil {
			return encoding{int64(address), uint32(word)}
		}
	}
	return encoding{address: noAddress}
}

var symbolHeading = regexp.MustCompile(`^(?:[0-9a-fA-F]+\s+)?<(.+)>:$`)

// isDisassemblyTitle recognises "kernel.hsaco: file format elf64-amdgpu".
func isDisassemblyTitle(code string) bool {
	const format = "elf64-amdgpu"
	return len(code) > len(format) && strings.EqualFold(code[len(code)-len(format):], format)
}

// disassembly follows the parts of llvm-objdump's output that must be known before comments are
// stripped: its tables and dumps, which may hold any characters, and the comments that name source lines.
type disassembly struct {
	begun   bool   // a title or a section's heading has been seen
	inTable bool   // the lines are those of -t, -h, -x or -s
	source  string // the last "FILE:LINE", until a line takes it
}

var (
	tableHeading = regexp.MustCompile(`(?i)^(architecture: |start address: |contents of section |relocation records for |` +
		`(program header|dynamic section|sections|(dynamic )?symbol table):$|dynamic relocation records$)`)
	relocationLine = regexp.MustCompile(`(?i)^[0-9a-f]+:\s+R_AMDGPU_`)
	sourceLine     = regexp.MustCompile(`^; (\S[^;(){}]*\.\w+:\d+)( \(discriminator \d+\))?$`)
)

const sectionHeading = "disassembly of section "

// skips reports whether a line of the file is neither code nor a heading of code.
func (d *disassembly) skips(text string) bool {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
	case isDisassemblyTitle(text): // whose path may start with a dot, or hold what looks like a comment
		d.begun, d.inTable = true, false
		return true
	case len(text) > len(sectionHeading) && strings.EqualFold(text[:len(sectionHeading)], sectionHeading):
		d.begun, d.inTable = true, false
	case !d.begun || d.inTable:
	case text[0] == ';':
		if parts := sourceLine.FindStringSubmatch(text); parts != nil {
			d.source = parts[1]
		}
	case strings.Contains(text, "// "): // an instruction, with its encoding
	case relocationLine.MatchString(text):
		return true
	default:
		d.inTable = tableHeading.MatchString(text)
	}
	return d.inTable
}

// disassemblyLine takes the lines of llvm-objdump that are not assembly.
func (x *expansion) disassemblyLine(l line) (taken bool, err error) {
	if isData := !x.section.isCode && l.address != noAddress; isData || isDisassemblyTitle(l.code) { // -D decodes data too
		return true, nil
	}
	if !strings.HasSuffix(l.code, ":") {
		return false, nil
	}
	if name, found := strings.CutPrefix(strings.ToLower(l.code), sectionHeading); found {
		x.section.enter(strings.HasPrefix(name, ".text"))
		return true, nil
	}
	parts := symbolHeading.FindStringSubmatch(l.code)
	if parts != nil && x.section.isCode {
		x.source = nil
		err = x.emit(heading, parts[1], l)
	}
	return parts != nil, err
}
