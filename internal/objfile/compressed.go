package objfile

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"ldsperf/internal/diag"
)

// compressedHeader opens a compressed bundle.
type compressedHeader struct {
	length       int64  // of the header
	totalSize    uint64 // with the header; 0 in version 1, which does not state it
	unpackedSize uint64
	isZstd       bool   // and not zlib
	hash         []byte // the start of the unpacked bundle's MD5
}

func readCompressedHeader(file *io.SectionReader) (h compressedHeader, err error) {
	const longest, sizesAt, hashBytes, zstdMethod = 32, 8, 8, 1
	b, order := make([]byte, longest), binary.LittleEndian
	if _, err := file.ReadAt(b, 0); err != nil {
		return h, cutOff(err, "a compressed bundle's header")
	}
	version, method, sizes := order.Uint16(b[4:]), order.Uint16(b[6:]), b[sizesAt:]
	switch version {
	case 1:
		h = compressedHeader{length: 20, unpackedSize: uint64(order.Uint32(sizes))}
	case 2:
		h = compressedHeader{length: 24, totalSize: uint64(order.Uint32(sizes)), unpackedSize: uint64(order.Uint32(sizes[4:]))}
	case 3:
		h = compressedHeader{length: 32, totalSize: order.Uint64(sizes), unpackedSize: order.Uint64(sizes[8:])}
	default:
		return h, diag.Malformedf("the compressed bundle has version %d, and only versions 1 to 3 are known", version)
	}
	if method > zstdMethod || version > 1 && h.totalSize <= uint64(h.length) {
		return h, diag.Malformedf("the compressed bundle's header is damaged")
	}
	h.isZstd, h.hash = method == zstdMethod, b[h.length-hashBytes:h.length]
	return h, nil
}

// compressedBundle reads the bundle that a file starts with, and returns its length.
// It unpacks as it goes, and holds one wanted entry at a time.
func (s *splitter) compressedBundle(file *io.SectionReader) (int64, error) {
	h, err := readCompressedHeader(file)
	if err != nil {
		return 0, err
	}
	if h.totalSize == 0 {
		h.totalSize = uint64(nextBundle(file))
	}
	packed, err := slice(file, uint64(h.length), h.totalSize-uint64(h.length), "a compressed bundle")
	if err != nil {
		return 0, err
	}
	stream, err := unpack(s.ctx, packed, h.unpackedSize, h.isZstd)
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	hash := md5.New()
	if err := s.streamedBundle(io.TeeReader(stream, hash), h.unpackedSize); err != nil {
		return 0, cutOff(err, "a compressed bundle")
	}
	if !bytes.HasPrefix(hash.Sum(nil), h.hash) {
		return 0, diag.Malformedf("the compressed bundle is damaged: what it unpacks to does not match its hash")
	}
	return int64(h.totalSize), nil
}

// nextBundle finds the end of a bundle that does not state its length, since the linker aligns the next one.
func nextBundle(file *io.SectionReader) int64 {
	const alignment = 4096
	for offset := int64(alignment); offset < file.Size(); offset += alignment {
		if head := readHead(io.NewSectionReader(file, offset, file.Size()-offset)); starts(head, compressedMagic) || starts(head, bundleMagic) {
			return offset
		}
	}
	return file.Size()
}

// streamedBundle reads all of a plain bundle that cannot be read out of order.
func (s *splitter) streamedBundle(stream io.Reader, size uint64) error {
	entries, length, err := readBundleTable(stream)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry bundleEntry) bool { return !s.takesEntry(entry) })
	slices.SortStableFunc(entries, func(a, b bundleEntry) int { return cmp.Compare(a.offset, b.offset) })
	position := uint64(length)
	for _, entry := range entries {
		if entry.offset < position || entry.offset > size || entry.size > size-entry.offset {
			return diag.Malformedf("the compressed bundle is damaged: its entry %s overlaps another or lies outside it", diag.Quote(entry.id))
		}
		if entry.size > uint64(s.mostBytes) {
			return objectTooLarge(s.mostBytes)
		}
		if _, err := io.CopyN(io.Discard, stream, int64(entry.offset-position)); err != nil {
			return err
		}
		content := make([]byte, entry.size)
		if _, err := io.ReadFull(stream, content); err != nil {
			return err
		}
		if err := s.entry(entry, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))); err != nil {
			return err
		}
		position = entry.offset + entry.size
	}
	_, err = io.CopyN(io.Discard, stream, int64(size-position))
	return err
}

func objectTooLarge(mostBytes int64) error {
	return diag.TooLargef("a code object may take %d MiB, unpacked", mostBytes>>20)
}

// unpacker is a stream of unpacked data that words its failures, and stops when its context ends.
type unpacker struct {
	ctx context.Context
	io.Reader
	io.Closer
}

// unpack opens compressed data that claims to unpack to so many bytes, and reads no more than that.
func unpack(ctx context.Context, packed *io.SectionReader, size uint64, isZstd bool) (io.ReadCloser, error) {
	// Code for a dozen similar GPUs packs about a hundredfold. A short file is mostly the zeros that align its entries.
	const greatestRatio, freeBytes = 500, 1 << 20
	if size > freeBytes+greatestRatio*uint64(packed.Size()) {
		return nil, diag.TooLargef("%d compressed bytes claim to unpack to %d, and no code packs more than %d times", packed.Size(), size, greatestRatio)
	}
	var stream io.ReadCloser
	if isZstd {
		const clangsWindow = 128 << 20
		decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxMemory(clangsWindow))
		if err != nil {
			return nil, err
		}
		stream = decoder.IOReadCloser()
	} else {
		var err error
		if stream, err = zlib.NewReader(bufio.NewReader(packed)); err != nil {
			return nil, damagedData(err)
		}
	}
	return &unpacker{ctx: ctx, Reader: io.LimitReader(stream, int64(size)), Closer: stream}, nil
}

func (u *unpacker) Read(buffer []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := u.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damagedData(err)
	}
	return n, err
}

func damagedData(cause error) error {
	return diag.Malformedf("the file is cut off or damaged: its compressed data cannot be unpacked (%v)", cause)
}
