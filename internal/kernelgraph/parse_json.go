package kernelgraph

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"ldsperf/internal/diag"
)

// jsonStart tells JSON from YAML in flow style by its first key being quoted.
var jsonStart = regexp.MustCompile(`\A\s*\{\s*["}]`)

type jsonParser struct {
	*jsontext.Decoder
	values int
}

func parseJSON(ctx context.Context, input []byte) (*value, error) {
	// Repeated keys are left to checkKeys, so that they get the same answer as in YAML.
	p := jsonParser{Decoder: jsontext.NewDecoder(contextReader{ctx, bytes.NewReader(input)}, jsontext.AllowDuplicateNames(true))}
	document := new(value)
	err := p.parse(document, 0)
	offset := p.InputOffset()
	if err == nil {
		if _, err = p.ReadToken(); errors.Is(err, io.EOF) {
			return document, nil
		}
		err = errors.New("there is more after the graph")
	}
	if _, ok := errors.AsType[*diag.Error](err); ok {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err, offset = syntax.Err, syntax.ByteOffset
	}
	return nil, diag.OnLine(diag.Malformedf("the body is not valid JSON: %v", err), lineAt(input, int(offset)))
}

func lineAt(input []byte, offset int) int {
	return 1 + bytes.Count(input[:min(offset, len(input))], []byte{'\n'})
}

func (p *jsonParser) parse(v *value, depth int) error {
	if p.values++; p.values > MaxValues {
		return errTooManyValues
	}
	token, err := p.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '{':
		v.shape = object
		if err := p.parseItems(v, depth, '}'); err != nil {
			return err
		}
		return v.checkKeys()
	case '[':
		v.shape = list
		return p.parseItems(v, depth, ']')
	case '"':
		v.shape = text
	case '0':
		v.shape = number
	case 't', 'f':
		v.shape = boolean
	}
	v.text = token.String()
	return nil
}

func (p *jsonParser) parseItems(v *value, depth int, end jsontext.Kind) error {
	if depth == MaxNesting {
		return errTooDeep
	}
	for p.PeekKind() != end {
		var item value
		if v.shape == object {
			name, err := p.ReadToken()
			if err != nil {
				return err
			}
			item.key = name.String()
			if err := checkKeyLength(item.key); err != nil {
				return err
			}
		}
		if isOrderTable(depth, v.key, item.key) {
			if err := p.SkipValue(); err != nil {
				return err
			}
			continue
		}
		v.items = append(v.items, item)
		if err := p.parse(&v.items[len(v.items)-1], depth+1); err != nil {
			return v.underLast(err)
		}
	}
	_, err := p.ReadToken()
	return err
}
