// Package deploy has only tests: of the monitoring files, and of each way to install the program.
// The manifests' tests are in tools/manifests.
package deploy

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// fetch returns the reply to a request that must succeed.
func fetch(t *testing.T, method, url, body string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s, %v: %.500s", method, url, response.Status, err, reply)
	}
	return string(reply)
}

func TestAlertsFire(t *testing.T) {
	testenv.Run(t, "", "promtool", "check", "rules", "monitoring/alerts.yaml")
	testenv.Run(t, "", "promtool", "test", "rules", "monitoring/alerts_test.yaml")

	tests, manual := read(t, "monitoring/alerts_test.yaml"), read(t, "../docs/operations.md")
	for _, rule := range alertRules(t) {
		if !strings.Contains(tests, "- alertname: "+rule.Alert+"\n") || !strings.Contains(manual, "`"+rule.Alert+"`") {
			t.Errorf("%s needs a test in which it fires, and a row in docs/operations.md", rule.Alert)
		}
	}
}

func TestQueriesFindData(t *testing.T) {
	testenv.Tool(t, "prometheus")
	server := service.Start(t, service.Build(t))
	work := func() {
		fetch(t, "POST", server.URL+"/lds/analyze", `{"arch": "gfx950", "accesses": [{"opcode": "ds_read_b128", "address": "16*lane"}]}`)
		fetch(t, "POST", server.URL+"/assembly/fix", read(t, "../examples/fix.json"))
	}
	work()
	testenv.Run(t, fetch(t, "GET", server.URL+"/metrics", ""), "promtool", "check", "metrics")

	prometheus := startPrometheus(t, server.URL)
	// A rate needs two scrapes with work between them.
	eventually(t, "Prometheus saw work", func() bool {
		work()
		return len(query(t, prometheus, `rate(ldsperf_work_items_total{route="/assembly/fix"}[1m]) > 0 and on (route) rate(ldsperf_http_requests_total{status="200"}[1m]) > 0`)) > 0
	})
	hasData := func(expression string) {
		t.Helper()
		if values := query(t, prometheus, expression); len(values) == 0 || values[0] == "NaN" {
			t.Errorf("%s gives %v", expression, values)
		}
	}

	for _, expression := range dashboardQueries(t) {
		hasData(expression)
	}
	// A healthy server fires no alert, so it is the parts of each that must find data.
	selector := regexp.MustCompile(`\w+\{job="ldsperf"[^}]*\}`)
	for _, rule := range alertRules(t) {
		if values := query(t, prometheus, rule.Expr); len(values) > 0 {
			t.Errorf("%s holds for a healthy server", rule.Alert)
		}
		parts := selector.FindAllString(rule.Expr, -1)
		if len(parts) == 0 {
			t.Errorf("%s does not select the job", rule.Alert)
		}
		for _, part := range parts {
			hasData(part)
		}
	}
}

type alertRule struct{ Alert, Expr string }

func alertRules(t *testing.T) (rules []alertRule) {
	var file struct{ Groups []struct{ Rules []alertRule } }
	err := yaml.Unmarshal([]byte(read(t, "monitoring/alerts.yaml")), &file)
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	if err != nil || len(rules) == 0 {
		t.Fatalf("no alerts: %v", err)
	}
	return rules
}

// dashboardQueries fills Grafana's variables in.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	err := json.Unmarshal([]byte(read(t, "monitoring/dashboard.json")), &dashboard, json.MatchCaseInsensitiveNames(true))
	variables := strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h", "$instance", ".+")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	if err != nil || len(queries) == 0 {
		t.Fatalf("no queries: %v", err)
	}
	return queries
}

// startPrometheus runs the compose file's configuration, sped up and pointed at a server, and returns its URL.
func startPrometheus(t *testing.T, serverURL string) string {
	folder := t.TempDir()
	config := strings.NewReplacer("ldsperf:8080", strings.TrimPrefix(serverURL, "http://"), "15s", "1s").Replace(read(t, "compose/prometheus.yaml"))
	for name, text := range map[string]string{"prometheus.yml": config, "alerts.yaml": read(t, "monitoring/alerts.yaml")} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_ = free.Close()

	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
		"--web.listen-address="+address, "--log.level=warn")
	cmd.Dir, cmd.Stderr = folder, t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	eventually(t, "Prometheus was ready", func() bool {
		response, err := http.Get("http://" + address + "/-/ready")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return "http://" + address
}

func query(t *testing.T, prometheus, expression string) (values []any) {
	t.Helper()
	var reply struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	text := fetch(t, "GET", prometheus+"/api/v1/query?query="+url.QueryEscape(expression), "")
	if err := json.Unmarshal([]byte(text), &reply, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	for _, series := range reply.Data.Result {
		values = append(values, series.Value[1])
	}
	return values
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up before %s", what)
		}
	}
}
