package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ldsperf"
	"ldsperf/internal/diag"
	"ldsperf/internal/render"
	"ldsperf/internal/tracefile"
)

// fileRequest is the request of a route that takes a file.
type fileRequest interface {
	SetOption(name, text string) error
	UnmarshalJSON(text []byte) error
}

// readFile takes a JSON request, a form, or the file itself as the body. Each may have options in the query.
// Unless the body is JSON, the file goes to setFile, with its byte-order mark if it has one.
func (c *call) readFile(request fileRequest, setFile func(content []byte)) (err error) {
	if err := c.allowForMacros(); err != nil {
		return err
	}
	if err := readQuery(request, c.request.URL.RawQuery); err != nil {
		return err
	}
	boundary, isForm := formBoundary(c.request)
	c.isJSON = !isForm && bytes.HasPrefix(bytes.TrimSpace(c.body), []byte("{")) && !tracefile.Is(string(c.body[:min(len(c.body), tracefile.LongestStart)]))
	switch {
	case isForm:
		err = readForm(request, setFile, c.body, boundary)
	case c.isJSON:
		err = decodeWithFile(request, c.body)
	default:
		setFile(withMark(c.body, c.hadMark))
	}
	c.body = nil
	return err
}

// allowForMacros takes the route's whole weight, since macros can make any file a long one. A small request finds that out as it reports its work.
func (c *call) allowForMacros() error {
	if c.isSmall() {
		return nil
	}
	return c.becomeHeavy(c.route.cost.most)
}

const byteOrderMark = "\ufeff"

func withMark(text []byte, hadMark bool) []byte {
	if hadMark {
		return append([]byte(byteOrderMark), text...)
	}
	return text
}

// aboutFile takes the pointer off a fault in a file that is no field of the body.
func (c *call) aboutFile(err error) error {
	if fault, ok := errors.AsType[*ldsperf.Error](err); ok && !c.isJSON && (fault.Pointer == "/assembly" || fault.Pointer == "/binary") {
		fault.Pointer = ""
	}
	return err
}

func audit(c *call) error {
	request := ldsperf.AuditRequest{Objdump: c.server.config.Objdump}
	if err := c.readFile(&request, func(content []byte) { setFile(&request, content) }); err != nil {
		return err
	}
	reply, err := ldsperf.Audit(c.ctx, request)
	if err != nil {
		return c.aboutFile(err)
	}
	for i := range reply.Kernels {
		c.items += len(reply.Kernels[i].Rows)
	}
	c.reply.limit = maxAuditReplyBytes
	return c.writeReply(&reply, func(w io.Writer) { render.Audit(w, &reply) })
}

func setFile(request *ldsperf.AuditRequest, content []byte) {
	if ldsperf.IsBinary(content) {
		request.Binary = content
	} else {
		request.Assembly = string(content)
	}
}

func fix(c *call) error {
	request := ldsperf.FixRequest{Objdump: c.server.config.Objdump}
	if err := c.readFile(&request, func(content []byte) { request.Assembly = string(content) }); err != nil {
		return err
	}
	reply, err := ldsperf.Fix(c.ctx, request)
	if err != nil {
		return c.aboutFile(err)
	}
	c.items = len(reply.Kernels)
	for i := range reply.Kernels {
		c.server.metrics.countFix(&reply.Kernels[i])
	}
	return c.writeReply(&reply, func(w io.Writer) { fmt.Fprint(w, reply.Assembly) })
}

func compare(c *call) error {
	request := ldsperf.CompareRequest{Objdump: c.server.config.Objdump}
	if err := c.allowForMacros(); err != nil {
		return err
	}
	if err := c.decode(&request); err != nil {
		return err
	}
	reply, err := ldsperf.CompareFiles(c.ctx, request)
	if err != nil {
		return err
	}
	c.items = len(reply.Variants)
	return c.writeReply(&reply, func(w io.Writer) { render.Comparison(w, &reply) })
}

// decodeWithFile tells a caller who left the file out that there are two ways to send it.
func decodeWithFile(request fileRequest, body []byte) error {
	if err := request.UnmarshalJSON(body); err != nil {
		return err
	}
	var given struct {
		Assembly isGiven `json:"assembly"`
		Binary   isGiven `json:"binary"`
	}
	if err := json.Unmarshal(body, &given); err != nil || bool(given.Assembly || given.Binary) {
		return err
	}
	return &ldsperf.Error{Code: "required", Pointer: "/assembly", Detail: "assembly is required: give the file's text, or send the file itself as the body"}
}

// isGiven notes that a field has a value, and keeps nothing of it.
type isGiven bool

func (g *isGiven) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*g = dec.PeekKind() != 'n'
	return dec.SkipValue()
}

func readQuery(request fileRequest, raw string) error {
	// The "+" of a target id such as gfx942:xnack+ is not a blank.
	query, err := url.ParseQuery(strings.ReplaceAll(raw, "+", "%2B"))
	if err != nil {
		return malformed("the query cannot be read: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if len(query[name]) > 1 {
			return givenTwice(name)
		}
		if err := request.SetOption(name, query.Get(name)); err != nil {
			return err
		}
	}
	return nil
}

func givenTwice(option string) error {
	const longestPointer = 80
	pointer := jsontext.Pointer("").AppendToken(option[:min(len(option), longestPointer)])
	return &ldsperf.Error{Code: "bad_value", Pointer: string(pointer), Detail: "the option " + diag.Quote(option) + " is given twice"}
}
