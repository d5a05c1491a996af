package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"ldsperf"
	"ldsperf/internal/api"
)

// run serves until ctx ends, and then drains.
func run(ctx context.Context, o options, logger *slog.Logger) error {
	if o.PprofAddr != "" {
		if err := serveProfiles(o, logger); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", o.Addr)
	if err != nil {
		return err
	}
	handler := api.New(api.Config{
		Logger: logger, MemoryBytes: limitMemory(api.DefaultMemoryBytes), Objdump: o.Objdump,
		Timeout: o.Timeout, QueueTimeout: o.QueueTimeout, StallTimeout: o.StallTimeout,
	})
	open := newConnections()
	server := &http.Server{
		Handler:           handler,
		ConnState:         open.track,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: o.StallTimeout,
		ReadTimeout:       o.Timeout,
		WriteTimeout:      o.Timeout + o.StallTimeout,
		IdleTimeout:       2 * time.Minute,
	}
	logger.Info("listening", "url", "http://"+listener.Addr().String(), "version", ldsperf.Version)
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}

	logger.Info("draining")
	handler.MarkUnready()
	time.Sleep(o.DrainDelay)
	// Server.Shutdown alone drops a request that arrives on an open connection
	// while it runs, so the connections are first left to finish by themselves.
	_ = listener.Close()
	<-ended //nolint:errcheck // it only says that the listener is closed
	handler.CloseAfterReplies()
	open.awaitQuiet()
	_ = server.Close() // only idle connections are left
	logger.Info("drained")
	return nil
}

func serveProfiles(o options, logger *slog.Logger) error {
	listener, err := net.Listen("tcp", o.PprofAddr)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	logger.Info("profiling", "url", "http://"+listener.Addr().String()+"/debug/pprof/")
	server := &http.Server{Handler: mux, ReadHeaderTimeout: o.StallTimeout}
	go func() { logger.Error("profiling stopped", "error", server.Serve(listener)) }()
	return nil
}
