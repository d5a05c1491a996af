package api

import (
	"log/slog"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"ldsperf"
)

const requestIDHeader = "X-Request-Id"

// Every reply shares these values, and its headers are set by their canonical names, since Set would cost a small request a twentieth of its time.
var version, noSniffing, varyAccept = []string{ldsperf.Version}, []string{"nosniff"}, []string{"Accept"}

// observed gives a route what every one has: common headers, metrics, a log line and recovery from a panic.
func (s *Server) observed(path string, next http.Handler) http.HandlerFunc {
	meters := s.metrics.forRoute(path)
	return func(w http.ResponseWriter, r *http.Request) {
		start, id := time.Now(), requestID(r)
		header := w.Header()
		header[requestIDHeader], header["Ldsperf-Version"], header["X-Content-Type-Options"] = []string{id}, version, noSniffing
		recorder := &statusRecorder{ResponseWriter: w, server: s}

		meters.inFlight.Inc()
		defer func() {
			if cause := recover(); cause != nil {
				s.config.Logger.Error("panic", "id", id, "route", path, "cause", cause, "stack", string(debug.Stack()))
				if recorder.status == 0 {
					writeProblem(recorder, errInternal)
				}
			}
			took := time.Since(start)
			meters.finish(recorder.status, took)
			s.config.Logger.LogAttrs(r.Context(), logLevel(recorder.status), "request",
				slog.String("id", id), slog.String("route", path), slog.Int("status", recorder.status), slog.Duration("took", took))
		}()
		next.ServeHTTP(recorder, r)
	}
}

// logLevel keeps what comes in floods at debug, since a line for each request costs much of the throughput.
func logLevel(status int) slog.Level {
	switch {
	case status >= http.StatusInternalServerError:
		return slog.LevelWarn
	case status >= http.StatusBadRequest && status != http.StatusTooManyRequests:
		return slog.LevelInfo
	}
	return slog.LevelDebug
}

// requestID takes the caller's id where it is safe to repeat in a header and a log.
func requestID(r *http.Request) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if id := r.Header.Get(requestIDHeader); id != "" && len(id) <= 64 && strings.Trim(id, plain) == "" {
		return id
	}
	return strconv.FormatUint(rand.Uint64()|1<<63, 16) // The top bit makes it 16 digits long.
}

type statusRecorder struct {
	http.ResponseWriter
	server *Server
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	// Decided this late so that it covers requests that began before the drain.
	if r.server.closing.Load() {
		r.Header().Set("Connection", "close")
	}
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Write(p []byte) (int, error) {
	if r.status == 0 {
		r.WriteHeader(http.StatusOK)
	}
	return r.ResponseWriter.Write(p)
}

// Unwrap lets http.ResponseController reach the connection.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
