package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// InManual fails unless a page under docs has the given text, such as the rows of a table that the test has just computed.
func InManual(tb testing.TB, page, text string) {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join(Root(tb), "docs", page))
	if err != nil {
		tb.Fatal(err)
	}
	if !strings.Contains(string(content), text) {
		tb.Errorf("docs/%s should have:\n%s", page, text)
	}
}
