// Package api serves ldsperf over HTTP. It decodes and validates each request
// once, admits it by cost, and hands plain values to the packages below.
package api

import (
	"cmp"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/go-playground/validator/v10"

	"ldsperf"
)

// Config is a server's settings. A zero field takes its default.
type Config struct {
	Logger       *slog.Logger
	MemoryBytes  int64         // that the process may use; admission shares it out
	Timeout      time.Duration // for a whole request
	QueueTimeout time.Duration // for a request to be admitted
	StallTimeout time.Duration // for a client to send or take each part of a body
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
	validate  *validator.Validate

	unready, closing atomic.Bool
}

// New builds a server.
func New(config Config) *Server {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.MemoryBytes = cmp.Or(config.MemoryBytes, DefaultMemoryBytes)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.QueueTimeout = cmp.Or(config.QueueTimeout, DefaultQueueTimeout)
	config.StallTimeout = cmp.Or(config.StallTimeout, DefaultStallTimeout)

	s := &Server{config: config, router: chi.NewRouter(), metrics: newMetrics(), validate: newValidator()}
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
	s.post("/graph/deduplicate", deduplicateRoute)

	s.get("/targets", fixed(mediaJSON, describeTargets(s.config)))
	s.get("/healthz", fixed(mediaText, []byte("ok\n")))
	s.get("/readyz", http.HandlerFunc(s.ready))
	s.get("/metrics", s.metrics.handler())
	s.get("/openapi.yaml", fixed(mediaYAML, []byte(ldsperf.OpenAPI)))
	s.get("/docs", apiReference())
	s.get("/docs/*", apiReference())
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
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if s.router.Match(chi.NewRouteContext(), method, r.URL.Path) {
			w.Header().Set("Allow", method)
			writeProblem(w, refusal{http.StatusMethodNotAllowed, "wrong_method", "this route takes " + method})
			return
		}
	}
	writeProblem(w, refusal{http.StatusNotFound, "no_such_route", "there is no such route; /docs lists them"})
}
