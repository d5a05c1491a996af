package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"ldsperf"
	"ldsperf/internal/diag"
)

var auditCommand = command{
	name:    "audit",
	summary: "Find the conflicts, faulty waits and hazards of compiled kernels.",
	examples: `  ldsperf audit build/
  ldsperf audit ~/.triton/cache --kernel 'attn*'
  ldsperf audit libgemm.so --arch MI300X --workgroup 128x2 --kernarg 16=32
  ldsperf audit build/ --write-baseline ldsperf-baseline.json
  ldsperf audit build/ --baseline ldsperf-baseline.json --fail-on error,bank_conflict

The exit status is 0 for a pass, 1 for findings, and 2 if some input could not be analysed.`,
	flags: func() runner {
		options := newOptionFlags[ldsperf.AuditRequest]("assembly", "kernargs", "kernargs_by_name")
		return &auditFlags{Plugins: kong.Plugins{options.values.Interface()}, options: options}
	},
}

type auditFlags struct {
	Paths []string `arg:"" name:"path" help:"Assembly, disassembly, code objects, bundles, host objects, libraries, executables, folders of them, or - for standard input."`

	Format        string   `default:"text" enum:"text,json,sarif" help:"text, json or sarif."`
	All           bool     `help:"Show every finding in the text, and not only the worst."`
	Time          bool     `help:"Show each kernel's occupancy and predicted time, and what bounds its loops."`
	Listing       bool     `help:"Show each kernel's full report, with every instruction."`
	FailOn        []string `default:"error" placeholder:"WHAT" help:"The severities and rules that give status 1, or none (default error). A severity includes the graver ones."`
	Baseline      string   `placeholder:"FILE" xor:"baseline" help:"Fail only on findings that are new or worse since this file was written."`
	WriteBaseline string   `placeholder:"FILE" xor:"baseline" help:"Record today's findings, and fail on none."`
	Objdump       string   `placeholder:"PATH" env:"LDSPERF_OBJDUMP" help:"The llvm-objdump that decodes binaries. By default, the newest on PATH or under ROCm."`

	kong.Plugins
	Kernarg []string `placeholder:"OFFSET=N" aliases:"kernargs" group:"Options of the analysis:" help:"The value of a kernel's argument, by its offset in bytes or by its name. May be repeated."`

	options *optionFlags
}

func (f *auditFlags) run(ctx context.Context, s *session) (int, error) {
	request, err := f.request(ctx)
	if fault := fault(err); fault != nil {
		err = errors.New(f.options.explain(ctx, fault))
	}
	if err != nil {
		return 0, err
	}
	gate, err := newGate(f.FailOn, f.Baseline, f.WriteBaseline)
	if err != nil {
		return 0, err
	}
	folder, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	c := newCollector(s, f, gate, newReport(s, f, folder))
	defer c.progress.stop()
	inputs := findInputs(f.Paths, s.In)
	gate.expect(inputs)
	for result := range auditAll(ctx, inputs, request) {
		if err := c.take(ctx, result); err != nil {
			return 0, err
		}
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return c.finish()
}

// request turns the flags into options, and refuses bad ones before any file is read.
func (f *auditFlags) request(ctx context.Context) (request ldsperf.AuditRequest, err error) {
	if err := setOptions(&request, f.options, f.Kernarg); err != nil {
		return request, err
	}
	request.Objdump, request.FindingsOnly = f.Objdump, f.Format == "text" && !f.Time && !f.Listing
	return request, request.CheckOptions(ctx)
}

// setOptions gives a request the flags that were given, and the values of --kernarg.
func setOptions(request interface{ SetOption(name, text string) error }, options *optionFlags, kernargs []string) error {
	for _, option := range options.given() {
		text := fmt.Sprint(option.value)
		if pairs, isList := option.value.([]string); isList {
			text = strings.ReplaceAll(strings.Join(pairs, ","), "=", ":")
		}
		if err := request.SetOption(option.name, text); err != nil {
			return err
		}
	}
	for _, given := range kernargs {
		pair, option := strings.TrimSpace(strings.Replace(given, "=", ":", 1)), "kernargs_by_name"
		if strings.IndexByte(pair, ':') < 1 {
			return fmt.Errorf("--kernarg: %s is not an argument and its value, such as 16=32 or n=32", diag.Quote(given))
		}
		if strings.ContainsAny(pair[:1], "-0123456789") {
			option = "kernargs"
		}
		if err := request.SetOption(option, pair); err != nil {
			return err
		}
	}
	return nil
}
