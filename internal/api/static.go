package api

import (
	"io/fs"
	"net/http"
	"strings"

	"github.com/swaggest/swgui/v5emb"

	"ldsperf/internal/web"
)

func fixed(mediaType string, body []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, mediaType, body) })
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

func apiReference() http.Handler { return v5emb.New("ldsperf", "/openapi.yaml", "/docs/") }
