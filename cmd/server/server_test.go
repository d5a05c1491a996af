package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"ldsperf"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

const access = `{"arch": "gfx950", "accesses": [{"opcode": "ds_read_b128", "address": "16*lane"}]}`

func TestProgram(t *testing.T) {
	program := service.Build(t)
	for name, test := range map[string]func(*testing.T, string){
		"flags":                          testFlags,
		"profiles":                       testProfiles,
		"drain finishes begun requests":  testDrainFinishesBegunRequests,
		"drain under load loses nothing": testDrainUnderLoad,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

func fetch(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func testFlags(t *testing.T, program string) {
	if got := testenv.Run(t, "", program, "--version"); got != "ldsperf "+ldsperf.Version+"\n" {
		t.Errorf("--version printed %q", got)
	}
	for flag, want := range map[string]string{"--timeout=0s": "positive", "--log-format=xml": "text", "--addr=nonsense": "missing port"} {
		if output, err := exec.Command(program, flag).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: got %v, %s", flag, err, output)
		}
	}

	t.Setenv("LDSPERF_TIMEOUT", "7s")
	t.Setenv("LDSPERF_LOG_FORMAT", "json")
	t.Setenv("LDSPERF_VERSION", "0.1.0") // deployments often set it, to pick an image
	t.Setenv("GOMEMLIMIT", "512MiB")
	server := service.Start(t, program)
	if _, body := fetch(t, server.URL+"/targets"); !strings.Contains(body, `"request_seconds":7`) {
		t.Error("LDSPERF_TIMEOUT was not taken")
	}
	if _, body := fetch(t, server.URL+"/metrics"); !strings.Contains(body, `capacity_bytes{pool="heavy"} 2.68435456e+08`) {
		t.Error("GOMEMLIMIT did not size the pools")
	}
}

func testProfiles(t *testing.T, program string) {
	if server := service.Start(t, program); server.PprofURL != "" {
		t.Error("profiling is on by default")
	}
	server := service.Start(t, program, "--pprof-addr", "127.0.0.1:0")
	own, _ := fetch(t, server.PprofURL+"heap")
	public, _ := fetch(t, server.URL+"/debug/pprof/heap")
	if own != http.StatusOK || public != http.StatusNotFound {
		t.Errorf("got %d on the profiling address and %d on the public one", own, public)
	}
}

// client is one kept-alive connection, without the retries by which net/http would hide a loss.
type client struct {
	net.Conn
	replies *bufio.Reader
}

func connect(t *testing.T, server *service.Process) client {
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	c := client{conn, bufio.NewReader(conn)}
	// A reply shows that the server has accepted the connection.
	if _, err := c.exchange(request); err != nil {
		t.Fatal(err)
	}
	return c
}

var request = fmt.Sprintf("POST /lds/analyze HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n%s", len(access), access)

func (c client) exchange(text string) (last bool, err error) {
	if _, err := io.WriteString(c, text); err != nil {
		return false, err
	}
	response, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return response.Close, err
}

func terminate(t *testing.T, server *service.Process) {
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
}

func testDrainFinishesBegunRequests(t *testing.T, program string) {
	server := service.Start(t, program, "--drain-delay=1s", "--stall-timeout=1m")
	begun, split := connect(t, server), len(request)-10
	if _, err := io.WriteString(begun, request[:split]); err != nil {
		t.Fatal(err)
	}
	terminate(t, server)

	sawUnready := false
	for range 10_000 {
		response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(server.URL + "/readyz")
		if err != nil {
			break // the listener has closed
		}
		response.Body.Close()
		sawUnready = sawUnready || response.StatusCode == http.StatusServiceUnavailable
		time.Sleep(10 * time.Millisecond)
	}
	time.Sleep(quietPeriod + quietPeriod/4) // an idle connection would have been closed by now
	if last, err := begun.exchange(request[split:]); err != nil || !last || !sawUnready {
		t.Errorf("reply: %v; marked as the last: %t; /readyz failed first: %t", err, last, sawUnready)
	}
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
}

func testDrainUnderLoad(t *testing.T, program string) {
	server := service.Start(t, program)
	var (
		clients  sync.WaitGroup
		answered atomic.Int64
	)
	for range 32 {
		c := connect(t, server)
		clients.Go(func() {
			for range 1_000_000 {
				last, err := c.exchange(request)
				if err != nil {
					t.Errorf("a request was lost: %v", err)
				}
				if answered.Add(1); last || err != nil {
					return
				}
			}
			t.Error("the server never closed the connection")
		})
	}
	for from := answered.Load(); answered.Load() < from+500 && !t.Failed(); {
		time.Sleep(time.Millisecond)
	}
	terminate(t, server)
	clients.Wait()
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
}
