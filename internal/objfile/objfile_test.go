package objfile

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
	"ldsperf/internal/target"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
	"ldsperf/internal/testenv/compiled"
)

func read(ctx context.Context, content []byte, options asmfile.Options) (*asmfile.File, error) {
	if options.Disassembler == nil {
		options.Disassembler = Objdump{}
	}
	return Read(ctx, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), options)
}

func outline(file *asmfile.File, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, k := range file.Kernels {
		parts = append(parts, k.Name+"@"+k.TargetID)
	}
	for _, warning := range file.Warnings {
		parts = append(parts, warning.Code)
	}
	return strings.Join(parts, " ")
}

const tinyKernel = `extern "C" __attribute__((global)) void %s(float *p) { *p = 1; }`

func compile(tb testing.TB, name string, flags ...string) []byte {
	flags = append(flags, "-xhip", "--cuda-device-only", "-nogpulib", "-nogpuinc", "-O2", "-g", "-c", "-o", filepath.Join(tb.TempDir(), "out"))
	testenv.Run(tb, "", "clang-22", append(flags, binaries.Write(tb, tb.TempDir(), "k.hip", fmt.Sprintf(tinyKernel, name)))...)
	content, err := os.ReadFile(flags[len(flags)-1])
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func entry(tb testing.TB, name, targetID string) binaries.Entry {
	return binaries.Entry{TargetID: targetID, Content: compile(tb, name, "--offload-arch="+targetID, "--no-gpu-bundle-output")}
}

func TestContainers(t *testing.T) {
	a := binaries.Bundle(entry(t, "a", "gfx803"), entry(t, "a", "gfx90a:xnack+"), entry(t, "a", "gfx90a:xnack-"))
	b := binaries.Bundle(entry(t, "b", "gfx1100"))
	const ofA, ofBoth = "a@gfx90a:xnack+ a@gfx90a:xnack- unsupported_target", "a@gfx90a:xnack+ a@gfx90a:xnack- b@gfx1100 unsupported_target"
	check := func(name string, content []byte, options asmfile.Options, want string) {
		t.Helper()
		if got := outline(read(t.Context(), content, options)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	check("a plain bundle", a, asmfile.Options{}, ofA)
	for version := uint16(1); version <= 3; version++ {
		for _, method := range []uint16{binaries.Zlib, binaries.Zstd} {
			host := binaries.Host(t, binaries.Compress(a, version, method), binaries.Compress(b, version, method))
			check(fmt.Sprintf("version %d, method %d", version, method), host, asmfile.Options{}, ofBoth)
		}
	}
	library := binaries.Link(t, binaries.Host(t, a, b), "--strip-all")
	check("a library", library, asmfile.Options{}, ofBoth)
	check("one mode", library, asmfile.Options{GPU: new(target.Of(target.GFX90A)), NoXNACK: true}, "a@gfx90a:xnack-")
	check("one kernel", library, asmfile.Options{Kernel: "[b-z]*"}, "b@gfx1100 unsupported_target")
	check("another target", b, asmfile.Options{GPU: new(target.Of(target.GFX950))}, `/arch: the file has no code for gfx950; it has "gfx1100"`)

	folder := t.TempDir()
	executable := testenv.Run(t, "", "ld.lld-22", "--entry=0", "-o", "-", binaries.Write(t, folder, "main.o", binaries.Host(t, a, b)))
	check("an executable", []byte(executable), asmfile.Options{}, ofBoth)
	archive := filepath.Join(folder, "lib.a")
	testenv.Run(t, "", "llvm-ar-22", "rc", archive, binaries.Write(t, folder, "a.o", binaries.Host(t, a)),
		binaries.Write(t, folder, "plain.o", binaries.Host(t)), binaries.Write(t, folder, "b.o", binaries.Host(t, b)))
	check("an archive", []byte(testenv.Run(t, "", "cat", archive)), asmfile.Options{}, ofBoth)
}

func TestClangsOwnBundles(t *testing.T) {
	testenv.Tool(t, "clang-offload-bundler-22")
	for version, flag := range map[string]string{"": "--no-offload-compress", "2": "--offload-compress", "3": "--offload-compress"} {
		t.Setenv("COMPRESSED_BUNDLE_FORMAT_VERSION", version)
		bundle := compile(t, "k", "--offload-arch=gfx1201,gfx942", flag)
		if got := outline(read(t.Context(), bundle, asmfile.Options{})); got != "k@gfx1201 k@gfx942" || (version != "") != starts(bundle, compressedMagic) {
			t.Errorf("version %q, starting with %q: got %s", version, bundle[:6], got)
		}
	}
}

func TestDeclarationsAreThoseOfTheAssembly(t *testing.T) {
	for _, id := range []target.ID{target.GFX908, target.GFX942, target.GFX1030, target.GFX1250} {
		assembly := compiled.Assembly(t, target.Of(id), "-O1")
		text, err := asmfile.Read(t.Context(), assembly, asmfile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		file, err := read(t.Context(), binaries.Assemble(t, assembly, id.String()), asmfile.Options{})
		if err != nil || len(file.Kernels) != len(text.Kernels) {
			t.Fatal(id, outline(file, err))
		}
		for i, k := range file.Kernels {
			want := text.Kernels[i]
			if fmt.Sprint(k.Metadata) != fmt.Sprint(want.Metadata) || len(k.Descriptor) < 25 {
				t.Errorf("%s, %s: got %v, want %v", id, k.Name, k.Metadata, want.Metadata)
			}
			for field, value := range k.Descriptor {
				isRounded := field == "next_free_vgpr" && want.Descriptor[field] <= value && value < want.Descriptor[field]+vgprBlock(id, k.GPU.WaveSize)
				if stated, found := want.Descriptor[field]; found && stated != value && !isRounded {
					t.Errorf("%s, %s: %s is %d, want %d", id, k.Name, field, value, stated)
				}
			}
		}
	}
}

func TestEveryTargetHasAnELFNumber(t *testing.T) {
	for _, gpu := range target.All() {
		if machineNumber(gpu.ID) == 0 {
			t.Errorf("machines lacks %s", gpu)
		}
	}
}

func patched(content []byte, offset int, value any) []byte {
	content = slices.Clone(content)
	_, _ = binary.Encode(content[offset:], binary.LittleEndian, value)
	return content
}

func TestBadInputIsRefusedInLittleMemory(t *testing.T) {
	code := entry(t, "k", "gfx942")
	object, bundle := code.Content, binaries.Bundle(code)
	packed := binaries.Compress(bundle, 3, binaries.Zstd)
	note := bytes.Index(object, []byte("AMDGPU\x00"))
	sections := int(binary.LittleEndian.Uint64(object[40:]))
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"half an object":       {object[:len(object)/2], "cut off"},
		"half a header":        {object[:20], "cut off"},
		"half a bundle":        {bundle[:len(bundle)-100], "cut off"},
		"half a packed bundle": {packed[:len(packed)/2], "cut off"},
		"a host with no code":  {binaries.Host(t), "no code for an AMD GPU"},
		"another machine":      {binaries.Bundle(binaries.Entry{TargetID: "gfx942", Content: binaries.Host(t)}), "EM_X86_64"},
		"another GPU":          {binaries.Bundle(binaries.Entry{TargetID: "gfx950", Content: object}), "has code for gfx942"},
		"an unknown GPU":       {patched(object, 48, uint8(0xee)), "0xee"},
		"bitcode":              {binaries.Bundle(binaries.Entry{TargetID: "gfx942", Content: []byte(bitcodeMagic)}), "bitcode"},
		"a lying count":        {patched(bundle, 24, uint64(1<<60)), "claims"},
		"a lying section":      {patched(object, sections+64+32, uint64(1<<50)), "cut off"},
		"a lying note":         {patched(object, note-8, uint32(1<<31)), "a note claims"},
		"a lying list":         {patched(object, note+8, []byte{0xdf, 0x7f, 0xff, 0xff, 0xff}), "metadata cannot be read"},
		"a lying size":         {patched(packed, 16, uint64(1<<40)), "claim to unpack"},
		"a wrong hash":         {patched(packed, 24, uint64(0)), "hash"},
		"a new version":        {patched(packed, 4, uint16(9)), "version 9"},
		"a bomb":               {binaries.Compress(binaries.Bundle(binaries.Entry{TargetID: "gfx942", Content: make([]byte, 32<<20)}), 3, binaries.Zstd), "claim to unpack"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(t.Context(), c.content, asmfile.Options{})
		runtime.ReadMemStats(&after)
		if _, isInput := errors.AsType[*diag.Error](err); !isInput || !strings.Contains(err.Error(), c.want) || after.TotalAlloc-before.TotalAlloc > 16<<20 {
			t.Errorf("%s: got %v after %d bytes, want %q", name, err, after.TotalAlloc-before.TotalAlloc, c.want)
		}
	}
}

func TestADisassemblerThatMisbehaves(t *testing.T) {
	object := binaries.Assemble(t, "s_endpgm", "gfx942")
	for script, want := range map[string]string{
		"exec yes": "printed too much", "echo broken >&2; exit 1": "broken", "exit 0": "stopped at 0x0",
	} {
		program := binaries.Write(t, t.TempDir(), "llvm-objdump", "#!/bin/sh\n"+script)
		if got := outline(read(t.Context(), object, asmfile.Options{Disassembler: Objdump{Path: program}})); !strings.Contains(got, want) || !strings.Contains(got, "install") {
			t.Errorf("%s: got %s", script, got)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), objdumpTime/1000)
	defer cancel()
	program := binaries.Write(t, t.TempDir(), "llvm-objdump", "#!/bin/sh\nexec sleep 600")
	if _, err := read(ctx, object, asmfile.Options{Disassembler: Objdump{Path: program}}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a disassembler that hangs: %v", err)
	}
}

func TestTheNewestObjdumpIsTaken(t *testing.T) {
	path, rocm := t.TempDir(), t.TempDir()
	binaries.Write(t, path, "llvm-objdump", "#!/bin/sh\necho LLVM version 14.0.6")
	numbered := binaries.Write(t, path, "llvm-objdump-19", "#!/bin/sh")
	ofROCm := binaries.Write(t, rocm, "llvm-objdump", "#!/bin/sh\necho AMD LLVM version 20.0.0git")
	got := []string{newestObjdump([]string{path}), newestObjdump([]string{path, rocm}), newestObjdump([]string{t.TempDir()})}
	if want := []string{numbered, ofROCm, ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// endsEverywhere stands for the disassembler, so that fuzzing starts no process.
type endsEverywhere struct{}

func (endsEverywhere) Disassemble(_ context.Context, _ target.Target, pieces [][]byte) ([]asmfile.Listing, error) {
	listings := make([]asmfile.Listing, len(pieces))
	for i, piece := range pieces {
		for offset := 0; offset < len(piece); offset += asmfile.WordBytes {
			listings[i] = append(listings[i], asmfile.Disassembled{Offset: offset, Text: "s_endpgm"})
		}
	}
	return listings, nil
}

func FuzzRead(f *testing.F) {
	code := entry(f, "k", "gfx942")
	bundle := binaries.Bundle(code)
	assembly := compiled.HIP(f, "gfx1201", fmt.Sprintf(tinyKernel, "k"), "-g", "-")
	for _, seed := range [][]byte{
		code.Content, bundle, binaries.Compress(bundle, 1, binaries.Zlib), binaries.Compress(bundle, 3, binaries.Zstd),
		binaries.Host(f, bundle), binaries.Assemble(f, assembly, "gfx1201"), fmt.Appendf(nil, "%s%48s%-12d%s", archiveMagic, "k.o", len(bundle), bundle),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_, err := read(t.Context(), content, asmfile.Options{Disassembler: endsEverywhere{}})
		if _, isInput := errors.AsType[*diag.Error](err); err != nil && !isInput {
			t.Errorf("this is not worded as a fault of the input: %v", err)
		}
	})
}

func FuzzListing(f *testing.F) {
	f.Add("\ts_nop 0 // 000000000000: BF800000\n\ts_load_dword s0, s[0:1], 0 // 000000000004: C0020180 00000018 <p+0x4>\n")
	f.Fuzz(func(t *testing.T, output string) {
		listings, _ := readListings(output, [][]byte{make([]byte, 4), make([]byte, 8)})
		for _, listing := range listings {
			if len(listing) == 0 || listing[0].Offset != 0 {
				t.Errorf("a piece is not covered: %v", listings)
			}
		}
	})
}
