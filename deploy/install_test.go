package deploy

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v4"

	"ldsperf"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

// exampleRoutes says where each request file in examples/ is sent.
var exampleRoutes = map[string]string{
	"analyze.json":     "/lds/analyze",
	"simulate.json":    "/lds/simulate",
	"optimize.json":    "/lds/optimize",
	"waitcount.json":   "/waitcount",
	"schedule.json":    "/schedule",
	"kernel.s":         "/assembly/analyze",
	"compare.json":     "/assembly/compare",
	"fix.json":         "/assembly/fix",
	"deduplicate.yaml": "/graph/deduplicate",
}

func TestEveryRouteHasAnExample(t *testing.T) {
	var description struct{ Paths map[string]map[string]any }
	if err := yaml.Unmarshal([]byte(ldsperf.OpenAPI), &description); err != nil {
		t.Fatal(err)
	}
	maps.DeleteFunc(description.Paths, func(_ string, methods map[string]any) bool { return methods["post"] == nil })
	if got, want := slices.Sorted(maps.Values(exampleRoutes)), slices.Sorted(maps.Keys(description.Paths)); !slices.Equal(got, want) {
		t.Errorf("there are examples for %v, and the routes are %v", got, want)
	}
}

// servesExamples starts a program in an empty folder, and asks it for its pages and for every example under a folder. It runs the audit as a command too.
func servesExamples(t *testing.T, program, folder string) {
	t.Helper()
	server := service.Start(t, program)
	for _, path := range []string{"/", "/docs", "/openapi.yaml", "/targets"} {
		fetch(t, "GET", server.URL+path, "")
	}
	for name, route := range exampleRoutes {
		fetch(t, "POST", server.URL+route, read(t, filepath.Join(folder, "examples", name)))
	}
	report := testenv.Run(t, read(t, filepath.Join(folder, "examples", "kernel.s")), "env", "-C", t.TempDir(), program, "audit", "-", "--fail-on=none")
	if !strings.Contains(report, "<stdin>:25: error") {
		t.Errorf("the command line printed %s", report)
	}
}

func TestArchives(t *testing.T) {
	dist, host := t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	args, platforms := []string{"-C", "..", "dist", "DIST=" + dist}, []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"}
	// Compiling for the other platforms takes minutes, so only CI does it.
	if os.Getenv("LDSPERF_REQUIRE_TOOLS") == "" {
		args, platforms = append(args, "PLATFORMS="+host), []string{host}
	}
	testenv.Run(t, "", "make", args...)
	sums := read(t, filepath.Join(dist, "SHA256SUMS"))

	for _, platform := range platforms {
		name := "ldsperf-" + ldsperf.Version + "-" + platform
		archive := filepath.Join(dist, name+".tar.gz")
		if sum := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(t, archive))), name); !strings.Contains(sums, sum) {
			t.Errorf("SHA256SUMS lacks %s", sum)
		}
		testenv.Run(t, "", "tar", "-C", dist, "-xzf", archive)
		program := filepath.Join(dist, name, "ldsperf")
		if got := staticPlatform(t, program); got != platform {
			t.Errorf("%s holds a program for %s", name, got)
		}
		if platform == host {
			servesExamples(t, program, filepath.Join(dist, name))
		}
	}
}

// staticPlatform returns what a program was built for, and fails if it needs a C library.
func staticPlatform(t *testing.T, program string) string {
	t.Helper()
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["CGO_ENABLED"] != "0" {
		t.Errorf("%s was built with cgo", program)
	}
	return settings["GOOS"] + "-" + settings["GOARCH"]
}

func TestInstall(t *testing.T) {
	bin := filepath.Join(t.TempDir(), "new folder")
	t.Setenv("GOBIN", bin)
	testenv.Run(t, "", "make", "-C", "..", "install")
	servesExamples(t, filepath.Join(bin, "ldsperf"), "..")
}

func TestClone(t *testing.T) {
	if _, err := os.Stat("../.git"); err != nil {
		testenv.Missing(t, "a git checkout")
	}
	clone := t.TempDir()
	testenv.Run(t, "", "git", "clone", "--depth=1", "file://"+testenv.Root(t), clone)
	testenv.Run(t, "", "make", "-C", clone, "build")
	servesExamples(t, filepath.Join(clone, "bin", "ldsperf"), clone)

	makeRun := filepath.Join(clone, "make-run")
	if err := os.WriteFile(makeRun, []byte("#!/bin/sh\nexec make -C \"${0%/*}\" run ARGS=\"$*\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	server := service.Start(t, makeRun)
	defer func() {
		_ = server.Process.Signal(syscall.SIGTERM) // which make passes on, as it cannot a kill
		_ = server.Wait()
	}()
	fetch(t, "GET", server.URL+"/readyz", "")
}

// With no Docker engine, this replays the build stage: it finds a source file that the Dockerfile does not copy.
func TestImageBuildStage(t *testing.T) {
	stage := t.TempDir()
	t.Setenv("TARGETOS", runtime.GOOS)
	t.Setenv("TARGETARCH", runtime.GOARCH)
	buildStage, image, _ := strings.Cut(read(t, "../Dockerfile"), "\nFROM ")
	if !strings.Contains(image, " llvm-22 ") {
		t.Error("the image lacks the disassembler that the tests use")
	}
	for _, step := range regexp.MustCompile(`(?m)^(COPY|RUN) ([^-].*)$`).FindAllStringSubmatch(buildStage, -1) {
		if step[1] == "RUN" {
			testenv.Run(t, "", "sh", "-c", `cd "$0" && `+step[2], stage)
			continue
		}
		paths := strings.Fields(step[2])
		// The shell expands a source's wildcards, as COPY does.
		sources, destination := strings.Join(paths[:len(paths)-1], " "), filepath.Join(stage, paths[len(paths)-1])
		testenv.Run(t, "", "sh", "-c", `cd .. && cp -R `+sources+` "$0"`, destination)
	}
	program := filepath.Join(stage, "ldsperf")
	staticPlatform(t, program)
	servesExamples(t, program, "..")
}
