package deploy

import (
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
)

func TestManualListsEverySettingAndMetric(t *testing.T) {
	program, manual := service.Build(t), read(t, "../docs/operations.md")
	server := service.Start(t, program)
	for _, list := range []struct{ source, inSource, inManual string }{
		{testenv.Run(t, "", program, "--help"), `\$(LDSPERF_\w+)`, "\\| `(LDSPERF_\\w+)` \\|"},
		{fetch(t, "GET", server.URL+"/metrics", ""), `# TYPE (ldsperf_\w+)`, "\\| `(ldsperf_\\w+)` \\|"},
	} {
		if diff := cmp.Diff(names(list.source, list.inSource), names(manual, list.inManual)); diff != "" {
			t.Errorf("-program +manual:\n%s", diff)
		}
	}
}

func names(text, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}
