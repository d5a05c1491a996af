package objfile

import (
	"debug/elf"
	"slices"

	"ldsperf/internal/diag"
)

// A place identifies a byte of a code object. In a linked one it is the byte's address. The sections
// of a relocatable one all start at 0, so there it also has the section's index in its upper half.
type place = uint64

func (f *elfFile) start(section int) place {
	if f.isRelocatable() && f.sections[section].has(elf.SHF_ALLOC) {
		return place(section) << 32
	}
	return f.sections[section].Addr
}

type symbol struct {
	name    string
	kind    elf.SymType
	section int // 0 if it is in none of this file's
	place   place
	size    uint64
}

// relocation is a value that the linker or the loader has yet to write.
type relocation struct {
	offset uint64 // in its section
	kind   uint32
	symbol *symbol
	addend int64
}

// readSymbols returns the file's symbols, from the fullest table that it has, and that table's index.
func (f *elfFile) readSymbols() ([]symbol, int, error) {
	const longestName, mostSymbols = 16 << 10, 1 << 20
	index := slices.IndexFunc(f.sections, func(s section) bool { return s.is(elf.SHT_SYMTAB) })
	if index < 0 {
		index = slices.IndexFunc(f.sections, func(s section) bool { return s.is(elf.SHT_DYNSYM) })
	}
	if index < 0 {
		return nil, index, nil
	}
	if f.sections[index].Size > mostSymbols*elf.Sym64Size {
		return nil, index, diag.TooLargef("a code object may have %d symbols", mostSymbols)
	}
	content, err := f.read(&f.sections[index])
	if err != nil {
		return nil, index, err
	}
	names, err := f.readStrings(f.sections[index].Link)
	records := decodeTable[elf.Sym64](content)
	symbols := make([]symbol, len(records))
	for i, record := range records {
		s := &symbols[i]
		s.name, s.place, s.size = names.at(record.Name, longestName), record.Value, record.Size
		s.kind = elf.ST_TYPE(record.Info)
		if int(record.Shndx) < len(f.sections) && elf.SectionIndex(record.Shndx) < elf.SHN_LORESERVE {
			s.section = int(record.Shndx)
		}
		if f.isRelocatable() {
			s.place += f.start(s.section)
		}
	}
	return symbols, index, err
}

// readRelocations returns the relocations of a relocatable file, by the section that they are in.
func (f *elfFile) readRelocations(symbols []symbol, symbolTable int) (map[int][]relocation, error) {
	all := map[int][]relocation{}
	for i := range f.sections {
		table := &f.sections[i]
		if !f.isRelocatable() || !table.is(elf.SHT_RELA) || int(table.Link) != symbolTable { //nolint:misspell // RELA is the name in ELF.
			continue
		}
		content, err := f.read(table)
		if err != nil {
			return nil, err
		}
		for _, record := range decodeTable[elf.Rela64](content) {
			index := int(elf.R_SYM64(record.Info))
			if index >= len(symbols) {
				return nil, diag.Malformedf("the code object is damaged: a relocation names symbol %d, and there are %d", index, len(symbols))
			}
			r := relocation{offset: record.Off, kind: elf.R_TYPE64(record.Info), symbol: &symbols[index], addend: record.Addend}
			all[int(table.Info)] = append(all[int(table.Info)], r)
		}
	}
	return all, nil
}
