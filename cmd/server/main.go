// Command server is ldsperf, a service and a command line that say what AMD GPU kernels' LDS accesses will cost.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/lmittmann/tint"

	"ldsperf"
	"ldsperf/internal/api"
	"ldsperf/internal/cli"
)

type options struct {
	Addr          string           `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address to serve on (default ${default})."`
	Timeout       time.Duration    `default:"${timeout}" help:"Time limit of a request."`
	QueueTimeout  time.Duration    `default:"${queue_timeout}" help:"How long a request waits for capacity before it gets 429."`
	StallTimeout  time.Duration    `default:"${stall_timeout}" help:"How long a client may take over its headers, or over each 256 KiB of a body or reply."`
	DrainDelay    time.Duration    `default:"0s" help:"How long to keep taking connections after SIGTERM, while /readyz fails."`
	StopWithStdin bool             `help:"Drain and stop when standard input ends, so that a parent process cannot leave the service behind."`
	LogLevel      slog.Level       `default:"info" help:"debug (every request), info, warn or error."`
	LogFormat     string           `default:"text" enum:"text,json" help:"text or json."`
	PprofAddr     string           `placeholder:"HOST:PORT" help:"Serve Go's profiles on this address. Off unless given."`
	Objdump       string           `placeholder:"PATH" help:"The llvm-objdump that decodes binaries. By default, the newest on PATH or under ROCm."`
	Version       kong.VersionFlag `env:"-" help:"Print the version and exit."`
}

// Validate is called by kong.
func (o options) Validate() error {
	if o.Timeout <= 0 || o.QueueTimeout <= 0 || o.StallTimeout <= 0 || o.DrainDelay < 0 {
		return errors.New("timeouts must be positive, and --drain-delay must not be negative")
	}
	return nil
}

func main() {
	args := os.Args[1:]
	if len(args) > 0 && args[0] == "help" {
		args = append(args[1:], "--help")
	}
	switch {
	case len(args) > 0 && args[0] == "serve":
		serve(args[1:])
	case len(args) == 0 || strings.HasPrefix(args[0], "-"):
		serve(args)
	default:
		// A large library is audited a part at a time, so nearly all of the heap is garbage.
		limitMemory(640 << 20)
		os.Exit(cli.Run(context.Background(), args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
}

const description = `Audits AMD GPU kernels, prices their LDS accesses and schedules their instructions, with no GPU.

Commands, each with its own --help:

  serve        Serve all of this over HTTP. It is the default, and takes the flags below.
%s
Examples:

  ldsperf audit build/
  ldsperf --addr :8080

GOMEMLIMIT sets the memory that the service may use (default 1536MiB).`

func serve(args []string) {
	var o options
	parser := kong.Must(&o, kong.Name("ldsperf"), kong.DefaultEnvars("LDSPERF"),
		kong.Description(fmt.Sprintf(description, cli.Summary())),
		kong.Vars{
			"version":       "ldsperf " + ldsperf.Version,
			"timeout":       api.DefaultTimeout.String(),
			"queue_timeout": api.DefaultQueueTimeout.String(),
			"stall_timeout": api.DefaultStallTimeout.String(),
		})
	_, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	logger := newLogger(o)

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if o.StopWithStdin {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // A failure ends it too.
			stop()
		}()
	}
	if err := run(ctx, o, logger); err != nil {
		logger.Error("stopped", "error", err)
		os.Exit(1)
	}
}

func newLogger(o options) *slog.Logger {
	if o.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: o.LogLevel}))
	}
	info, err := os.Stderr.Stat()
	isTerminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	return slog.New(tint.NewTextHandler(os.Stderr, &tint.Options{Level: o.LogLevel, NoColor: !isTerminal || os.Getenv("NO_COLOR") != ""}))
}

// limitMemory returns GOMEMLIMIT, and sets it where the environment has not.
// Admission bounds the live heap; only this bounds the garbage on top of it.
func limitMemory(fallback int64) int64 {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(fallback)
	}
	// An idle heap is tiny, and would be collected many times in each request.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	return debug.SetMemoryLimit(-1)
}
