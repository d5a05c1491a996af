package api

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

const (
	maxBodyBytes = 32 * mebibyte
	// A body or reply of up to freeBytes needs no admission, since a connection's own buffers are about as large.
	freeBytes = 64 << 10
	// A client must send or take paceBytes within each stall timeout.
	paceBytes = 256 << 10
)

var (
	errBodyTooLarge = tooLarge("a body may have %d MiB, unpacked; split the request", maxBodyBytes/mebibyte)
	errStalled      = refusal{http.StatusRequestTimeout, "stalled", "the body arrived too slowly"}
	errEncoding     = refusal{http.StatusUnsupportedMediaType, "unknown_encoding", "Content-Encoding may be gzip, or absent"}
)

// receive reads the body, and claims its memory from the transfers' pool as it arrives.
func (c *call) receive(w http.ResponseWriter) error {
	wire := &pacedReader{call: c, control: http.NewResponseController(w)}
	err := c.unpack(wire)
	if err == nil {
		// The server goes on reading, to see whether the caller leaves.
		_ = wire.control.SetReadDeadline(time.Time{})
		return nil
	}
	c.body = nil
	c.transfer.release()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errStalled
	}
	// Many clients send everything before they read, and would see a reset in place of the refusal.
	awaitsContinue := wire.total == 0 && c.request.Header.Get("Expect") != ""
	if !awaitsContinue {
		_, _ = io.CopyN(io.Discard, wire, 4*maxBodyBytes)
	}
	if status, _ := classify(err); status == http.StatusInternalServerError {
		return malformed("the body cannot be read: %v", err)
	}
	return err
}

func (c *call) unpack(wire io.Reader) error {
	size := c.request.ContentLength
	if size > maxBodyBytes {
		return errBodyTooLarge
	}
	switch strings.ToLower(c.request.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip", "x-gzip":
		unpacked, err := gzip.NewReader(io.LimitReader(wire, maxBodyBytes))
		if err != nil {
			return err
		}
		wire, size = unpacked, -1
	default:
		return errEncoding
	}
	if size < 0 {
		size = maxBodyBytes
	}
	return c.fill(wire, int(size))
}

// fill reads a body of at most so many bytes. The buffer grows with what has
// arrived, not with what was promised, so a stalled client holds little.
func (c *call) fill(source io.Reader, most int) error {
	for {
		if len(c.body) == cap(c.body) {
			if len(c.body) > most {
				return errBodyTooLarge
			}
			size := nextBodySize(len(c.body), most+1)
			if err := c.holdForTransfer(size); err != nil {
				return err
			}
			c.body = append(make([]byte, 0, size), c.body...)
		}
		n, err := source.Read(c.body[len(c.body):cap(c.body)])
		c.body = c.body[:len(c.body)+n]
		if err == io.EOF && len(c.body) <= most {
			return nil
		}
		if err != nil && err != io.EOF {
			return err
		}
	}
}

// nextBodySize is at most four times what has arrived. The sizes are counted down from the
// last, so that all the buffers before it come to a third of it, however long the body is.
func nextBodySize(arrived, last int) int {
	size := last
	for size > max(4*arrived, 16<<10) {
		size = (size + 3) / 4
	}
	if arrived < freeBytes {
		return min(size, freeBytes) // The body may end before it needs admission.
	}
	return size
}

func (c *call) holdForTransfer(bytes int) (err error) {
	c.transfer.release()
	if bytes > freeBytes {
		c.transfer, err = c.server.admission.transfers.try(int64(bytes))
	}
	return err
}

// pacedReader times out a client that does not keep sending.
type pacedReader struct {
	call    *call
	control *http.ResponseController
	total   int // bytes read so far
	due     int // the total at which the deadline is next renewed
}

func (p *pacedReader) Read(buffer []byte) (int, error) {
	if p.total >= p.due {
		deadline := time.Now().Add(p.call.server.config.StallTimeout)
		if end, _ := p.call.ctx.Deadline(); end.Before(deadline) {
			deadline = end
		}
		_ = p.control.SetReadDeadline(deadline) // fails only where there is no connection to stall
		p.due = p.total + paceBytes
	}
	n, err := p.call.request.Body.Read(buffer)
	p.total += n
	return n, err
}
