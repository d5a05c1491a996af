package objfile

import (
	"bufio"
	"encoding/binary"
	"io"
	"strings"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
)

// bundleEntry is one target's part of an offload bundle.
type bundleEntry struct {
	offset, size uint64 // from the start of the bundle
	id           string // such as hipv4-amdgcn-amd-amdhsa--gfx942:xnack-
}

// bundles reads a file or a .hip_fatbin section: bundles one after another, with zeros between them.
func (s *splitter) bundles(file *io.SectionReader) error {
	for offset := int64(0); ; {
		zeros, err := countZeros(io.NewSectionReader(file, offset, file.Size()-offset))
		offset += zeros
		if err != nil || offset == file.Size() {
			return err
		}
		rest := io.NewSectionReader(file, offset, file.Size()-offset)
		var length int64
		switch head := readHead(rest); {
		case starts(head, bundleMagic):
			length, err = s.plainBundle(rest)
		case starts(head, compressedMagic):
			length, err = s.compressedBundle(rest)
		default:
			err = diag.Malformedf("the file is damaged: there should be an offload bundle at offset %d of its GPU code", offset)
		}
		if err != nil {
			return err
		}
		offset += length
	}
}

// countZeros counts the zero bytes that a file starts with.
func countZeros(file io.Reader) (int64, error) {
	buffered := bufio.NewReader(file)
	for zeros := int64(0); ; zeros++ {
		b, err := buffered.ReadByte()
		if err == io.EOF {
			return zeros, nil
		}
		if err != nil || b != 0 {
			return zeros, err
		}
	}
}

// plainBundle reads the bundle that a file starts with, and returns its length.
func (s *splitter) plainBundle(file *io.SectionReader) (int64, error) {
	entries, length, err := readBundleTable(bufio.NewReader(io.NewSectionReader(file, 0, file.Size())))
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		content, err := slice(file, entry.offset, entry.size, "the bundle's entry "+diag.Quote(entry.id))
		if err == nil && s.takesEntry(entry) {
			err = s.entry(entry, content)
		}
		if err != nil {
			return 0, err
		}
		length = max(length, int64(entry.offset+entry.size))
	}
	return length, s.ctx.Err()
}

// readBundleTable reads a plain bundle's header, and says how long that was.
func readBundleTable(r io.Reader) (entries []bundleEntry, length int64, err error) {
	const mostEntries, longestID = 4096, 1024
	const what = "a bundle's table of entries"
	var header struct {
		Magic [len(bundleMagic)]byte
		Count uint64
	}
	if err := binary.Read(r, binary.LittleEndian, &header); err != nil {
		return nil, 0, cutOff(err, what)
	}
	if string(header.Magic[:]) != bundleMagic {
		return nil, 0, diag.Malformedf("the compressed data is not an offload bundle")
	}
	if header.Count > mostEntries {
		return nil, 0, diag.Malformedf("the bundle is damaged: it claims %d entries", header.Count)
	}
	length = int64(binary.Size(header))
	for range header.Count {
		var fields struct{ Offset, Size, IDBytes uint64 }
		if err := binary.Read(r, binary.LittleEndian, &fields); err != nil {
			return nil, 0, cutOff(err, what)
		}
		if fields.IDBytes > longestID {
			return nil, 0, diag.Malformedf("the bundle is damaged: it claims an id of %d bytes", fields.IDBytes)
		}
		id := make([]byte, fields.IDBytes)
		if _, err := io.ReadFull(r, id); err != nil {
			return nil, 0, cutOff(err, what)
		}
		entries = append(entries, bundleEntry{offset: fields.Offset, size: fields.Size, id: string(id)})
		length += int64(binary.Size(fields) + len(id))
	}
	return entries, length, nil
}

// takesEntry decides from an entry's id whether to read it.
func (s *splitter) takesEntry(entry bundleEntry) bool {
	if entry.size == 0 || strings.HasPrefix(entry.id, "host-") {
		return false
	}
	if s.selection.TakesTarget(asmfile.TargetID(entry.id)) {
		return true
	}
	s.sawCode = true
	return false
}

func (s *splitter) entry(entry bundleEntry, content *io.SectionReader) error {
	if starts(readHead(content), bitcodeMagic) {
		s.sawBitcode = true
		return nil
	}
	f, err := openELF(content, s.mostBytes)
	if err != nil {
		return err
	}
	if !f.isCodeObject() {
		return diag.Malformedf("the bundle's entry %s is for the machine %v, not for an AMD GPU", diag.Quote(entry.id), f.machine())
	}
	return s.codeObject(f, asmfile.TargetID(entry.id))
}
