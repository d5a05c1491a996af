package api

import (
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ldsperf"
)

// metrics are labelled only with route patterns, statuses and pool names, never with what a caller sent.
type metrics struct {
	registry                     *prometheus.Registry
	requests, items, fixes       *prometheus.CounterVec
	duration, bodyBytes          *prometheus.HistogramVec
	inFlight, poolUsed, poolSize *prometheus.GaugeVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"route"})
	}

	gauge("ldsperf_build_info", "Always 1; the labels name the build.", "version", "go_version").
		WithLabelValues(ldsperf.Version, runtime.Version()).Set(1)
	m := &metrics{
		registry: registry,
		requests: counter("ldsperf_http_requests_total", "Requests answered, by route and status.", "route", "status"),
		items:    counter("ldsperf_work_items_total", "Accesses, steps, waits, instructions, layouts, kernels or graph elements in answered requests.", "route"),
		fixes:    counter("ldsperf_fixed_kernels_total", "Kernels that /assembly/fix answered for, by what became of them.", "outcome"),
		duration: histogram("ldsperf_http_request_duration_seconds", "Time from a request's headers to the end of its reply.",
			[]float64{.0001, .00025, .001, .0025, .01, .025, .1, .25, 1, 2.5, 10, 30}),
		bodyBytes: histogram("ldsperf_http_request_body_bytes", "Size of request bodies, unpacked.", prometheus.ExponentialBuckets(128, 4, 10)),
		inFlight:  gauge("ldsperf_http_requests_in_flight", "Requests being read, queued, worked on or written.", "route"),
		poolUsed:  gauge("ldsperf_admission_used_bytes", "Weight of the admitted requests, by pool.", "pool"),
		poolSize:  gauge("ldsperf_admission_capacity_bytes", "Weight that each pool can hold.", "pool"),
	}
	for _, outcome := range []string{changed, unchanged, notProved} {
		m.fixes.WithLabelValues(outcome)
	}
	return m
}

// What can become of a kernel that is sent to be fixed. The last is also the code of its warning.
const changed, unchanged, notProved = "changed", "unchanged", "not_proved"

func (m *metrics) countFix(k *ldsperf.FixedKernel) {
	outcome := unchanged
	if len(k.Applied) > 0 {
		outcome = changed
	}
	if slices.ContainsFunc(k.Warnings, func(w ldsperf.Warning) bool { return w.Code == notProved }) {
		outcome = notProved
	}
	m.fixes.WithLabelValues(outcome).Inc()
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// routeMeters are one route's series, looked up once.
type routeMeters struct {
	requests  *prometheus.CounterVec
	successes prometheus.Counter
	duration  prometheus.Observer
	inFlight  prometheus.Gauge
}

func (m *metrics) forRoute(path string) routeMeters {
	meters := routeMeters{
		requests: m.requests.MustCurryWith(prometheus.Labels{"route": path}),
		duration: m.duration.WithLabelValues(path),
		inFlight: m.inFlight.WithLabelValues(path),
	}
	// A rate misses the first event of a series that did not start at zero.
	for _, status := range []string{"429", "500", "503"} {
		meters.requests.WithLabelValues(status)
	}
	meters.successes = meters.requests.WithLabelValues("200")
	return meters
}

func (m routeMeters) finish(status int, took time.Duration) {
	if status == http.StatusOK {
		m.successes.Inc()
	} else {
		m.requests.WithLabelValues(strconv.Itoa(status)).Inc()
	}
	m.duration.Observe(took.Seconds())
	m.inFlight.Dec()
}
