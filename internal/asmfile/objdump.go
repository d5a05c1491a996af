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

// disassemblyLine takes the lines of llvm-objdump that are not assembly.
func (x *expansion) disassemblyLine(l line) (taken bool, err error) {
	if isData := !x.section.isCode && l.address != noAddress; isData || isDisassemblyTitle(l.code) { // -D decodes data too
		return true, nil
	}
	if !strings.HasSuffix(l.code, ":") {
		return false, nil
	}
	if name, found := strings.CutPrefix(strings.ToLower(l.code), "disassembly of section "); found {
		x.section.enter(strings.HasPrefix(name, ".text"))
		return true, nil
	}
	parts := symbolHeading.FindStringSubmatch(l.code)
	if parts != nil && x.section.isCode {
		err = x.emit(heading, parts[1], l)
	}
	return parts != nil, err
}
