// Package cli is ldsperf's command line. It finds files, calls the library on them
// with no server, and turns the findings into a report and an exit status.
package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"ldsperf"
	"ldsperf/internal/diag"
	"ldsperf/internal/render"
)

// The exit statuses.
const (
	Passed      = 0
	Failed      = 1 // there are findings that the gate does not allow
	NotAnalysed = 2 // some input or flag could not be used
)

// Streams are a process's standard files.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// command is a subcommand.
type command struct {
	name, summary, examples string
	// flags returns a new structure for kong to fill.
	flags func() runner
}

type runner interface {
	// run returns the exit status. An error means NotAnalysed, and has yet to be shown.
	run(ctx context.Context, s *session) (int, error)
}

// session is the streams of one command. Its output is buffered.
type session struct {
	Streams
	out *bufio.Writer
}

var commands = append([]command{auditCommand, compareCommand, fixCommand}, routeCommands...)

// Summary lists the commands, a line each, for the program's help.
func Summary() string {
	var text strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&text, "  %-13s%s\n", c.name, c.summary)
	}
	return text.String()
}

// Run runs the command that the first argument names, and returns the exit status.
func Run(ctx context.Context, args []string, streams Streams) int {
	s := &session{Streams: streams, out: bufio.NewWriterSize(streams.Out, 64<<10)}
	status, err := s.dispatch(diag.WithWording(ctx, flagWording), args)
	if err == nil {
		err = s.out.Flush()
	}
	if err == nil {
		return status
	}
	_ = s.out.Flush() // The first error is the one to show.
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(s.Err, "ldsperf: error:", render.Plain(strings.TrimSpace(line)))
	}
	return NotAnalysed
}

func (s *session) dispatch(ctx context.Context, args []string) (int, error) {
	index := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if index < 0 {
		return 0, fmt.Errorf("there is no command %s; ldsperf --help lists them", diag.Quote(args[0]))
	}
	c, helped := commands[index], false
	flags := c.flags()
	parser, err := kong.New(flags, kong.Name("ldsperf "+c.name), kong.Description(c.summary+"\n\nExamples:\n\n"+c.examples),
		kong.Writers(s.out, s.Err), kong.Exit(func(int) { helped = true }))
	if err != nil {
		return 0, err
	}
	_, err = parser.Parse(args[1:])
	switch {
	case helped:
		return Passed, nil
	case err != nil:
		return 0, fmt.Errorf("%w; see ldsperf %s --help", err, c.name)
	}
	return flags.run(ctx, s)
}

// flagWording spells the models' hints as flags.
var flagWording = diag.Wording{
	diag.HardwareModel:        "--model hardware",
	diag.KernelArguments:      "--kernarg",
	diag.DynamicLDSBytes:      "--dynamic-lds-bytes",
	diag.StrictLocks:          "--strict-locks",
	diag.AllowSharedRegisters: "--allow-shared-registers",
	diag.ElementBytes:         "--element-bytes",
	diag.MaxExtraBytes:        "--max-extra-bytes",
	diag.DirectLoadBytes:      "--direct-load-bytes",
	diag.LayoutKinds:          "--kinds",
	diag.Workgroup:            "--workgroup",
	diag.ArchExample:          "--arch gfx942",
	diag.WorkgroupExample:     "--workgroup 64x4",
	diag.ShapeExample:         "--workgroup 128x2",
	diag.ArgumentExample:      "--kernarg 16=32",
	diag.PickLess:             "pick some with --arch or --kernel",
	diag.OpcodeList:           "docs/accesses.md",
	diag.TargetList:           "the README",
	diag.TheInput:             "the file",
	diag.ObjdumpOption:        "--objdump",
}

// fault returns the library's account of bad input, or nil for any other error.
func fault(err error) *ldsperf.Error {
	found, _ := errors.AsType[*ldsperf.Error](err)
	return found
}

// withoutPath drops the operation and the path from a file system's error, for a message that starts with the path.
func withoutPath(err error) error {
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		return cause.Err
	}
	return err
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColour(stream io.Writer) bool { return isTerminal(stream) && os.Getenv("NO_COLOR") == "" }
