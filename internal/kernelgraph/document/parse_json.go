package document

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

func parseJSON(ctx context.Context, input []byte) (*Value, error) {
	// Repeated keys are left to checkKeys, so that they get the same answer as in YAML.
	p := jsonParser{Decoder: jsontext.NewDecoder(contextReader{ctx, bytes.NewReader(input)}, jsontext.AllowDuplicateNames(true))}
	root := new(Value)
	err := p.parse(root, 0)
	offset := p.InputOffset()
	if err == nil {
		if _, err = p.ReadToken(); errors.Is(err, io.EOF) {
			return root, nil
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
	return nil, diag.OnLine(diag.Malformedf("%s is not valid JSON: %v", diag.TheInput, err), lineAt(input, int(offset)))
}

func lineAt(input []byte, offset int) int {
	return 1 + bytes.Count(input[:min(offset, len(input))], []byte{'\n'})
}

func (p *jsonParser) parse(v *Value, depth int) error {
	p.values++
	if p.values > MaxValues {
		return errTooManyValues
	}
	token, err := p.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '{':
		v.Shape = Object
		if err := p.parseItems(v, depth, '}'); err != nil {
			return err
		}
		return v.checkKeys()
	case '[':
		v.Shape = List
		return p.parseItems(v, depth, ']')
	case '"':
		v.Shape = String
	case '0':
		v.Shape = Number
	case 't', 'f':
		v.Shape = Boolean
	}
	v.Text = token.String()
	return nil
}

func (p *jsonParser) parseItems(v *Value, depth int, end jsontext.Kind) error {
	if depth == MaxNesting {
		return errTooDeep
	}
	for p.PeekKind() != end {
		var item Value
		if v.Shape == Object {
			name, err := p.ReadToken()
			if err != nil {
				return err
			}
			item.Key = name.String()
			if err := checkKeyLength(item.Key); err != nil {
				return err
			}
		}
		if isOrderTable(depth, v.Key, item.Key) {
			if err := p.SkipValue(); err != nil {
				return err
			}
			continue
		}
		v.Items = append(v.Items, item)
		if err := p.parse(&v.Items[len(v.Items)-1], depth+1); err != nil {
			return v.underLast(err)
		}
	}
	_, err := p.ReadToken()
	return err
}
