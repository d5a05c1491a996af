package ldsperf

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, "README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

// Each curl command is followed by a block with part of its reply: some of the JSON, or some of the lines in order.
func TestExamplesInTheManual(t *testing.T) {
	testenv.Tool(t, "curl")
	address, ran := strings.TrimPrefix(service.Start(t, service.Build(t)).URL, "http://"), 0
	for path, text := range pages(t) {
		blocks := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```").FindAllStringSubmatch(text, -1)
		for i, block := range blocks {
			if block[1] != "sh" || !strings.Contains(block[2], "curl ") {
				continue
			}
			if i+1 == len(blocks) || blocks[i+1][1] == "sh" {
				t.Fatalf("%s shows no reply to %s", path, block[2])
			}
			got, want := testenv.Run(t, strings.ReplaceAll(block[2], "localhost:8080", address), "bash", "-e"), blocks[i+1][2]
			if ran++; blocks[i+1][1] == "json" {
				if err := testenv.HoldsJSON(got, want); err != nil {
					t.Errorf("%s: %s%v", path, block[2], err)
				}
			} else if line, lacks := firstLacking(got, want); lacks {
				t.Errorf("%s: %sgives no line %q in\n%s", path, block[2], line, got)
			}
		}
	}
	if ran < 10 {
		t.Errorf("only %d examples were found", ran)
	}
}

func firstLacking(got, want string) (string, bool) {
	lines := strings.Split(got, "\n")
	for line := range strings.Lines(want) {
		if line = strings.TrimSpace(line); line == "" || line == "…" {
			continue
		}
		at := slices.IndexFunc(lines, func(other string) bool { return strings.TrimSpace(other) == line })
		if at < 0 {
			return line, true
		}
		lines = lines[at+1:]
	}
	return "", false
}

func TestLinksInTheManual(t *testing.T) {
	goBlock := regexp.MustCompile("(?ms)^```go\n.*?^```") // in which a generic call looks like a link
	for path, text := range pages(t) {
		text = goBlock.ReplaceAllString(text, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
