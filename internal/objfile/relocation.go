package objfile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"ldsperf/internal/asmfile"
)

// The kinds of relocation that are not a 32-bit literal of an instruction.
const (
	absolute64  = 3
	relative64  = 5
	absolute32  = 6
	branchWords = 14 // the distance of a branch
)

// relocateData writes the addresses and offsets of a section of DWARF.
func relocateData(content []byte, relocations []relocation) {
	for _, r := range relocations {
		value, room := r.symbol.place+uint64(r.addend), content[min(r.offset, uint64(len(content))):]
		switch {
		case r.kind == absolute64 && len(room) >= 8:
			binary.LittleEndian.PutUint64(room, value)
		case r.kind == absolute32 && len(room) >= 4:
			binary.LittleEndian.PutUint32(room, uint32(value))
		}
	}
}

// A literal that the linker has yet to write is 0 in the file, and must not be taken for a value that is known.
// So it is given a marker before it is disassembled, and the marker is then replaced by a symbol, as assembly has it.
const (
	markerWord = 0x7e57c0de
	markerText = "7e57c0de"
	symbolText = "relocated@abs32@lo"
)

// relocateCode resolves the branches of a section of code, and marks its other relocations.
func relocateCode(code []byte, start place, section int, relocations []relocation) {
	order := binary.LittleEndian
	for _, r := range relocations {
		switch room := code[min(r.offset, uint64(len(code))):]; {
		case len(room) < asmfile.WordBytes:
		case r.kind == branchWords && r.symbol.section == section:
			order.PutUint16(room, uint16((r.symbol.place+uint64(r.addend)-(start+r.offset))/asmfile.WordBytes-1))
		case r.kind == branchWords:
			const farthest = 1<<15 - 1 // so that it is reported as leaving the kernel, and not taken for a loop
			order.PutUint16(room, farthest)
		case (r.kind == absolute64 || r.kind == relative64) && len(room) >= 8:
			order.PutUint64(room, markerWord<<32|markerWord)
		default:
			order.PutUint32(room, markerWord)
		}
	}
}

// restoreSymbols replaces the markers in the listing of some code.
func restoreSymbols(listing asmfile.Listing, code []byte) {
	if !bytes.Contains(code, binary.LittleEndian.AppendUint32(nil, markerWord)) {
		return
	}
	replacer := strings.NewReplacer("0x"+markerText+markerText, symbolText, "0x"+markerText, symbolText)
	for i := range listing {
		listing[i].Text = replacer.Replace(listing[i].Text)
	}
}

// referencedPlaces finds which of some places the code refers to, which tells the functions that may be called.
//
// A call adds a distance to the program counter. The distance is a literal that comes a few words after the place
// that it counts from, so any word of the code that leads to one of the places in that way is taken for a reference.
func (o *codeObject) referencedPlaces(candidates []place) map[place]bool {
	const mostWordsBack = 3
	slices.Sort(candidates)
	referenced := map[place]bool{}
	mark := func(to place) {
		first, _ := slices.BinarySearch(candidates, to-mostWordsBack*asmfile.WordBytes)
		if to < mostWordsBack*asmfile.WordBytes {
			first = 0
		}
		for ; first < len(candidates) && candidates[first] <= to; first++ {
			referenced[candidates[first]] = true
		}
	}
	for section, code := range o.code {
		for offset := 0; offset+asmfile.WordBytes <= len(code); offset += asmfile.WordBytes {
			distance := int32(binary.LittleEndian.Uint32(code[offset:]))
			if distance != 0 && distance%asmfile.WordBytes == 0 {
				mark(o.start(section) + place(offset) + place(distance))
			}
		}
		for _, r := range o.relocations[section] {
			mark(r.symbol.place + place(r.addend))
		}
	}
	return referenced
}
