package api

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	mediaJSON     = "application/json"
	mediaText     = "text/plain"
	mediaYAML     = "application/yaml"
	mediaGraphviz = "text/vnd.graphviz"

	maxReplyBytes = 64 * mebibyte
	// An audit's findings repeat what its other lists say, at up to one and a half times their length.
	// This leaves those lists as much room as any other reply has.
	maxAuditReplyBytes = 160 * mebibyte
)

var replyOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// replyBuffer holds a reply until it is whole, so that a failure can still set the status.
// It keeps parts of paceBytes, so a long reply is never copied to make room.
type replyBuffer struct {
	full  [][]byte
	last  []byte
	limit int
	err   error
}

func (b *replyBuffer) len() int { return len(b.full)*paceBytes + len(b.last) }

func (b *replyBuffer) Write(p []byte) (int, error) {
	if b.err == nil && b.len()+len(p) > b.limit {
		b.err = tooLarge("a reply may have %d MiB; split the request, or ask for less detail", b.limit/mebibyte)
	}
	if b.err != nil {
		return 0, b.err
	}
	for rest := p; len(rest) > 0; {
		if len(b.last) == paceBytes {
			b.full, b.last = append(b.full, b.last), make([]byte, 0, paceBytes)
		}
		fits := min(len(rest), paceBytes-len(b.last))
		if needed := len(b.last) + fits; needed > cap(b.last) && len(b.last) > 0 { // append would grow it by only a quarter
			b.last = append(make([]byte, 0, min(4*needed, paceBytes)), b.last...)
		}
		b.last, rest = append(b.last, rest[:fits]...), rest[fits:]
	}
	return len(p), nil
}

func (c *call) writeJSON(value any) error {
	if err := json.MarshalWrite(&c.reply, value, replyOptions); err != nil {
		return err
	}
	_, err := c.reply.Write([]byte{'\n'})
	return err
}

// deliver sends the reply, timing out a client that does not keep taking it.
func (c *call) deliver(w http.ResponseWriter) {
	// Where the transfers' pool is full, the work's weight goes on covering the reply.
	if c.holdForTransfer(c.reply.len()) == nil {
		c.work.release()
	}
	writeHead(w, http.StatusOK, c.format, c.reply.len())
	control, end := http.NewResponseController(w), time.Now().Add(c.server.config.Timeout)
	for _, part := range append(c.reply.full, c.reply.last) {
		now := time.Now()
		_ = control.SetWriteDeadline(now.Add(min(c.server.config.StallTimeout, end.Sub(now))))
		if _, err := w.Write(part); err != nil {
			return
		}
	}
}

func send(w http.ResponseWriter, status int, mediaType string, body []byte) {
	writeHead(w, status, mediaType, len(body))
	_, _ = w.Write(body) // a caller who has left cannot be told
}

func writeHead(w http.ResponseWriter, status int, mediaType string, length int) {
	if strings.HasPrefix(mediaType, "text/") {
		mediaType += "; charset=utf-8"
	}
	header := w.Header()
	header["Content-Type"], header["Content-Length"] = []string{mediaType}, []string{strconv.Itoa(length)}
	w.WriteHeader(status)
}

// writeReply writes a reply as JSON, or has it rendered if the caller asked for text.
func (c *call) writeReply(reply any, render func(io.Writer)) error {
	if c.format != mediaText {
		return c.writeJSON(reply)
	}
	render(&c.reply)
	return c.reply.err
}
