package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"

	"ldsperf"
	"ldsperf/internal/ir"
	"ldsperf/internal/render"
)

var compareCommand = command{
	name:    "compare",
	summary: "Rank variants of a kernel by their predicted time for the same work.",
	examples: `  ldsperf compare tile128.s tile256.s
  ldsperf compare ~/.triton/cache --kernel 'matmul*'
  ldsperf compare variants/ --memory-latency-cycles 750 --memory-bytes-per-cycle 14

The exit status is 0, or 2 if some input could not be analysed.`,
	flags: func() runner {
		options := newOptionFlags[ldsperf.AuditRequest]("assembly", "activity", "detail", "layouts", "kernargs", "kernargs_by_name")
		return &compareFlags{Plugins: kong.Plugins{options.values.Interface()}, options: options}
	},
}

type compareFlags struct {
	Paths []string `arg:"" name:"path" help:"Files or folders, as for audit. Each kernel in them is a variant."`

	Format  string `default:"text" enum:"text,json" help:"text or json."`
	Objdump string `placeholder:"PATH" env:"LDSPERF_OBJDUMP" help:"The llvm-objdump that decodes binaries. By default, the newest on PATH or under ROCm."`

	kong.Plugins
	Kernarg []string `placeholder:"OFFSET=N" aliases:"kernargs" group:"Options of the analysis:" help:"The value of a kernel's argument, by its offset in bytes or by its name. May be repeated."`

	options *optionFlags
}

func (f *compareFlags) run(ctx context.Context, s *session) (int, error) {
	analysis := auditFlags{Objdump: f.Objdump, Kernarg: f.Kernarg, options: f.options}
	request, err := analysis.request(ctx)
	if fault := fault(err); fault != nil {
		err = errors.New(f.options.explain(ctx, fault))
	}
	if err != nil {
		return 0, err
	}
	found, status := variants{inText: map[string]bool{}}, Passed
	for result := range auditAll(ctx, findInputs(f.Paths, s.In), request) {
		for i := range result.reply.Kernels {
			found.add(result.input, &result.reply.Kernels[i])
		}
		if problem := f.explain(ctx, result); problem != "" {
			fmt.Fprintln(s.Err, render.Plain(problem))
			status = NotAnalysed
		}
		if result.isLast {
			found.endFile()
		}
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if len(found.list) == 0 {
		return 0, errors.New("there is no kernel to compare")
	}
	comparison := ldsperf.Compare(found.list)
	if f.Format == "text" {
		render.Comparison(s.out, &comparison)
		return status, nil
	}
	if err := json.MarshalWrite(s.out, &comparison, jsonOptions); err != nil {
		return status, err
	}
	return status, s.out.WriteByte('\n')
}

// explain words a result's error. A file that was only found in a folder need not have a kernel that is wanted.
func (f *compareFlags) explain(ctx context.Context, r result) string {
	fault := fault(r.err)
	switch {
	case r.err == nil:
		return ""
	case fault == nil:
		return fmt.Sprintf("%s: error: %v", r.input.path, r.err)
	case r.input.inFolder && (fault.Code == "unknown_kernel" || fault.Code == "absent_target" || fault.Code == "no_code"):
		return ""
	case fault.Line > 0:
		return fmt.Sprintf("%s:%d: error: %s", r.input.path, fault.Line, f.options.explain(ctx, fault))
	}
	return fmt.Sprintf("%s: error: %s", r.input.path, f.options.explain(ctx, fault))
}

// variants gathers the kernels to compare.
type variants struct {
	list      []ldsperf.Variant
	fileStart int             // where those of the current file begin
	inText    map[string]bool // the kernels whose assembly has been seen, by folder and digest
}

// add leaves out functions, and a binary that was built from the assembly beside it.
func (v *variants) add(in *input, k *ldsperf.Kernel) {
	key := filepath.Dir(in.path) + "\x00" + k.Digest
	if k.Function || in.inFolder && in.isBinary && v.inText[key] {
		return
	}
	v.inText[key] = v.inText[key] || !in.isBinary
	v.list = append(v.list, ldsperf.Variant{Name: in.path, Kernel: k.ForComparison()})
}

// endFile tells apart the kernels of a file that has several.
func (v *variants) endFile() {
	own := v.list[v.fileStart:]
	v.fileStart = len(v.list)
	if len(own) < 2 {
		return
	}
	for i := range own {
		k := own[i].Kernel
		own[i].Name += ":" + cmp.Or(ir.ShortName(k.Name), fmt.Sprint(i+1))
		if own[0].Kernel.Arch != own[len(own)-1].Kernel.Arch {
			own[i].Name += ":" + k.Arch
		}
	}
}
