package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// progress says how far long work has come. On a terminal it rewrites one line; in a log it adds a line now and then.
type progress struct {
	stream     io.Writer
	isTerminal bool
	started    time.Time
	timer      *time.Timer

	mu               sync.Mutex
	state            string
	isShown, stopped bool
}

// The times until the first line, and between later ones.
var (
	progressDelay    = 2 * time.Second
	terminalInterval = 200 * time.Millisecond
	logInterval      = 10 * time.Second
)

func startProgress(stream io.Writer) *progress {
	p := &progress{stream: stream, isTerminal: isTerminal(stream), started: time.Now(), state: "reading"}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(progressDelay, p.show)
	return p
}

func (p *progress) show() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	p.erase()
	line := fmt.Sprintf("ldsperf: %v: %s", time.Since(p.started).Truncate(time.Second), p.state)
	if p.isTerminal {
		const narrowTerminal = 79 // A line that wrapped could not be erased.
		fmt.Fprintf(p.stream, "%.*s", narrowTerminal, line)
		p.isShown = true
		p.timer.Reset(terminalInterval)
	} else {
		fmt.Fprintln(p.stream, line)
		p.timer.Reset(logInterval)
	}
}

func (p *progress) erase() {
	if p.isShown {
		fmt.Fprint(p.stream, "\r\x1b[K")
	}
	p.isShown = false
}

// interrupt clears the line for other output, which the function writes. It returns the state to show from then on.
func (p *progress) interrupt(write func() (state string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.state = write()
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.stopped = true
	p.timer.Stop()
}
