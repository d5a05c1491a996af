package tritonlayout

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ldsperf/internal/diag"
)

// Limits on the text of layouts.
const (
	MaxLayoutBytes      = 4 << 10
	MaxDefinitionsBytes = 4 << 20 // a whole .ttgir
	maxDepth            = 16
	maxNumber           = 1 << 20
)

// Definitions are the aliases that an IR file opens with: for each #name, the text that it stands for.
// One is read only when a layout uses it, so those of no concern here, such as locations, do no harm.
type Definitions map[string]string

var definition = regexp.MustCompile(`(?m)^[ \t\x{feff}]*(#[\w.$]+)[ \t]*=`)

// ParseDefinitions finds the lines of the form "#name = …" in any text.
func ParseDefinitions(text string) (Definitions, error) {
	if len(text) > MaxDefinitionsBytes {
		return nil, diag.Invalidf("out_of_range", "definitions has %d bytes, and may have %d; give only the IR's \"#name = …\" lines", len(text), MaxDefinitionsBytes)
	}
	definitions := Definitions{}
	for at := definition.FindStringSubmatchIndex(text); at != nil; {
		name, rest := text[at[2]:at[3]], text[at[1]:]
		body := rest
		if at = definition.FindStringSubmatchIndex(rest); at != nil {
			body = rest[:at[0]]
		}
		if earlier, found := definitions[name]; found && firstLine(earlier) != firstLine(body) && strings.Contains(firstLine(body), "<") {
			return nil, diag.Invalidf(badLayout, "%s is defined twice, in different ways; give the definitions of one kernel", diag.Quote(name))
		}
		definitions[name], text = body[:min(len(body), MaxLayoutBytes)], rest
	}
	return definitions, nil
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// The codes of errors.
const (
	badLayout   = "bad_layout"         // Triton would not accept it either, or it does not fit the request
	unsupported = "unsupported_layout" // it may be right, but is not modelled
)

// value is a number, a truth value, a list or an attribute.
type value struct {
	number    int // 0 or 1 for a truth value
	list      []value
	isList    bool
	attribute *attribute
}

// attribute is a layout as it is written: #ttg.kind<arguments, {fields}>.
type attribute struct {
	name      string  // as written
	kind      string  // in lower case, with no dialect
	arguments []value // those with no name. A pad, 64:+8, is a list of two.
	fields    []field
	err       error // the first fault met in reading the fields
}

type field struct {
	name string
	value
	isRead bool
}

// parser reads one layout's text, or one definition's.
type parser struct {
	rest        string
	definitions Definitions
	depth       int
	budget      *int // bytes of definitions that may still be read, since aliases of aliases could multiply
}

var typeOfTile = regexp.MustCompile(`^\s*(tensor|!ttg\.memdesc)<`)

func parse(text string, definitions Definitions) (*attribute, error) {
	if len(text) > MaxLayoutBytes {
		return nil, diag.Invalidf(badLayout, "the layout has %d bytes, and may have %d", len(text), MaxLayoutBytes)
	}
	p := parser{rest: strings.TrimPrefix(text, "\ufeff"), definitions: definitions, budget: new(MaxLayoutBytes)}
	if at := definition.FindStringIndex(p.rest); at != nil && strings.TrimSpace(p.rest[:at[0]]) == "" {
		p.rest = p.rest[at[1]:] // A definition's whole line stands for its layout.
	}
	if typeOfTile.MatchString(p.rest) {
		return nil, diag.Invalidf(badLayout, "this is a tile's whole type; give only the layout in it, which starts with #")
	}
	start := p
	v, err := p.value()
	switch {
	case err != nil:
		return nil, err
	case v.attribute == nil:
		return nil, start.want("a layout such as #ttg.blocked<{…}>")
	case strings.TrimSpace(p.rest) != "":
		return nil, p.want("the end of the layout")
	}
	return v.attribute, nil
}

func (p *parser) want(what string) error {
	if rest := strings.TrimSpace(p.rest); rest != "" {
		return diag.Invalidf(badLayout, "want %s at %s", what, diag.Quote(rest))
	}
	return diag.Invalidf(badLayout, "want %s, but the layout ends", what)
}

// take skips a token if it comes next.
func (p *parser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

func (p *parser) word() string {
	p.rest = strings.TrimSpace(p.rest)
	rest := strings.TrimLeftFunc(p.rest, func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("#_.$-", r)
	})
	word := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return word
}

func (p *parser) value() (v value, err error) {
	if p.depth++; p.depth > maxDepth {
		return v, diag.Invalidf(badLayout, "the layout is nested more than %d deep, or a definition refers to itself", maxDepth)
	}
	defer func() { p.depth-- }()

	if p.take("[") {
		v.isList = true
		return v, p.until("]", func() error {
			item, err := p.value()
			v.list = append(v.list, item)
			return err
		})
	}
	start := *p
	word := p.word()
	for p.take("::") { // a namespace of C++
		word = p.word()
	}
	switch {
	case strings.EqualFold(word, "true"):
		return value{number: 1}, nil
	case strings.EqualFold(word, "false"):
		return value{}, nil
	case word != "" && p.take("<"):
		v.attribute, err = p.attribute(word, ">")
		return v, err
	case word != "" && p.take("("):
		v.attribute, err = p.attribute(word, ")")
		return v, err
	case strings.HasPrefix(word, "#"):
		return p.alias(word)
	}
	if v.number, err = strconv.Atoi(word); err != nil || v.number > maxNumber || v.number < -maxNumber {
		return v, start.want("a layout, a list or a number of at most " + strconv.Itoa(maxNumber))
	}
	if p.take(":") && p.take("+") {
		pad, err := p.value()
		return value{isList: true, list: []value{v, pad}}, err
	}
	return v, nil
}

// until reads items up to a closing bracket. The commas between them are optional, as one is in a padded layout.
func (p *parser) until(closer string, item func() error) error {
	for !p.take(closer) {
		if p.rest == "" {
			return p.want(strconv.Quote(closer))
		}
		if err := item(); err != nil {
			return err
		}
		p.take(",")
	}
	return nil
}

func (p *parser) alias(name string) (value, error) {
	text, found := p.definitions[name]
	if !found {
		return value{}, diag.Invalidf(badLayout, "%s is not defined; put its line from the top of the IR in definitions", diag.Quote(name))
	}
	inner := *p
	inner.rest = strings.TrimSpace(text)
	v, err := inner.value()
	if *p.budget -= len(text) - len(inner.rest); err == nil && *p.budget < 0 {
		err = diag.Invalidf(badLayout, "the definitions that %s uses come to more than %d bytes", diag.Quote(name), MaxLayoutBytes)
	}
	return v, err
}

func (p *parser) attribute(name, closer string) (*attribute, error) {
	a := &attribute{name: name, kind: strings.ToLower(name[strings.LastIndexAny(name, "#.")+1:])}
	item := func() error {
		next := *p
		key := next.word()
		isField := key != "" && next.take("=")
		if isField {
			*p = next
		}
		if isField && a.find(key) != nil {
			return diag.Invalidf(badLayout, "%s has %s twice", diag.Quote(name), diag.Quote(key))
		}
		if isField && next.take("{") { // No field that is known has fields of its own.
			return a.unknownField(key)
		}
		v, err := p.value()
		if isField {
			a.fields = append(a.fields, field{name: key, value: v})
		} else {
			a.arguments = append(a.arguments, v)
		}
		return err
	}
	err := p.until(closer, func() error {
		if p.take("{") {
			return p.until("}", item)
		}
		return item()
	})
	p.take("{}") // A CuTe swizzle is often written as an object.
	return a, err
}

func (a *attribute) find(name string) *field {
	if i := slices.IndexFunc(a.fields, func(f field) bool { return strings.EqualFold(f.name, name) }); i >= 0 {
		return &a.fields[i]
	}
	return nil
}
