// Package service runs the real program for tests and benchmarks, on loopback.
package service

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"ldsperf/internal/testenv"
)

// Build compiles the program into a folder that lasts as long as the test.
func Build(tb testing.TB) string {
	tb.Helper()
	program := filepath.Join(tb.TempDir(), "ldsperf")
	testenv.Run(tb, "", "go", "build", "-C", testenv.Root(tb), "-trimpath", "-ldflags=-s -w", "-o", program, "./cmd/server")
	return program
}

// Process is a running server. It is killed when the test ends.
type Process struct {
	*exec.Cmd
	URL      string
	PprofURL string // where the flags asked for profiles
}

// Start runs a program from Build on a free port, in an empty folder, and waits until it listens.
func Start(tb testing.TB, program string, flags ...string) *Process {
	tb.Helper()
	p := &Process{Cmd: exec.Command(program, append([]string{"--addr", "127.0.0.1:0"}, flags...)...)}
	p.Dir = tb.TempDir()
	log, err := p.StderrPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		_ = p.Process.Kill()
		_ = p.Wait()
	})

	announcement := regexp.MustCompile(`(listening|profiling).*(http://[^\s"]+)`)
	lines, last := bufio.NewScanner(log), ""
	for p.URL == "" {
		if !lines.Scan() {
			tb.Fatalf("the server ended before it listened: %s", last)
		}
		last = lines.Text()
		if found := announcement.FindStringSubmatch(last); found != nil {
			*map[string]*string{"listening": &p.URL, "profiling": &p.PprofURL}[found[1]] = found[2]
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return p
}
