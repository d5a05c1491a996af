package asmfile

import (
	"regexp"
	"strconv"
	"strings"
)

// printedAddress reads the comment that llvm-objdump puts after an instruction: "// 000000001714: BF82003A".
func printedAddress(text string) int64 {
	const digits = 12
	_, comment, _ := strings.Cut(text, "// ")
	if len(comment) > digits && comment[digits] == ':' {
		if address, err := strconv.ParseUint(comment[:digits], 16, 63); err == nil {
			return int64(address)
		}
	}
	return noAddress
}

var symbolHeading = regexp.MustCompile(`^(?:[0-9a-fA-F]+\s+)?<(.+)>:$`)

// isDisassemblyTitle recognises "kernel.hsaco: file format elf64-amdgpu".
func isDisassemblyTitle(code string) bool {
	const format = "elf64-amdgpu"
	return len(code) > len(format) && strings.EqualFold(code[len(code)-len(format):], format)
}

// disassemblyLine takes the lines of llvm-objdump that are not assembly.
func (x *expansion) disassemblyLine(l line) (taken bool, err error) {
	if isDisassemblyTitle(l.code) {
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
