package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ldsperf"
)

const standardInput = "-"

func shownPath(path string) string {
	if path == standardInput {
		return "<stdin>"
	}
	return path
}

// input is a file to audit.
type input struct {
	path     string
	argument int  // the index of the path that it is, or is under
	inFolder bool // it was found, and not named
	isBinary bool
	open     func() (content *io.SectionReader, done func(), err error)
}

func failedInput(path string, argument int, err error) *input {
	return &input{path: path, argument: argument, open: func() (*io.SectionReader, func(), error) { return nil, nil, withoutPath(err) }}
}

// skippedInput stands for something in a folder that may have code for a GPU, and is not read.
func skippedInput(path string, argument int, reason string) *input {
	return failedInput(path, argument, &refusal{code: skipped, message: "skipped: " + reason})
}

// findInputs lists the files that the paths name, and those in the folders that may have code for a GPU.
func findInputs(paths []string, stdin io.Reader) (inputs []*input) {
	for argument, path := range paths {
		inputs = append(inputs, inputsAt(path, argument, stdin)...)
	}
	return inputs
}

func inputsAt(path string, argument int, stdin io.Reader) []*input {
	in := &input{path: shownPath(path), argument: argument}
	if path == standardInput {
		in.open = func() (*io.SectionReader, func(), error) { return buffer(stdin) }
		return []*input{in}
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return walk(path, argument)
	}
	in.open = func() (*io.SectionReader, func(), error) { return openFile(path) }
	return []*input{in}
}

func openFile(path string) (*io.SectionReader, func(), error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, withoutPath(err)
	}
	done := func() { _ = file.Close() } // It was only read.
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return io.NewSectionReader(file, 0, info.Size()), done, nil
	}
	defer done()
	return buffer(file) // a pipe, as from a shell's <(…)
}

func buffer(stream io.Reader) (*io.SectionReader, func(), error) {
	content, err := readWhole(stream)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), func() {}, err
}

func readWhole(stream io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(stream, ldsperf.MaxTextBytes+1))
	if len(content) > ldsperf.MaxTextBytes {
		return nil, fmt.Errorf("at most %d MiB are read into memory; a binary may be larger if it is named as a file", ldsperf.MaxTextBytes>>20)
	}
	return content, err
}

// walk lists a folder's inputs. Text comes first, so that a kernel that is there in both forms is reported with its edits.
func walk(folder string, argument int) []*input {
	var texts, binaries []*input
	// The separator makes WalkDir enter a folder that is named by a link. The visitor returns no error of its own.
	_ = filepath.WalkDir(strings.TrimSuffix(folder, "/")+"/", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			if entry.Name() == ".git" {
				return fs.SkipDir
			}
			return nil
		}
		kind := notCode
		if err == nil {
			kind, err = classify(path)
		}
		in := &input{path: path, argument: argument, inFolder: true, open: func() (*io.SectionReader, func(), error) { return openFile(path) }}
		switch {
		case errors.Is(err, fs.ErrNotExist) && entry != nil && entry.Type() == fs.ModeSymlink && hasGPUExtension(path):
			texts = append(texts, skippedInput(path, argument, "it is a link to a file that does not exist"))
		case errors.Is(err, fs.ErrNotExist): // some other dangling link, or a file that a running build has removed
		case err != nil:
			texts = append(texts, failedInput(path, argument, err))
		case kind == thinArchive:
			texts = append(texts, skippedInput(path, argument, thinArchiveAdvice))
		case kind == linkedFolder && !leadsInto(path, folder):
			texts = append(texts, skippedInput(path, argument, "it is a link to a folder; name it as a path to have it audited"))
		case kind == textCode:
			texts = append(texts, in)
		case kind == binaryCode && !hasTritonAssembly(path):
			binaries = append(binaries, in)
		}
		return nil
	})
	return append(texts, binaries...)
}

// leadsInto reports whether a link's target is under a folder, where a walk of that folder finds it anyway.
func leadsInto(link, folder string) bool {
	resolve := func(path string) (string, error) {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		return filepath.EvalSymlinks(absolute)
	}
	target, errTarget := resolve(link)
	root, errRoot := resolve(folder)
	relative, err := filepath.Rel(root, target)
	return errors.Join(errTarget, errRoot, err) == nil && filepath.IsLocal(relative)
}

type fileKind uint8

const (
	notCode fileKind = iota
	textCode
	binaryCode
	thinArchive
	linkedFolder
)

var (
	// A file with one of these extensions is meant for a GPU, so it is a fault if it cannot be read.
	gpuTextExtensions   = []string{".amdgcn", ".rocmasm"}
	gpuBinaryExtensions = []string{".hsaco", ".co", ".hipfb"}
	// A file with one of these may be for any processor.
	assemblyExtensions = []string{".s", ".asm", ".isa"}
	listingExtensions  = []string{".txt", ".dis", ".objdump", ".lst"}
)

func hasGPUExtension(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.Contains(gpuBinaryExtensions, extension) || slices.Contains(gpuTextExtensions, extension)
}

// classify tells from a file's name and contents whether it may have code for a GPU.
func classify(path string) (fileKind, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return notCode, err
	case info.IsDir():
		return linkedFolder, nil
	case !info.Mode().IsRegular():
		return notCode, nil
	}
	content, done, err := openFile(path)
	if err != nil {
		return notCode, err
	}
	defer done()
	const headBytes = 512
	head, extension := make([]byte, headBytes), strings.ToLower(filepath.Ext(path))
	n, _ := content.ReadAt(head, 0) // A short file gives less.
	switch {
	case bytes.HasPrefix(head[:n], []byte(thinArchiveMagic)):
		return thinArchive, nil
	case ldsperf.IsBinary(head[:n]) || slices.Contains(gpuBinaryExtensions, extension):
		return binaryCode, nil
	case slices.Contains(gpuTextExtensions, extension),
		slices.Contains(listingExtensions, extension) && bytes.Contains(asLowerASCII(head[:n]), []byte("file format elf64-amdgpu")):
		return textCode, nil
	case slices.Contains(assemblyExtensions, extension):
		return classifyAssembly(content)
	}
	return notCode, nil
}

// asLowerASCII is enough to search text in any letter case, and in UTF-16 too.
func asLowerASCII(text []byte) []byte { return bytes.ToLower(bytes.ReplaceAll(text, []byte{0}, nil)) }

func classifyAssembly(content *io.SectionReader) (fileKind, error) {
	const chunkBytes, overlap = 64 << 10, 64
	chunk := make([]byte, chunkBytes+overlap)
	for offset := int64(0); offset < content.Size(); offset += chunkBytes {
		n, err := content.ReadAt(chunk, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return notCode, err
		}
		text := asLowerASCII(chunk[:n])
		for _, sign := range []string{".amdgcn_target", ".amdhsa_kernel", "s_endpgm", "elf64-amdgpu"} {
			// A host's assembly may hold a whole code object in a string, which has none of these but as data.
			if at := bytes.Index(text, []byte(sign)); at >= 0 && (at == 0 || text[at-1] <= ' ' || text[at-1] > '~') {
				return textCode, nil
			}
		}
	}
	return notCode, nil
}

// readText reads a whole file as UTF-8, following its byte-order mark if it has one.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readWhole(asUTF8(file))
}

func asUTF8(stream io.Reader) io.Reader {
	return transform.NewReader(stream, unicode.BOMOverride(transform.Nop))
}
