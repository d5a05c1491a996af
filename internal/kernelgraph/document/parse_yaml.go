package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"ldsperf/internal/diag"
)

func parseYAML(ctx context.Context, input []byte) (*Value, error) {
	input = withoutVersion(input)
	shorter, line := withoutOrderTable(input)
	root, err := loadYAML(ctx, shorter)
	if err == nil && line > 0 && !hasOrderTableAt(root, line) {
		root, err = loadYAML(ctx, input)
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok && fault.Kind == diag.Malformed && len(input) > 0 && !bytes.ContainsAny(input, "\r\n") {
		return nil, diag.Malformedf("%s. It is all on one line: %s", fault.Detail, diag.KeepLineBreaks)
	}
	if err != nil {
		return nil, err
	}
	document := new(Value)
	if err := document.fromYAML(root, 0); err != nil {
		return nil, err
	}
	return document, ctx.Err()
}

var versionDirective = regexp.MustCompile(`\A(?:\s|#.*\n)*(%)YAML +1\.2\s`)

// withoutVersion makes a comment of "%YAML 1.2": the library reads that version, but refuses its directive.
func withoutVersion(input []byte) []byte {
	if at := versionDirective.FindSubmatchIndex(input); at != nil {
		return slices.Concat(input[:at[2]], []byte("#"), input[at[3]:])
	}
	return input
}

// loadYAML parses the one document of a text.
func loadYAML(ctx context.Context, input []byte) (*yaml.Node, error) {
	if err := checkYAMLSize(input); err != nil {
		return nil, err
	}
	var tooDeep error // the library keeps only the text of what its callback returns
	loader, err := yaml.NewLoader(contextReader{ctx, bytes.NewReader(input)},
		yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
			if depth > MaxNesting {
				tooDeep = errTooDeep
			}
			return tooDeep
		}))))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		err := loader.Load(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, diag.Malformedf("%s is empty or only comments; send a kernel graph in YAML or JSON", diag.TheInput)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, cmp.Or(ctx.Err(), explainYAML(err, tooDeep))
		case document.Content[0].Tag == "!!null": // a stray "---"
		case root != nil:
			return nil, diag.OnLine(diag.Invalidf("several_documents", "a second YAML document starts here; send one graph at a time"), document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func explainYAML(err, cause error) error {
	message, line := err.Error(), 0
	if fault, ok := errors.AsType[*yaml.LoadError](err); ok {
		message, line = fault.Message, fault.Mark.Line
		if fault.ContextMsg != "" {
			message += fmt.Sprintf(" (%s from line %d)", fault.ContextMsg, fault.ContextMark.Line)
		}
	}
	return diag.OnLine(cmp.Or(cause, diag.Malformedf("%s is not valid YAML: %.200s", diag.TheInput, message)), line)
}

func (v *Value) fromYAML(node *yaml.Node, depth int) error {
	v.Line = cmp.Or(v.Line, int32(node.Line))
	if err := checkPlainData(node); err != nil {
		return err
	}
	if node.Kind == yaml.ScalarNode {
		return v.fromScalar(node)
	}
	if depth == MaxNesting {
		return diag.OnLine(errTooDeep, node.Line)
	}
	v.Shape = List
	stride := 1 // a map's content alternates keys and values
	if node.Kind == yaml.MappingNode {
		v.Shape, stride = Object, 2
	}
	v.Items = make([]Value, 0, len(node.Content)/stride)
	for i := 0; i < len(node.Content); i += stride {
		var item Value
		if v.Shape == Object {
			key := node.Content[i]
			if err := checkYAMLKey(key); err != nil {
				return err
			}
			item.Key, item.Line = key.Value, int32(key.Line)
		}
		if isOrderTable(depth, v.Key, item.Key) {
			continue
		}
		v.Items = append(v.Items, item)
		if err := v.Items[len(v.Items)-1].fromYAML(node.Content[i+stride-1], depth+1); err != nil {
			return v.underLast(err)
		}
	}
	if v.Shape == Object {
		return v.checkKeys()
	}
	return nil
}

// checkPlainData refuses the parts of YAML that rocRoller never writes and JSON cannot carry.
func checkPlainData(node *yaml.Node) (err error) {
	switch {
	case node.Kind == yaml.AliasNode:
		err = diag.Invalidf("yaml_alias", "YAML aliases are not accepted; write out the value of %s", diag.Quote("*"+node.Value))
	case node.Style&yaml.TaggedStyle != 0:
		err = diag.Invalidf("yaml_tag", "YAML tags are not accepted; remove %s", diag.Quote(node.Tag))
	default:
		return nil
	}
	return diag.OnLine(err, node.Line)
}

func checkYAMLKey(key *yaml.Node) error {
	err := cmp.Or(checkPlainData(key), checkKeyLength(key.Value))
	switch {
	case err != nil:
	case key.Kind != yaml.ScalarNode:
		err = diag.Invalidf("wrong_type", "a key must be a string or a number")
	case key.Tag == "!!merge":
		err = diag.Invalidf("yaml_alias", "YAML aliases and merges are not accepted; write out the fields that << stands for")
	default:
		return nil
	}
	return diag.OnLine(err, key.Line)
}

var jsonNumber = regexp.MustCompile(`\A-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?\z`)

func isJSONNumber(s string) bool {
	return s != "" && s[0] <= '9' && (isDecimal(s) || jsonNumber.MatchString(s))
}

// isDecimal recognises a whole number without a sign or leading zeros.
func isDecimal(s string) bool {
	return s == "0" || s != "" && s[0] != '0' && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

func (v *Value) fromScalar(node *yaml.Node) error {
	v.Shape, v.Text = String, node.Value
	switch {
	case node.Style != 0: // quoted
	case isJSONNumber(node.Value):
		v.Shape = Number
	case node.Tag == "!!null":
		v.Shape, v.Text = Null, "null"
	case node.Tag == "!!bool":
		v.Shape, v.Text = Boolean, strings.ToLower(node.Value)
	case node.Tag == "!!int" || node.Tag == "!!float":
		// 0x10, +1 and .5 are respelt for JSON. It has no spelling for .inf and .nan.
		var decoded any
		if err := node.Decode(&decoded); err != nil {
			return v.Errorf("wrong_type", "%s is not a number", diag.Quote(node.Value))
		}
		v.Shape = Number
		if f, ok := decoded.(float64); !ok || !math.IsInf(f, 0) && !math.IsNaN(f) {
			v.Text = fmt.Sprint(decoded)
		}
	}
	return nil
}
