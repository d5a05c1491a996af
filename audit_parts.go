package ldsperf

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ldsperf/internal/asmfile"
	"ldsperf/internal/check"
	"ldsperf/internal/diag"
	"ldsperf/internal/ir"
	"ldsperf/internal/objfile"
)

// AuditFile is a file of text or a binary, which stays where it is.
type AuditFile struct {
	Content *io.SectionReader
	// PickOnly makes the request's Arch refuse a text for another target, which it would otherwise override.
	// That suits a file that was found in a folder, beside those for other targets.
	PickOnly bool
}

// AuditPart is some of a file's kernels, ready to be audited. It no longer needs the file.
type AuditPart struct {
	request *AuditRequest
	options check.Options
	read    func(context.Context) (*asmfile.File, error)
}

// MaxTextBytes is the most assembly that SplitAudit reads, since it holds all of a text in memory. A binary may have any length.
const MaxTextBytes = 256 << 20

// SplitAudit divides the audit of a file into parts, and visits them in order. It is for files that are over the limits
// of one request: those apply to each kernel instead, and a binary is read one code object at a time. The visitor
// may audit the parts on other goroutines. The request gives the options, and its own Assembly and Binary are ignored.
//
// An error, which may come after some parts, is that of the visitor or says why the rest of the file cannot be read.
func SplitAudit(ctx context.Context, request AuditRequest, file AuditFile, visit func(AuditPart) error) error {
	_, err := call(ctx, &request, func(ctx context.Context, r *AuditRequest) (none struct{}, err error) {
		options, err := r.options()
		if err != nil {
			return none, err
		}
		options.AnyLength, options.PickOnly = true, file.PickOnly
		head := make([]byte, objfile.MagicBytes)
		n, _ := file.Content.ReadAt(head, 0) // A failure comes back when the whole is read.
		if objfile.IsBinary(head[:n]) {
			return none, objfile.Split(ctx, file.Content, options.Options, func(b *objfile.Batch) error {
				return visit(AuditPart{request: r, options: options, read: b.Read})
			})
		}
		return none, splitText(ctx, file.Content, options.Options, func(part *asmfile.File) error {
			return visit(AuditPart{request: r, options: options, read: func(context.Context) (*asmfile.File, error) { return part, nil }})
		})
	})
	return err
}

// CheckOptions reports a fault in the request's options, so that a caller with many files can find it before reading any.
func (r *AuditRequest) CheckOptions(ctx context.Context) error {
	_, err := call(ctx, r, func(_ context.Context, r *AuditRequest) (check.Options, error) { return r.options() })
	return err
}

// splitText visits each kernel of a text. The first has the warnings of the whole.
func splitText(ctx context.Context, content *io.SectionReader, options asmfile.Options, visit func(*asmfile.File) error) error {
	if content.Size() > MaxTextBytes {
		return diag.TooLargef("the file is not in a binary format that is known, and a text may have %d MiB", MaxTextBytes>>20)
	}
	var text strings.Builder
	text.Grow(int(content.Size()))
	if _, err := io.Copy(&text, transform.NewReader(io.NewSectionReader(content, 0, content.Size()), unicode.BOMOverride(transform.Nop))); err != nil {
		return err
	}
	whole, err := asmfile.Read(ctx, text.String(), options)
	if err != nil {
		return err
	}
	for i, k := range whole.Kernels {
		part := &asmfile.File{GPU: k.GPU.ID, Kernels: []*ir.Kernel{k}, Trace: whole.Trace}
		if i == 0 {
			part.Uncalled, part.Warnings = whole.Uncalled, whole.Warnings
		}
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}

// Audit reports on the part's kernels. There may be none, in a part that has only warnings.
// If some cannot be audited, the error names the first of them, and the reply still has the others.
func (p AuditPart) Audit(ctx context.Context) (AuditReply, error) {
	file, err := p.read(ctx)
	if err != nil {
		return AuditReply{}, publicError(ctx, err)
	}
	reply := newAuditReply(ctx, &check.Report{GPU: file.GPU, Uncalled: file.Uncalled, Warnings: file.Warnings}, false)
	var failure error
	unknownLoops := map[Warning]int{} // A kernel by itself gets no other warning.
	for _, k := range file.Kernels {
		one, err := p.request.auditKernels(ctx, &asmfile.File{GPU: k.GPU.ID, Kernels: []*ir.Kernel{k}, Trace: file.Trace}, p.options)
		if err == nil {
			one.Kernels[0].Digest = codeDigest(k)
			reply.Kernels = append(reply.Kernels, one.Kernels[0])
			for _, warning := range one.Warnings {
				unknownLoops[warning]++
			}
		} else if failure == nil {
			failure = publicError(ctx, inKernel(err, k))
		}
	}
	for _, warning := range slices.SortedFunc(maps.Keys(unknownLoops), func(a, b Warning) int { return strings.Compare(a.Message, b.Message) }) {
		if unknownLoops[warning] == len(reply.Kernels) {
			reply.Warnings = append(reply.Warnings, warning)
		}
	}
	return reply, failure
}

func inKernel(err error, k *ir.Kernel) error {
	fault, ok := errors.AsType[*diag.Error](err)
	if !ok || k.Name == "" {
		return err
	}
	named := *fault
	named.Detail = "in " + diag.Quote(ir.ShortName(k.Name)) + ": " + fault.Detail
	return &named
}
