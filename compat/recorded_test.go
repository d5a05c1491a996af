package compat

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
)

// repliesFile has a line for each case: its name, a tab, and its status and digest.
// Those that are no longer the release's end in " corrected".
const repliesFile = "testdata/replies.txt"

// releasedFields has each field of the release's replies, as "ROUTE /path/*/field".
// It also has each object that holds such fields, with a slash at its end.
type releasedFields map[string]bool

func readReleasedFields() releasedFields {
	fields := releasedFields{}
	for _, line := range readLines(surfaceFile) {
		if field, isReply := strings.CutPrefix(line, "reply "); isReply && !strings.Contains(field, " = ") {
			fields[field], fields[field[:strings.LastIndex(field, "/")+1]] = true, true
		}
	}
	return fields
}

// view is a reply as a caller of the release sees it: the same bytes, less the fields that were added since.
func (f releasedFields) view(r request, status int, reply []byte) []byte {
	if status != http.StatusOK || r.accept != jsonType {
		return reply
	}
	return f.appendReleased(nil, jsontext.NewDecoder(bytes.NewReader(reply)), r.route()+" ")
}

func (f releasedFields) appendReleased(out []byte, dec *jsontext.Decoder, path string) []byte {
	kind := dec.PeekKind()
	isList := kind == '['
	// An object with no declared fields, such as a graph, is kept whole.
	hasDeclaredFields := isList && f[path+"/*/"] || kind == '{' && f[path+"/"]
	if !hasDeclaredFields {
		return append(out, must(dec.ReadValue())...)
	}
	out = append(out, must(dec.ReadToken()).String()...)
	for separator := ""; dec.PeekKind() != ']' && dec.PeekKind() != '}'; {
		name, label := "*", ""
		if !isList {
			name = must(dec.ReadToken()).String()
			label = `"` + name + `":`
		}
		if !isList && !f[path+"/"+name] {
			must(dec.ReadValue())
			continue
		}
		out = f.appendReleased(append(out, separator+label...), dec, path+"/"+name)
		separator = ","
	}
	return append(out, must(dec.ReadToken()).String()...)
}

func TestOnlyAddedFieldsAreDropped(t *testing.T) {
	const reply = `{"arch":"a","added":[1],"results":[{"ways":2,"added":{"ways":3},"cycles":4}]}`
	got := readReleasedFields().view(request{path: "/lds/analyze", accept: jsonType}, http.StatusOK, []byte(reply))
	if want := `{"arch":"a","results":[{"ways":2,"cycles":4}]}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestRecordedReplies(t *testing.T) {
	fields, requests := readReleasedFields(), sharedRequests(t)
	ask := func(s server, r request) (digest, text string) {
		status, reply := s.post(r)
		reply = fields.view(r, status, reply)
		return fmt.Sprintf("%d %.5x", status, sha256.Sum256(reply)), string(reply)
	}
	var present, released server = startPresent(t), ""
	if *release != "" {
		released = startRelease(t)
	}
	recorded := map[string]string{}
	if *record {
		for _, r := range requests {
			recorded[r.name], _ = ask(released, r)
		}
		writeReplies(t, recorded)
		return
	}
	for _, line := range readLines(repliesFile) {
		name, digest, _ := strings.Cut(line, "\t")
		recorded[name] = digest
	}

	const mostExplained = 5
	var changed []string
	compared := 0
	for _, r := range requests {
		want, isRecorded := recorded[r.name]
		if !isRecorded { // The shared folder has gained a case.
			continue
		}
		compared++
		got, text := ask(present, r)
		switch {
		case strings.HasPrefix(want, got):
		case *accept != "" && regexp.MustCompile(*accept).MatchString(r.name):
			recorded[r.name] = got + " corrected"
		case len(changed) >= mostExplained:
			changed = append(changed, r.name)
		case released != "":
			changed = append(changed, r.name)
			_, before := ask(released, r)
			t.Errorf("%s (-release +now):\n%.3000s", r.name, cmp.Diff(strings.ReplaceAll(before, "},", "},\n"), strings.ReplaceAll(text, "},", "},\n")))
		default:
			changed = append(changed, r.name)
			t.Errorf("%s: got %s, recorded %s\nPOST %s\n%.500s\nnow gives\n%.1000s", r.name, got, want, r.path, r.body, text)
		}
	}
	if *accept != "" {
		writeReplies(t, recorded)
	}
	if changed != nil {
		t.Errorf("%d replies changed; see doc.go for -release and -accept:\n%.6000s", len(changed), strings.Join(changed, "\n"))
	}
	if compared != len(recorded) {
		t.Errorf("%d cases were compared, and %d are recorded", compared, len(recorded))
	}
}

func writeReplies(t *testing.T, recorded map[string]string) {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		lines = append(lines, name+"\t"+recorded[name])
	}
	writeLines(t, repliesFile, lines)
}
