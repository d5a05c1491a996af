package objfile

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/diag"
)

const installAdvice = "install a recent LLVM (Debian's llvm-22) or ROCm (its rocm-llvm), or name an llvm-objdump with " + string(diag.ObjdumpOption)

// findObjdump checks the path that the caller gave, or else looks for the program.
func findObjdump(given string) (string, error) {
	if given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", diag.Invalidf(asmfile.NoDisassembler, "%s names %s, which is not a program that can be run", diag.ObjdumpOption, diag.Quote(given))
		}
		return path, nil
	}
	if path := installedObjdump(); path != "" {
		return path, nil
	}
	return "", diag.Invalidf(asmfile.NoDisassembler, "machine code needs llvm-objdump, which is neither on PATH nor under ROCm; %s", installAdvice)
}

// installedObjdump looks once, since asking each program for its version takes as long as a small disassembly.
var installedObjdump = sync.OnceValue(func() string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	roots, _ := filepath.Glob("/opt/rocm*") // Only a bad pattern fails.
	for _, root := range append([]string{os.Getenv("ROCM_PATH")}, roots...) {
		if root != "" {
			folders = append(folders, filepath.Join(root, "llvm", "bin"), filepath.Join(root, "lib", "llvm", "bin"))
		}
	}
	return newestObjdump(folders)
})

var (
	objdumpName = regexp.MustCompile(`^llvm-objdump(?:-(\d+))?$`)
	llvmVersion = regexp.MustCompile(`LLVM version (\d+)`)
)

// newestObjdump returns the first of the newest in some folders. Several are often installed, and an old one lacks the newer GPUs.
func newestObjdump(folders []string) (newest string) {
	var seen []string
	newestVersion := -1
	for _, folder := range folders {
		if !filepath.IsAbs(folder) { // It would run whatever the audited folder has under that name.
			continue
		}
		paths, _ := filepath.Glob(filepath.Join(folder, "llvm-objdump*"))
		slices.Reverse(paths) // Those with a version in their names come first, and the plain name is often a link to one.
		for _, path := range paths {
			name := objdumpName.FindStringSubmatch(filepath.Base(path))
			resolved, err := filepath.EvalSymlinks(path)
			if name == nil || err != nil || slices.Contains(seen, resolved) {
				continue
			}
			seen = append(seen, resolved)
			if version := versionOf(path, name[1]); version > newestVersion {
				newest, newestVersion = path, version
			}
		}
	}
	return newest
}

// versionOf returns the version in a program's name, or else the one that it prints. It is -1 if the program cannot run.
func versionOf(path, digits string) int {
	if _, err := exec.LookPath(path); err != nil {
		return -1
	}
	if digits == "" {
		output, err := runLimited(context.Background(), path, []string{"--version"}, nil)
		if err != nil {
			return -1
		}
		if found := llvmVersion.FindStringSubmatch(output); found != nil {
			digits = found[1]
		}
	}
	version, _ := strconv.Atoi(digits)
	return version
}
