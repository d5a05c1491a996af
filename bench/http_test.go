package bench

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"ldsperf/internal/testenv/service"
)

// serve starts the real program and returns its URL.
func serve(b *testing.B) string { return service.Start(b, service.Build(b)).URL }

// post sends a body and returns the reply, which must be a 200.
func post(b *testing.B, url string, body []byte) []byte {
	b.Helper()
	response, err := http.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	reply := bytes.NewBuffer(make([]byte, 0, response.ContentLength+bytes.MinRead))
	if _, err := io.Copy(reply, response.Body); err != nil || response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %v %.500s", response.Status, err, reply)
	}
	return reply.Bytes()
}
