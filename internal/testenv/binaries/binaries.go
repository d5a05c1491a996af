// Package binaries builds the code objects, bundles and host files that tests read.
package binaries

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"

	"ldsperf/internal/testenv"
)

// Assemble returns a relocatable code object. Further flags go to llvm-mc.
func Assemble(tb testing.TB, assembly, gpu string, flags ...string) []byte {
	tb.Helper()
	return []byte(testenv.Run(tb, assembly, "llvm-mc-22", append(flags, "-triple=amdgcn-amd-amdhsa", "-mcpu="+gpu, "-filetype=obj")...))
}

// Link returns the shared object of a relocatable one, for a GPU or for the host.
func Link(tb testing.TB, object []byte, flags ...string) []byte {
	tb.Helper()
	return []byte(testenv.Run(tb, "", "ld.lld-22", append(flags, "-shared", "-o", "-", Write(tb, tb.TempDir(), "input.o", object))...))
}

// Write puts a file under a folder, and returns its path.
func Write[Content string | []byte](tb testing.TB, folder, name string, content Content) string {
	tb.Helper()
	path := filepath.Join(folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		tb.Fatal(err)
	}
	return path
}

// Entry is one target's part of a bundle.
type Entry struct {
	TargetID string
	Content  []byte
}

var order = binary.LittleEndian

const alignment = 4096

func aligned(content []byte) []byte {
	return append(content, make([]byte, -len(content)&(alignment-1))...)
}

// Bundle returns a plain offload bundle, which starts with the host's empty entry.
func Bundle(entries ...Entry) []byte {
	table := order.AppendUint64([]byte("__CLANG_OFFLOAD_BUNDLE__"), uint64(1+len(entries)))
	var contents []byte
	add := func(id string, content []byte) {
		contents = aligned(contents)
		for _, field := range []int{alignment + len(contents), len(content), len(id)} {
			table = order.AppendUint64(table, uint64(field))
		}
		table, contents = append(table, id...), append(contents, content...)
	}
	add("host-x86_64-unknown-linux-gnu-", nil)
	for _, entry := range entries {
		add("hipv4-amdgcn-amd-amdhsa--"+entry.TargetID, entry.Content)
	}
	return append(aligned(table), contents...)
}

// The methods of compression.
const (
	Zlib = iota
	Zstd
)

// Compress returns a compressed bundle of version 1, 2 or 3.
func Compress(bundle []byte, version, method uint16) []byte {
	var packed bytes.Buffer
	if method == Zstd {
		packed.Write(zstd.EncodeTo(nil, bundle))
	} else {
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(bundle) // A buffer takes everything.
		_ = w.Close()
	}
	header := order.AppendUint16(order.AppendUint16([]byte("CCOB"), version), method)
	switch version {
	case 1:
		header = order.AppendUint32(header, uint32(len(bundle)))
	case 2:
		header = order.AppendUint32(order.AppendUint32(header, uint32(24+packed.Len())), uint32(len(bundle)))
	default:
		header = order.AppendUint64(order.AppendUint64(header, uint64(32+packed.Len())), uint64(len(bundle)))
	}
	hash := md5.Sum(bundle)
	return append(append(header, hash[:8]...), packed.Bytes()...)
}

// Host returns an x86-64 object whose .hip_fatbin has the bundles.
func Host(tb testing.TB, bundles ...[]byte) []byte {
	tb.Helper()
	assembly := "ret\n"
	for _, bundle := range bundles {
		assembly += fmt.Sprintf(".section .hip_fatbin,\"a\"\n.p2align 12\n.incbin %q\n.byte 0\n", Write(tb, tb.TempDir(), "bundle", bundle))
	}
	return []byte(testenv.Run(tb, assembly, "llvm-mc-22", "-triple=x86_64-linux-gnu", "-filetype=obj"))
}
