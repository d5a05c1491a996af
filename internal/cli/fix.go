package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"

	"ldsperf"
	"ldsperf/internal/render"
)

var fixCommand = command{
	name:    "fix",
	summary: "Add a file's missing waits and nops, loosen its waits, or reorder its loops.",
	examples: `  ldsperf fix examples/kernel.s --diff
  ldsperf fix gemm.s --fixes safety,schedule --rename -o faster.s

The new file goes to standard output, and what was done to standard error. The input is overwritten only if -o names it.
The exit status is 0, or 1 if the new file still has errors, or 2 if the input could not be analysed.`,
	flags: func() runner {
		options := newOptionFlags[ldsperf.FixRequest]("assembly", "activity", "detail", "layouts", "kernargs", "kernargs_by_name")
		return &fixFlags{Plugins: kong.Plugins{options.values.Interface()}, options: options}
	},
}

type fixFlags struct {
	File string `arg:"" help:"Assembly, or - for standard input."`

	Output  string `short:"o" placeholder:"FILE" xor:"output" help:"Write the new file here, atomically. It may be the input."`
	Diff    bool   `xor:"output" help:"Print a unified diff, and not the new file."`
	Format  string `default:"text" enum:"text,json" help:"text, or json for the route's whole reply."`
	Objdump string `placeholder:"PATH" env:"LDSPERF_OBJDUMP" help:"The llvm-objdump that decodes data words among the code."`

	kong.Plugins
	Kernarg []string `placeholder:"OFFSET=N" aliases:"kernargs" group:"Options of the analysis:" help:"The value of a kernel's argument, by its offset in bytes or by its name. May be repeated."`

	options *optionFlags
}

func (f *fixFlags) run(ctx context.Context, s *session) (int, error) {
	request, overrides, err := f.request(ctx, s)
	var reply ldsperf.FixReply
	if err == nil {
		reply, err = ldsperf.Fix(ctx, request)
	}
	if err != nil {
		return 0, f.explain(ctx, err)
	}
	reply.Warnings = append(reply.Warnings, overrides...)
	if err := f.write(s, &reply); err != nil {
		return 0, err
	}
	if slices.ContainsFunc(reply.Kernels, func(k ldsperf.FixedKernel) bool { return k.After.Summary.Errors > 0 }) {
		return Failed, nil
	}
	return Passed, nil
}

// request also returns a warning for each flag that contradicts what Triton recorded beside the file.
func (f *fixFlags) request(ctx context.Context, s *session) (request ldsperf.FixRequest, overrides []ldsperf.Warning, err error) {
	if err := setOptions(&request, f.options, f.Kernarg); err != nil {
		return request, nil, err
	}
	request.Objdump, request.FileName = f.Objdump, render.Plain(shownPath(f.File))
	launch := request.AuditRequest()
	if err := launch.CheckOptions(ctx); err != nil {
		return request, nil, err
	}
	if launch.Assembly, err = f.read(s); err == nil {
		launch, overrides, err = withTritonLaunch(launch, f.File)
	}
	if err != nil {
		return request, nil, fmt.Errorf("%s: %w", shownPath(f.File), withoutPath(err))
	}
	request.SetAuditRequest(launch)
	return request, overrides, nil
}

// read keeps every byte of the file, unless that is in UTF-16, which no assembler reads.
func (f *fixFlags) read(s *session) (string, error) {
	stream := s.In
	if f.File != standardInput {
		file, err := os.Open(f.File)
		if err != nil {
			return "", err
		}
		defer file.Close()
		stream = file
	}
	content, err := readWhole(stream)
	if err == nil && !bytes.HasPrefix(content, []byte("\ufeff")) {
		content, err = readWhole(asUTF8(bytes.NewReader(content)))
	}
	if err == nil && !ldsperf.IsBinary(content) {
		err = checkIsAssembly(f.File, content, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	}
	return string(content), err
}

func (f *fixFlags) explain(ctx context.Context, err error) error {
	found := fault(err)
	if found == nil {
		return err
	}
	if found.Pointer != "/assembly" {
		return errors.New(f.options.explain(ctx, found))
	}
	if found.Line > 0 {
		return fmt.Errorf("%s:%d: %s", shownPath(f.File), found.Line, found.DetailFor(ctx))
	}
	return fmt.Errorf("%s: %s", shownPath(f.File), found.DetailFor(ctx))
}

func (f *fixFlags) write(s *session, reply *ldsperf.FixReply) error {
	toFile := f.Output != "" && f.Output != "-"
	if toFile {
		if err := replaceFile(f.Output, reply.Assembly); err != nil {
			return fmt.Errorf("%s cannot be written: %w", f.Output, withoutPath(err))
		}
	}
	switch {
	case f.Format == "json":
		if err := json.MarshalWrite(s.out, reply, jsonOptions); err != nil {
			return err
		}
		return s.out.WriteByte('\n')
	case f.Diff:
		fmt.Fprint(s.out, reply.Diff)
	case !toFile:
		fmt.Fprint(s.out, reply.Assembly)
	}
	if err := s.out.Flush(); err != nil {
		return err
	}
	render.Fix(s.Err, shownPath(f.File), reply)
	return nil
}

// replaceFile writes a file atomically. A link is followed, and a device or a pipe is written to, since neither must be replaced.
func replaceFile(path, text string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, []byte(text), 0o666)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return renameio.WriteFile(path, []byte(text), 0o666)
}
