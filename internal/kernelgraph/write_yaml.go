package kernelgraph

import (
	"bufio"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// WriteYAML writes the graph in rocRoller's layout, whatever layout it was read from.
// The YAML library is not used: it would need the whole document as its own nodes, a second time.
func (g *Graph) WriteYAML(w io.Writer) error {
	out := yamlWriter{bufio.NewWriter(w)}
	out.put("---\n")
	out.block(g.document(), 0, false)
	out.put("...\n")
	return out.Flush()
}

type yamlWriter struct{ *bufio.Writer }

func (w yamlWriter) put(parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part) // Flush reports the first error
	}
}

// fieldDepth is that of an element's fields. Each is written on one line, as is each row of incidence.
const fieldDepth = 4

// block writes the items of a list or an object, a line each. If begun, a dash already stands on the first.
func (w yamlWriter) block(v *value, depth int, begun bool) {
	for i := range v.items {
		item := &v.items[i]
		if i > 0 || !begun {
			w.put(strings.Repeat("  ", depth))
		}
		if v.shape == object {
			w.put(yamlKey(item.key), ":")
		} else {
			w.put("-")
		}
		switch {
		case len(item.items) == 0 || depth+1 == fieldDepth || v.shape == list && v.key == incidenceKey:
			w.put(" ")
			w.inline(item, false)
			w.put("\n")
		case v.shape == object:
			w.put("\n")
			w.block(item, depth+1, false)
		default:
			w.put(" ")
			w.block(item, depth+1, true)
		}
	}
}

func (w yamlWriter) inline(v *value, inBrackets bool) {
	begin, end := "[", "]"
	switch v.shape {
	case list:
	case object:
		begin, end = "{", "}"
	case text:
		w.put(yamlString(v.text, inBrackets))
		return
	default:
		w.put(v.text)
		return
	}
	w.put(begin)
	for i := range v.items {
		if i > 0 {
			w.put(", ")
		}
		if v.shape == object {
			w.put(yamlKey(v.items[i].key), ": ")
		}
		w.inline(&v.items[i], true)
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
