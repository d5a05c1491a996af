package api

import (
	"encoding/base64"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/binaries"
)

const auditPath = "/assembly/analyze"

func TestABinaryAsTheBodyOrInJSON(t *testing.T) {
	object := binaries.Link(t, binaries.Assemble(t, testenv.Run(t, "", "cat", "../../examples/kernel.s"), "gfx942"))
	bundle := binaries.Compress(binaries.Bundle(binaries.Entry{TargetID: "gfx942", Content: object}), 3, binaries.Zstd)
	for _, body := range []string{string(object), string(bundle), `{"binary": "` + base64.StdEncoding.EncodeToString(object) + `"}`} {
		post(t, auditPath, body).has(`{"arch": "gfx942", "kernels": [{"name": "neighbour_sums", "summary": {"conflict_cycles": 124, "missing_waits": 1}}]}`)
	}
	post(t, auditPath, string(object[:100])).is(http.StatusBadRequest)

	// The program that is run is the operator's choice alone.
	post(t, auditPath+"?objdump=/bin/true", string(object)).is(http.StatusUnprocessableEntity)
	post(t, auditPath, `{"assembly": "s_endpgm", "arch": "gfx942", "Objdump": "/bin/true"}`).is(http.StatusUnprocessableEntity)

	without := New(Config{Objdump: "/no/such/program"})
	refused := exchange(t, without, newRequest(http.MethodPost, auditPath, string(object))).is(http.StatusUnprocessableEntity)
	if !strings.Contains(refused.Body.String(), "--objdump") {
		t.Errorf("got %s", refused.Body)
	}
	exchange(t, without, newRequest(http.MethodPost, auditPath+"?arch=gfx942", "s_endpgm")).is(http.StatusOK)
}

func TestForms(t *testing.T) {
	send := func(cut int, fields ...string) reply {
		var body strings.Builder
		form := multipart.NewWriter(&body)
		for i := 0; i < len(fields); i += 2 {
			if name, isFile := strings.CutPrefix(fields[i], "@"); isFile {
				must(must(form.CreateFormFile(name, "kernel")).Write([]byte(fields[i+1])))
			} else if err := form.WriteField(name, fields[i+1]); err != nil {
				t.Fatal(err)
			}
		}
		form.Close()
		return post(t, auditPath, body.String()[:body.Len()-cut], "Content-Type", form.FormDataContentType())
	}
	const code = "v_lshlrev_b32 v1, 7, v0\nds_read_b32 v2, v1"
	const want = `{"kernels": [{"workgroup": [128, 1, 1], "lds": [{"line": 2, "ways": 32}]}]}`
	send(0, "arch", "gfx942", "@upload", "\ufeff"+code, "workgroup", "128").has(want)
	send(0, "@file", string(binaries.Assemble(t, code, "gfx942")), "workgroup", "128").has(want)
	send(0, "arch", "gfx942").is(http.StatusUnprocessableEntity)
	send(0, "@a", code, "@b", code, "arch", "gfx942").is(http.StatusUnprocessableEntity)
	send(0, "@a", code, "arch", "gfx942", "arch", "gfx950").is(http.StatusUnprocessableEntity)
	send(70, "arch", "gfx942", "@a", code).is(http.StatusBadRequest)
}
