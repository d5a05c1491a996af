package objfile

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"io"
	"strings"

	"ldsperf/internal/diag"
)

// elfFile is a 64-bit, little-endian ELF file.
//
// It uses the structures of debug/elf and not its reader. That one unpacks sections and copies
// names without any bound, so that a small hostile file could take all of the service's memory.
type elfFile struct {
	file      *io.SectionReader
	header    elf.Header64
	sections  []section
	bytesLeft int64 // that may still be read into memory
	mostBytes int64
}

type section struct {
	elf.Section64
	name string
}

func (s *section) is(kind elf.SectionType) bool  { return elf.SectionType(s.Type) == kind }
func (s *section) has(flag elf.SectionFlag) bool { return elf.SectionFlag(s.Flags)&flag != 0 }

var errOtherClass = diag.Malformedf("the ELF file is not 64-bit and little-endian, as code for an AMD GPU is")

func openELF(file *io.SectionReader, mostBytes int64) (*elfFile, error) {
	f := &elfFile{file: file, bytesLeft: mostBytes, mostBytes: mostBytes}
	if err := binary.Read(io.NewSectionReader(file, 0, file.Size()), binary.LittleEndian, &f.header); err != nil {
		return nil, cutOff(err, "the ELF header")
	}
	ident := f.header.Ident
	if !starts(ident[:], elfMagic) {
		return nil, diag.Malformedf("the file is damaged: a code object should start as an ELF file does")
	}
	if elf.Class(ident[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(ident[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, errOtherClass
	}
	return f, f.readSections()
}

func (f *elfFile) machine() elf.Machine { return elf.Machine(f.header.Machine) }
func (f *elfFile) isCodeObject() bool   { return f.machine() == elf.EM_AMDGPU }
func (f *elfFile) isRelocatable() bool  { return elf.Type(f.header.Type) == elf.ET_REL }

func (f *elfFile) readSections() error {
	if f.header.Shoff == 0 {
		return nil
	}
	headers, err := f.readSectionHeaders(max(uint64(f.header.Shnum), 1))
	if err == nil && f.header.Shnum == 0 { // The first section holds the numbers that the header has no room for.
		headers, err = f.readSectionHeaders(min(max(headers[0].Size, 1), 1<<32))
	}
	if err != nil {
		return err
	}
	f.sections = make([]section, len(headers))
	for i, header := range headers {
		f.sections[i].Section64 = header
		if f.sections[i].is(elf.SHT_NOBITS) || f.sections[i].is(elf.SHT_NULL) {
			f.sections[i].Off, f.sections[i].Size = 0, 0
		} else if _, err := slice(f.file, header.Off, header.Size, "an ELF section"); err != nil {
			return err
		}
	}
	namesAt := uint32(f.header.Shstrndx)
	if elf.SectionIndex(namesAt) == elf.SHN_XINDEX {
		namesAt = headers[0].Link
	}
	names, err := f.readStrings(namesAt)
	for i := range f.sections {
		const longestSectionName = 64 // of those that matter here
		f.sections[i].name = names.at(f.sections[i].Name, longestSectionName)
	}
	return err
}

func (f *elfFile) readSectionHeaders(count uint64) ([]elf.Section64, error) {
	table, err := slice(f.file, f.header.Shoff, count*uint64(binary.Size(elf.Section64{})), "the table of ELF sections")
	if err != nil {
		return nil, err
	}
	content, err := f.readAll(table, table.Size())
	return decodeTable[elf.Section64](content), err
}

// decodeTable reads as many whole records as there are.
func decodeTable[T any](content []byte) []T {
	records := make([]T, len(content)/binary.Size(new(T)))
	_, _ = binary.Decode(content, binary.LittleEndian, records) // It cannot run short.
	return records
}

func (f *elfFile) open(s *section) *io.SectionReader {
	return io.NewSectionReader(f.file, int64(s.Off), int64(s.Size))
}

// readAll reads so many bytes, and counts them against the file's limit.
func (f *elfFile) readAll(r io.Reader, size int64) ([]byte, error) {
	if size < 0 || size > f.bytesLeft {
		return nil, objectTooLarge(f.mostBytes)
	}
	f.bytesLeft -= size
	content := make([]byte, size)
	if _, err := io.ReadFull(r, content); err != nil {
		return nil, cutOff(err, "an ELF section")
	}
	return content, nil
}

func (f *elfFile) read(s *section) ([]byte, error) { return f.readAll(f.open(s), int64(s.Size)) }

// readUnpacked is read for a section that may be compressed, as those of DWARF are after -gz.
func (f *elfFile) readUnpacked(ctx context.Context, s *section) ([]byte, error) {
	if !s.has(elf.SHF_COMPRESSED) {
		return f.read(s)
	}
	var header elf.Chdr64
	content, headerBytes := f.open(s), int64(binary.Size(header))
	if err := binary.Read(content, binary.LittleEndian, &header); err != nil {
		return nil, cutOff(err, "a compressed section")
	}
	stream, err := unpack(ctx, io.NewSectionReader(content, headerBytes, content.Size()-headerBytes), header.Size, elf.CompressionType(header.Type) == elf.COMPRESS_ZSTD)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return f.readAll(stream, int64(header.Size))
}

// stringTable is names that each end with a zero byte.
type stringTable string

func (f *elfFile) readStrings(index uint32) (stringTable, error) {
	if int(index) >= len(f.sections) {
		return "", diag.Malformedf("the ELF file is damaged: its names should be in section %d, and it has %d", index, len(f.sections))
	}
	content, err := f.read(&f.sections[index])
	return stringTable(content), err
}

// at returns the name at an offset, cut to the longest length.
func (t stringTable) at(offset uint32, longest int) string {
	start := min(int(offset), len(t))
	name, _, _ := strings.Cut(string(t[start:min(start+longest, len(t))]), "\x00")
	return name
}

// notes visits the notes of one owner and type.
func (f *elfFile) notes(owner string, kind uint32, visit func(content []byte) error) error {
	const headerBytes = 12
	padded := func(size uint64) uint64 { return (size + 3) &^ 3 }
	for i := range f.sections {
		if !f.sections[i].is(elf.SHT_NOTE) {
			continue
		}
		rest, err := f.read(&f.sections[i])
		for err == nil && len(rest) >= headerBytes {
			order := binary.LittleEndian
			nameBytes, size := uint64(order.Uint32(rest)), uint64(order.Uint32(rest[4:]))
			start := headerBytes + padded(nameBytes)
			if start+size > uint64(len(rest)) {
				return diag.Malformedf("the code object is damaged: a note claims %d bytes, and its section has %d left", start+size, len(rest))
			}
			if order.Uint32(rest[8:]) == kind && string(bytes.TrimRight(rest[headerBytes:start], "\x00")) == owner {
				err = visit(rest[start : start+size])
			}
			rest = rest[min(start+padded(size), uint64(len(rest))):]
		}
		if err != nil {
			return err
		}
	}
	return nil
}
