package api

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ldsperf/internal/diag"
	"ldsperf/internal/work"
)

// route is all that a POST route declares. Its handler reads the call's body and writes its reply.
type route struct {
	cost    cost
	formats []string // that it can reply in, the default first
	handle  func(*call) error
}

var jsonOrText = []string{mediaJSON, mediaText}

// call is one request to a route.
type call struct {
	server  *Server
	route   route
	ctx     context.Context
	request *http.Request

	body    []byte // unpacked, as UTF-8
	hadMark bool   // the body began with UTF-8's byte-order mark
	isJSON  bool   // set by the routes whose body may also be a file
	format  string // of the reply
	reply   replyBuffer
	items   int // of work, for the metrics

	weight int64 // the memory that the route's cost allows for this body
	units  int   // of work, as the library has reported them
	// The call holds a share of the transfers' pool while bytes move, and of another pool while it works.
	transfer, work claim
}

// serve reads, admits, handles and answers a route's requests.
func (s *Server) serve(path string, r route) http.HandlerFunc {
	bodyBytes, items := s.metrics.bodyBytes.WithLabelValues(path), s.metrics.items.WithLabelValues(path)
	return func(w http.ResponseWriter, request *http.Request) {
		ctx, cancel := context.WithTimeout(request.Context(), s.config.Timeout)
		defer cancel()
		c := &call{server: s, route: r, request: request, format: negotiate(request, r.formats), reply: replyBuffer{limit: maxReplyBytes}}
		c.ctx = work.WithMeter(diag.WithWording(ctx, wordingFor(request)), c)
		defer c.transfer.release()
		defer c.work.release()

		err := c.receive(w)
		if err == nil {
			bodyBytes.Observe(float64(len(c.body)))
			err = c.run()
		}
		w.Header()["Vary"] = varyAccept
		if err != nil {
			c.work.release()
			reword(c.ctx, err)
			if writeProblem(w, err) == http.StatusInternalServerError {
				s.config.Logger.Error("request failed", "id", w.Header().Get(requestIDHeader), "route", path, "error", err)
			}
			return
		}
		items.Add(float64(c.items))
		c.deliver(w)
	}
}

func (c *call) run() (err error) {
	c.weight = c.route.cost.weight(len(c.body))
	if c.work, err = c.server.admission.admit(c.ctx, c.weight); err != nil {
		return err
	}
	c.transfer.release() // the work's weight includes the body
	c.hadMark = bytes.HasPrefix(c.body, []byte(byteOrderMark))
	if c.body, err = asUTF8(c.body); err != nil {
		return err
	}
	err = c.route.handle(c)
	c.body = nil
	return cmp.Or(c.reply.err, err)
}

// asUTF8 follows a byte-order mark, and leaves a body that has none as it is.
func asUTF8(body []byte) ([]byte, error) {
	body, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if err != nil {
		return nil, malformed("the body is not text: %v", err)
	}
	return body, nil
}

func negotiate(request *http.Request, formats []string) string {
	accept := request.Header.Get("Accept")
	if accept == "" || accept == "*/*" {
		return formats[0]
	}
	return cmp.Or(goautoneg.Negotiate(strings.ToLower(accept), formats), formats[0])
}
