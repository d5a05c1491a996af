package api

import (
	"bytes"
	"errors"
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

// audit takes a JSON request, a form, or the file itself as the body. Each may have options in the query.
func audit(c *call) error {
	// Macros can make any file a long one. A small request finds that out as it reports its work.
	if !c.isSmall() {
		if err := c.becomeHeavy(c.route.cost.most); err != nil {
			return err
		}
	}
	request := ldsperf.AuditRequest{Objdump: c.server.config.Objdump}
	if err := readQuery(&request, c.request.URL.RawQuery); err != nil {
		return err
	}
	var err error
	boundary, isForm := formBoundary(c.request)
	isJSON := !isForm && bytes.HasPrefix(bytes.TrimSpace(c.body), []byte("{")) && !tracefile.Is(string(c.body[:min(len(c.body), tracefile.LongestStart)]))
	switch {
	case isForm:
		err = readForm(&request, c.body, boundary)
	case isJSON:
		err = decodeAudit(&request, c.body)
	default:
		setFile(&request, c.body)
	}
	c.body = nil
	if err != nil {
		return err
	}

	reply, err := ldsperf.Audit(c.ctx, request)
	if fault, ok := errors.AsType[*ldsperf.Error](err); ok && !isJSON && (fault.Pointer == "/assembly" || fault.Pointer == "/binary") {
		fault.Pointer = "" // The file is no field of the body.
	}
	if err != nil {
		return err
	}
	for i := range reply.Kernels {
		c.items += len(reply.Kernels[i].Rows)
	}
	return c.writeReply(&reply, func(w io.Writer) { render.Audit(w, &reply) })
}

func setFile(request *ldsperf.AuditRequest, content []byte) {
	if ldsperf.IsBinary(content) {
		request.Binary = content
	} else {
		request.Assembly = string(content)
	}
}

// decodeAudit tells a caller who left the file out that there are two ways to send it.
func decodeAudit(request *ldsperf.AuditRequest, body []byte) error {
	if err := request.UnmarshalJSON(body); err != nil || request.Assembly != "" || request.Binary != nil {
		return err
	}
	var given struct {
		Assembly *string `json:"assembly"`
	}
	if err := json.Unmarshal(body, &given); err != nil || given.Assembly != nil {
		return err
	}
	return &ldsperf.Error{Code: "required", Pointer: "/assembly", Detail: "assembly is required: give the file's text, or send the file itself as the body"}
}

func readQuery(request *ldsperf.AuditRequest, raw string) error {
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
