// Package document reads and writes the text of a kernel graph: rocRoller's YAML, or the same structure in JSON.
//
// A document is a tree of [Value]s, which keeps the order of keys and the digits of numbers, so fields that nobody
// reads are written back as they came. Reading bounds the memory that a text can take, drops the orderTable
// unread, and refuses the parts of YAML that JSON cannot carry. What the fields mean is for package kernelgraph.
package document

import (
	"context"
	"io"
	"unicode/utf8"

	"ldsperf/internal/diag"
)

// The limits on a document.
const (
	MaxValues  = 3_000_000 // maps, lists and scalars
	MaxNesting = 200
)

// Parse reads one document. It is JSON if it starts with a brace and a quoted key, and otherwise YAML.
func Parse(ctx context.Context, input []byte) (*Value, error) {
	if !utf8.Valid(input) {
		return nil, diag.Malformedf("%s is not UTF-8 text; if it is compressed, %s", diag.TheInput, diag.Decompress)
	}
	if jsonStart.Match(input) {
		return parseJSON(ctx, input)
	}
	return parseYAML(ctx, input)
}

// contextReader stops a parser, which takes no context, when the context ends.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
