package web_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"

	"ldsperf/internal/api"
	"ldsperf/internal/testenv"
)

// shown starts a selector inside the view that is on show.
const shown = "section:not([hidden]) "

// tab is the page in Chromium, served by a service of its own.
type tab struct {
	*testing.T
	ctx    context.Context
	server *httptest.Server
}

// inBrowser runs each test in a new tab of one browser.
func inBrowser(t *testing.T, tests map[string]func(tab)) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1440, 900))
	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	defer stop()
	browser, _ := chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(api.New(api.Config{}))
			defer server.Close()
			ctx, closeTab := chromedp.NewContext(browser)
			ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
			defer cancel()
			defer watchConsole(ctx, t, closeTab)()
			test(tab{t, ctx, server})
		})
	}
}

// watchConsole fails a test on any exception, or any breach of the Content-Security-Policy.
func watchConsole(ctx context.Context, t *testing.T, closeTab func()) (finish func()) {
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			// The browser also logs each refused request.
			if message.Source != "network" || strings.Contains(message.Text, "404") {
				t.Errorf("the console has: %v", message)
			}
		}
	}()
	return func() {
		closeTab()
		<-done
	}
}

func run[T any](p tab, action chromedp.Action[T]) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, action)
	if err != nil {
		p.Fatal(err)
	}
	return value
}

// eval runs JavaScript, with the arguments as literals in place of each %s.
func eval[T any](p tab, script string, args ...string) T {
	p.Helper()
	literals := make([]any, len(args))
	for i, arg := range args {
		literals[i], _ = json.Marshal(arg)
	}
	return run(p, chromedp.Evaluate[T](fmt.Sprintf(script, literals...)))
}

func (p tab) await(selector string) {
	p.Helper()
	run(p, chromedp.WaitReady(chromedp.CSS(selector)))
}

// settle waits for the answer to what the form now holds.
func (p tab) settle() {
	p.Helper()
	p.await(shown + `.result[aria-busy="false"]:not(:has([aria-busy="true"]))`)
}

// open loads the page anew.
func (p tab) open(fragment string) {
	p.Helper()
	run(p, chromedp.Navigate("about:blank"))
	run(p, chromedp.Navigate(p.server.URL+"/"+fragment))
	p.settle()
}

func (p tab) reload() {
	p.Helper()
	run(p, chromedp.Reload())
	p.settle()
}

// back takes the browser's Back button.
func (p tab) back() {
	p.Helper()
	eval[chromedp.Void](p, `delete document.body.dataset.moved; addEventListener("hashchange", () => document.body.dataset.moved = "", {once: true}); history.back()`)
	p.await("body[data-moved]")
	p.settle()
}

// click presses the first button or link of the view whose text starts so, and waits for what follows.
func (p tab) click(text string) {
	p.Helper()
	if !eval[bool](p, `{ const found = [...document.querySelectorAll(%s)].find((control) => control.textContent.startsWith(%s) && control.checkVisibility());
		found?.focus(); found?.click(); found !== undefined }`, shown+":is(button, a)", text) {
		p.Fatalf("there is no %q to click", text)
	}
	eval[chromedp.Void](p, `delete document.body.dataset.moved; setTimeout(() => document.body.dataset.moved = "", 50)`) // A link's event comes later.
	p.await("body[data-moved]")
	p.settle()
}

func (p tab) screenshot(name string) {
	p.Helper()
	if err := os.WriteFile(filepath.Join(p.ArtifactDir(), name+".png"), run(p, chromedp.FullScreenshot(100)), 0o600); err != nil {
		p.Error(err)
	}
}

func (p tab) fragment() string { return eval[string](p, "location.hash") }

// press focuses a control, and sends it keys.
func (p tab) press(selector, keys string) {
	p.Helper()
	eval[chromedp.Void](p, "document.querySelector(%s).focus()", selector)
	run(p, chromedp.KeyEvent(keys))
}

// follow takes a link to another view.
func (p tab) follow(selector, view string) {
	p.Helper()
	p.press(selector, kb.Enter)
	p.await(fmt.Sprintf(`[data-view=%q]:not([hidden])`, view))
	p.settle()
}

// set pastes a value into a field of the view, and waits for the answer.
func (p tab) set(selector, value string) {
	p.Helper()
	eval[chromedp.Void](p, `{ const field = document.querySelector(%s); field.value = %s; field.dispatchEvent(new Event("input", {bubbles: true})) }`, shown+selector, value)
	p.settle()
}

func (p tab) expectValue(selector, want string) {
	p.Helper()
	if got := p.value(selector); got != want {
		p.Errorf("%s has %.300q, want %.300q", selector, got, want)
	}
}

func (p tab) value(selector string) string {
	p.Helper()
	return eval[string](p, "document.querySelector(%s).value", shown+selector)
}

func (p tab) texts(selector string) []string {
	p.Helper()
	return eval[[]string](p, "[...document.querySelectorAll(%s)].map((element) => element.textContent)", selector)
}

// expect checks that the first match of a selector has each of the texts.
func (p tab) expect(selector string, wants ...string) {
	p.Helper()
	got := p.texts(selector)
	for _, want := range wants {
		if len(got) == 0 || !strings.Contains(got[0], want) {
			p.Errorf("%s: want %q in %.600q; the form says %q", selector, want, got, p.texts(shown+".fault"))
		}
	}
}

func (p tab) expectCount(selector string, want int) {
	p.Helper()
	if got := len(p.texts(selector)); got != want {
		p.Errorf("%d of %s, want %d", got, selector, want)
	}
}

// expectFault checks that a field is marked, and that the message is next to it and tied to it.
func (p tab) expectFault(field string, wants ...string) {
	p.Helper()
	id := eval[string](p, `document.querySelector(%s)?.getAttribute("aria-describedby").split(" ")[0] ?? "none"`, shown+field+`[aria-invalid="true"]`)
	p.expect(shown+"label:has([aria-invalid]) + #"+id, wants...)
}

// runCommand gives the curl command on show to a shell, and returns the reply.
func (p tab) runCommand(folder string) string {
	p.Helper()
	testenv.Tool(p, "curl")
	return testenv.Run(p, p.texts(shown + ".command pre")[0], "sh", "-c", `cd "$0" && sh`, folder)
}
