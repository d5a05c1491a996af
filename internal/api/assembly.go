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
)

// audit takes a JSON request, or the file itself as the body. Either may have options in the query.
func audit(c *call) error {
	// Macros can make any file a long one. A small request finds that out as it reports its work.
	if !c.isSmall() {
		if err := c.becomeHeavy(c.route.cost.most); err != nil {
			return err
		}
	}
	var request ldsperf.AuditRequest
	if err := readQuery(&request, c.request.URL.RawQuery); err != nil {
		return err
	}
	isJSON := bytes.HasPrefix(bytes.TrimSpace(c.body), []byte("{"))
	if !isJSON {
		request.Assembly = string(c.body)
	} else if err := decodeAudit(&request, c.body); err != nil {
		return err
	}
	c.body = nil

	reply, err := ldsperf.Audit(c.ctx, request)
	if fault, ok := errors.AsType[*ldsperf.Error](err); ok && !isJSON && fault.Pointer == "/assembly" {
		fault.Pointer = "" // The file is the whole body.
	}
	if err != nil {
		return err
	}
	for i := range reply.Kernels {
		c.items += len(reply.Kernels[i].Rows)
	}
	return c.writeReply(&reply, func(w io.Writer) { render.Audit(w, &reply) })
}

// decodeAudit tells a caller who left the file out that there are two ways to send it.
func decodeAudit(request *ldsperf.AuditRequest, body []byte) error {
	if err := request.UnmarshalJSON(body); err != nil || request.Assembly != "" {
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
			const longestPointer = 80
			pointer := jsontext.Pointer("").AppendToken(name[:min(len(name), longestPointer)])
			return &ldsperf.Error{Code: "bad_value", Pointer: string(pointer), Detail: "the option " + diag.Quote(name) + " is given twice"}
		}
		if err := request.SetOption(name, query.Get(name)); err != nil {
			return err
		}
	}
	return nil
}
