package api

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

// FuzzRoutes holds every POST route to its promise: whatever the body, no 500, and the same bytes twice.
func FuzzRoutes(f *testing.F) {
	routes := []struct{ path, example string }{
		{"/lds/analyze", "analyze.json"}, {"/lds/simulate", "simulate.json"}, {"/lds/optimize", "optimize.json"}, {"/waitcount", "waitcount.json"},
		{"/schedule", "schedule.json"}, {"/assembly/analyze", "kernel.s"}, {"/graph/deduplicate", "deduplicate.yaml"}, {"/assembly/fix", "fix.json"},
		{"/assembly/compare", "compare.json"},
	}
	for i, r := range routes {
		f.Add(uint8(i), i%2 == 0, must(os.ReadFile("../../examples/"+r.example)))
	}
	f.Add(uint8(4), false, []byte(streams(`'annotate': true, 'procedure': 'search',`,
		`{'lock': 'm0'}, 's_mov_b32 m0, 0', {`+fill+`, 'lds': 1}, {'unlock': true}, {'sync': 'a', 'wait': {'drain': ['ds']}}, 's_endpgm'`,
		`{'lock': 'branch'}, '1:', 's_cbranch_scc1 1b', {'unlock': 'branch'}, {'sync': 'a', 'text': 's_barrier', 'lds': [1]}, '// c', 's_nop 1'`)))
	f.Fuzz(func(t *testing.T, route uint8, asText bool, body []byte) {
		sendTwice(t, routes[int(route)%len(routes)].path, asText, body)
	})
}

// FuzzStreams gets past the JSON: | parts the streams, and a line may begin with the mark of a lock, an unlock or a sync.
func FuzzStreams(f *testing.F) {
	f.Add(uint8(5), []byte("@a top:\nds_read_b32 v1, v0\n@b s_cbranch_scc1 top\ns_endpgm|@a\n+3 s_cmp_eq_u32 s0, 0\n-\n@b"))
	f.Add(uint8(6), []byte("+0 s_and_saveexec_b64 s[4:5], vcc\ns_cbranch_execz 1f\n1:\n- s_or_b64 exec, exec, s[4:5]|v_mov_b32 v2, v3\ns_waitcnt 0"))
	f.Fuzz(func(t *testing.T, options uint8, text []byte) {
		var list []object
		for stream := range bytes.SplitSeq(text, []byte("|")) {
			entries := []object{}
			for line := range bytes.Lines(stream) {
				entry := object{}
				switch {
				case len(line) > 1 && line[0] == '@':
					entry["sync"], line = string(line[1:2]), line[2:]
				case len(line) > 1 && line[0] == '+':
					entry["lock"], line = []string{"branch", "m0", "vcc", "scc"}[line[1]%4], line[2:]
				case line[0] == '-':
					entry["unlock"], line = true, line[1:]
				}
				entry["text"], entries = string(line), append(entries, entry)
			}
			list = append(list, object{"instructions": entries})
		}
		request := marshal(object{
			"streams": list, "arch": []string{"gfx942", "gfx908", "gfx1030", "gfx1250"}[options/12%4], "model": []string{"rocroller", "hardware"}[options/6%2],
			"procedure": []string{"sequential", "round_robin", "random", "cooperative", "priority", "search"}[options%6],
		})
		if r := sendTwice(t, "/schedule", false, []byte(request)); r.Code == http.StatusOK {
			entries := 0
			for _, stream := range list {
				entries += len(stream["instructions"].([]object))
			}
			if rows := len(reply{t, r}.schedule().Rows); rows != entries {
				t.Fatalf("%d rows for %d entries", rows, entries)
			}
		}
	})
}

func sendTwice(t *testing.T, path string, asText bool, body []byte) *httptest.ResponseRecorder {
	// Requests that are merely large are the load benchmark's concern.
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	var replies [2]*httptest.ResponseRecorder
	for i := range replies {
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(body))
		replies[i] = httptest.NewRecorder()
		if asText {
			request.Header.Set("Accept", "text/plain, text/vnd.graphviz")
		}
		if shared().ServeHTTP(replies[i], request); replies[i].Code == http.StatusInternalServerError {
			t.Fatalf("%s: got 500", path)
		}
	}
	if ctx.Err() == nil && !bytes.Equal(replies[0].Body.Bytes(), replies[1].Body.Bytes()) {
		t.Fatalf("%s: two replies differ:\n%.2000s\n%.2000s", path, replies[0].Body, replies[1].Body)
	}
	return replies[0]
}
