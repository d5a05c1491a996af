package main

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// quietPeriod is how long a drain gives a client to use a kept-alive connection once more.
const quietPeriod = time.Second

// connections knows the state of every open connection.
type connections struct {
	mu         sync.Mutex
	states     map[net.Conn]http.ConnState
	lastChange time.Time
}

func newConnections() *connections { return &connections{states: map[net.Conn]http.ConnState{}} }

func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.states[conn], c.lastChange = state, time.Now()
	if state == http.StateClosed {
		delete(c.states, conn)
	}
}

// awaitQuiet returns once every connection has closed or has lain idle for the quiet period.
// The server's timeouts bound the wait.
func (c *connections) awaitQuiet() {
	for !c.quiet() {
		time.Sleep(10 * time.Millisecond)
	}
}

func (c *connections) quiet() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, state := range c.states {
		if state != http.StateIdle || time.Since(c.lastChange) < quietPeriod {
			return false
		}
	}
	return true
}
