package document

import (
	"bufio"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// WriteYAML writes a document in rocRoller's layout, whatever layout it was read from.
// The YAML library is not used: it would need the whole document as its own nodes, a second time.
func (v *Value) WriteYAML(w io.Writer) error {
	out := yamlWriter{bufio.NewWriter(w)}
	out.put("---\n")
	out.block(v, 0, false)
	out.put("...\n")
	return out.Flush()
}

type yamlWriter struct{ *bufio.Writer }

func (w yamlWriter) put(parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part) // Flush reports the first error
	}
}

// fieldDepth is the depth of an element's fields. Each is written on one line, as is each row of incidence.
const fieldDepth = 4

// block writes the items of a list or an object, a line each. With afterDash, the first line has been begun by the enclosing list's dash.
func (w yamlWriter) block(v *Value, depth int, afterDash bool) {
	for i := range v.Items {
		item := &v.Items[i]
		if i > 0 || !afterDash {
			w.put(strings.Repeat("  ", depth))
		}
		if v.Shape == Object {
			w.put(yamlKey(item.Key), ":")
		} else {
			w.put("-")
		}
		switch {
		case len(item.Items) == 0 || depth+1 == fieldDepth || v.Shape == List && v.Key == "incidence":
			w.put(" ")
			w.inline(item, false)
			w.put("\n")
		case v.Shape == Object:
			w.put("\n")
			w.block(item, depth+1, false)
		default:
			w.put(" ")
			w.block(item, depth+1, true)
		}
	}
}

func (w yamlWriter) inline(v *Value, inBrackets bool) {
	begin, end := "[", "]"
	switch v.Shape {
	case List:
	case Object:
		begin, end = "{", "}"
	case String:
		w.put(yamlString(v.Text, inBrackets))
		return
	default:
		w.put(v.Text)
		return
	}
	w.put(begin)
	for i := range v.Items {
		if i > 0 {
			w.put(", ")
		}
		if v.Shape == Object {
			w.put(yamlKey(v.Items[i].Key), ": ")
		}
		w.inline(&v.Items[i], true)
	}
	w.put(end)
}

func yamlKey(key string) string {
	if isDecimal(key) {
		return key
	}
	return yamlString(key, true)
}

var (
	// plainText is what rocRoller leaves unquoted, and every YAML reader takes for a string: names, and display text such as 1:U32.
	plainText = regexp.MustCompile(`\A([A-Za-z_]|[0-9][0-9.]*:[A-Z])([ :]?[\w.,()-])*\z`)
	keywords  = map[string]bool{"null": true, "true": true, "false": true, "yes": true, "no": true, "on": true, "off": true, "y": true, "n": true}
)

func yamlString(s string, inBrackets bool) string {
	if !plainText.MatchString(s) || len(s) <= len("false") && keywords[strings.ToLower(s)] || inBrackets && strings.ContainsAny(s, ",:") {
		return strconv.Quote(s) // each of Go's escapes is also YAML's
	}
	return s
}
