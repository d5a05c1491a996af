package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
	"ldsperf/internal/testenv/service"
)

// The page's blocks are run in order, in one folder, so later ones have the files of earlier ones.
func TestTheCommandLinesManual(t *testing.T) {
	for _, tool := range []string{"llvm-mc-22", "cmake"} {
		testenv.Tool(t, tool)
	}
	root, folder := testenv.Root(t), t.TempDir()
	page := testenv.Run(t, "", "cat", filepath.Join(root, "docs/command-line.md"))
	t.Setenv("PATH", filepath.Dir(service.Build(t))+":"+os.Getenv("PATH"))
	testenv.Run(t, "", "cp", "-R", filepath.Join(root, "examples"), folder)
	t.Chdir(folder)

	// The project's build stands for a compiler: it puts a kernel in the build folder.
	const project = "cmake_minimum_required(VERSION 3.18)\nproject(demo NONE)\nconfigure_file(kernel.o kernel.o COPYONLY)\n"
	ran := map[string]bool{}
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		ran[block[1]] = true
		switch block[1] {
		case "console":
			checkSession(t, block[2])
		case "yaml":
			binaries.Write(t, ".", "CMakeLists.txt", project)
			runWorkflow(t, block[2])
		case "cmake":
			binaries.Write(t, ".", "CMakeLists.txt", project+block[2])
			testenv.Run(t, "cmake -B build && cd build && ctest --no-tests=error", "bash", "-e")
			binaries.Write(t, ".", "baseline.json", `{"ldsperf_baseline": 1}`)
			if output, err := exec.Command("ctest", "--test-dir", "build", "--output-on-failure").Output(); err == nil || !strings.Contains(string(output), "missing_wait") {
				t.Errorf("with an empty baseline, ctest gave %v: %s", err, output)
			}
		}
	}
	if len(ran) != 3 {
		t.Errorf("the kinds of block are %v", ran)
	}
}

// checkSession runs each command, and looks for the lines that follow it, in order.
func checkSession(t *testing.T, session string) {
	var rest, functions string
	for line := range strings.Lines(session) {
		if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
			if strings.Contains(command, "() {") {
				functions += command
			}
			output, _ := exec.Command("bash", "-c", functions+command).CombinedOutput() // Some show a gate that fails.
			rest = string(output)
			continue
		}
		_, after, found := strings.Cut(rest, line)
		if found {
			rest = after
		} else if line != "…\n" {
			t.Errorf("there is no line %q in\n%s", line, rest)
		}
	}
}

func runWorkflow(t *testing.T, text string) {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(text), &workflow); err != nil {
		t.Fatal(err)
	}
	for _, step := range workflow.Jobs["kernels"].Steps {
		testenv.Run(t, step.Run, "bash", "-e")
	}
	if log := testenv.Run(t, "", "cat", "ldsperf.sarif"); !strings.Contains(log, `"baselineState":"unchanged"`) {
		t.Errorf("the job wrote %.500s", log)
	}
}

// Every other page's sessions run in a folder of the page's own.
func TestSessionsInTheManual(t *testing.T) {
	testenv.Tool(t, "clang-22")
	root := testenv.Root(t)
	t.Setenv("PATH", filepath.Dir(service.Build(t))+":"+os.Getenv("PATH"))
	paths, _ := filepath.Glob(filepath.Join(root, "docs/*.md"))
	for _, path := range append(paths, filepath.Join(root, "README.md")) {
		blocks := regexp.MustCompile("(?ms)^```console\n(.*?)^```").FindAllStringSubmatch(testenv.Run(t, "", "cat", path), -1)
		if blocks == nil || filepath.Base(path) == "command-line.md" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Chdir(t.TempDir())
			testenv.Run(t, "", "cp", "-R", filepath.Join(root, "examples"), ".")
			var session string
			for _, block := range blocks {
				session += block[1]
			}
			checkSession(t, session)
		})
	}
}
