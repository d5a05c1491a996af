// Package api serves ldsperf over HTTP. It reads each request, admits it by
// cost, calls the library's function for the route, and writes the reply or problem.
package api

import (
	"cmp"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"ldsperf"
)

// Config is a server's settings. A zero field takes its default.
type Config struct {
	Logger       *slog.Logger
	MemoryBytes  int64         // that the process may use; admission shares it out
	Timeout      time.Duration // for a whole request
	QueueTimeout time.Duration // for a request to be admitted
	StallTimeout time.Duration // for a client to send or take each part of a body
	Objdump      string        // the path of llvm-objdump
}

// The defaults of Config.
const (
	DefaultMemoryBytes  = 1536 << 20
	DefaultTimeout      = 30 * time.Second
	DefaultQueueTimeout = 3 * time.Second
	DefaultStallTimeout = 5 * time.Second
)

// Server is the service's HTTP handler.
type Server struct {
	config    Config
	router    *chi.Mux
	metrics   *metrics
	admission *admission

	unready, closing atomic.Bool
}

// New builds a server.
func New(config Config) *Server {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.MemoryBytes = cmp.Or(config.MemoryBytes, DefaultMemoryBytes)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.QueueTimeout = cmp.Or(config.QueueTimeout, DefaultQueueTimeout)
	config.StallTimeout = cmp.Or(config.StallTimeout, DefaultStallTimeout)

	s := &Server{config: config, router: chi.NewRouter(), metrics: newMetrics()}
	s.admission = newAdmission(config, s.metrics)
	s.register()
	return s
}

// register shows every route.
func (s *Server) register() {
	s.router.Use(middleware.GetHead)

	s.post("/lds/analyze", analyzeRoute)
	s.post("/lds/simulate", simulateRoute)
	s.post("/lds/optimize", optimizeRoute)
	s.post("/waitcount", waitcountRoute)
	s.post("/schedule", scheduleRoute)
	s.post("/assembly/analyze", assemblyRoute)
	s.post("/assembly/fix", fixRoute)
	s.post("/assembly/compare", compareRoute)
	s.post("/graph/deduplicate", deduplicateRoute)

	s.get("/targets", lazy(mediaJSON, func() []byte { return describeTargets(s.config) }))
	s.get("/healthz", fixed(mediaText, []byte("ok\n")))
	s.get("/readyz", http.HandlerFunc(s.ready))
	s.get("/metrics", s.metrics.handler())
	s.get("/openapi.yaml", fixed(mediaYAML, []byte(ldsperf.OpenAPI)))
	reference := apiReference()
	s.get("/docs", reference)
	s.get("/docs/*", reference)
	s.get("/", page())
	s.get("/static/*", page())

	s.router.NotFound(s.observed("other", http.HandlerFunc(s.unrouted)))
	s.router.MethodNotAllowed(s.router.NotFoundHandler())
}

func (s *Server) get(path string, handler http.Handler) {
	s.router.Get(path, s.observed(path, handler))
}

func (s *Server) post(path string, r route) {
	s.router.Post(path, s.observed(path, s.serve(path, r)))
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.router.ServeHTTP(w, r) }

// MarkUnready fails /readyz from now on, so that load balancers send no more. Requests are still served.
func (s *Server) MarkUnready() { s.unready.Store(true) }

// CloseAfterReplies makes every reply from now on the last of its connection.
func (s *Server) CloseAfterReplies() { s.closing.Store(true) }

func (s *Server) ready(w http.ResponseWriter, _ *http.Request) {
	if s.unready.Load() {
		writeProblem(w, refusal{http.StatusServiceUnavailable, "draining", "this instance is shutting down"})
		return
	}
	send(w, http.StatusOK, mediaText, []byte("ok\n"))
}

func (s *Server) unrouted(w http.ResponseWriter, r *http.Request) {
	// The router matches the path as it was sent, in which %2F is not a slash.
	path := cmp.Or(r.URL.RawPath, r.URL.Path)
	for _, allowed := range []struct{ method, header string }{{http.MethodGet, "GET, HEAD"}, {http.MethodPost, "POST"}} {
		if s.router.Match(chi.NewRouteContext(), allowed.method, path) {
			w.Header().Set("Allow", allowed.header)
			writeProblem(w, refusal{http.StatusMethodNotAllowed, "wrong_method", "this route takes " + allowed.method})
			return
		}
	}
	writeProblem(w, refusal{http.StatusNotFound, "no_such_route", "there is no such route; /docs lists them"})
}
