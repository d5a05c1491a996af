package objfile

import (
	"io"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
)

// archive reads the objects of a static library. Each member has a header of text, and is padded to an even length.
func (s *splitter) archive(file *io.SectionReader) error {
	const headerBytes, sizeAt, sizeDigits = 60, 48, 10
	header := make([]byte, headerBytes)
	for offset := int64(len(archiveMagic)); offset < file.Size(); offset += offset % 2 {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		if _, err := file.ReadAt(header, offset); err != nil {
			return cutOff(err, "the header of an archive's member")
		}
		size, err := strconv.ParseUint(strings.TrimSpace(string(header[sizeAt:sizeAt+sizeDigits])), 10, 63)
		if err != nil {
			return diag.Malformedf("the archive is damaged: the member at offset %d has no size", offset)
		}
		member, err := slice(file, uint64(offset+headerBytes), size, "an archive's member")
		if err != nil {
			return err
		}
		switch head := readHead(member); {
		case starts(head, elfMagic):
			err = s.elf(member)
		case starts(head, bundleMagic), starts(head, compressedMagic):
			err = s.bundles(member)
		}
		if err != nil {
			return err
		}
		offset += headerBytes + member.Size()
	}
	return nil
}
