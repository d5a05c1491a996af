// Package testenv gives tests and benchmarks what lies outside the repository:
// other programs and the shared reference files. Where one is absent the test
// is skipped, unless LDSPERF_REQUIRE_TOOLS is set, as it is in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Root returns the repository's top folder.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("no go.mod above the working directory")
	return ""
}

// Shared returns the path of a file or folder under ../shared, beside the repository.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(Root(tb), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "../shared/"+name)
	}
	return path
}

// Tool returns the path of a program on PATH.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}

// Missing ends a test that cannot run without what is named.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("LDSPERF_REQUIRE_TOOLS") != "" {
		tb.Fatalf("needs %s, which is required here", what)
	}
	tb.Skipf("skipped: needs %s", what)
}

// Run feeds input to a program and returns what it prints. A failure ends the test.
func Run(tb testing.TB, input, program string, args ...string) string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), Tool(tb, program), args...)
	cmd.Stdin = strings.NewReader(input)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s %s: %v\n%.4000s", program, strings.Join(args, " "), err, complaints.String())
	}
	return string(output)
}
