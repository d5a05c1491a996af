package api

import (
	"bytes"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"

	"github.com/swaggest/swgui/v5emb"

	"ldsperf/internal/web"
)

func fixed(mediaType string, body []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, mediaType, body) })
}

// lazy builds a reply when it is first asked for, so that a server starts quickly and holds only what it needs.
func lazy(mediaType string, build func() []byte) http.Handler {
	body := sync.OnceValue(build)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, mediaType, body()) })
}

const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

func page() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if name == "" {
			name = "static/index.html"
		}
		if info, err := fs.Stat(web.Files, name); err != nil || info.IsDir() {
			writeProblem(w, refusal{http.StatusNotFound, "no_such_route", "the page has no such file"})
			return
		}
		w.Header().Set("Content-Security-Policy", pagePolicy)
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeFileFS(w, r, web.Files, name)
	})
}

// apiReference is Swagger UI, with a link back to the page, for which that has no setting.
func apiReference() http.Handler {
	swagger := v5emb.New("ldsperf", "/openapi.yaml", "/docs/")
	index := lazy("text/html", func() []byte {
		const link = `<a href="/" style="display: block; padding: 12px 20px; font: 600 14px system-ui, sans-serif">← Back to ldsperf</a>`
		written := httptest.NewRecorder()
		swagger.ServeHTTP(written, &http.Request{URL: &url.URL{Path: "/docs/"}})
		return bytes.Replace(written.Body.Bytes(), []byte("<body>"), []byte("<body>"+link), 1)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.TrimSuffix(r.URL.Path, "/") == "/docs" {
			index.ServeHTTP(w, r)
		} else {
			swagger.ServeHTTP(w, r)
		}
	})
}
