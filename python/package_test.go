package python

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ldsperf"
	"ldsperf/internal/testenv"
	"ldsperf/internal/testenv/service"
	"ldsperf/internal/testenv/triton"
)

// passes runs a file of Python's tests against the package that is on its path.
func passes(t *testing.T, python, file string) {
	t.Helper()
	testenv.Run(t, "", python, "-W", "error::ResourceWarning", "-m", "unittest", "discover", "-s", "tests", "-p", file)
}

// pip has the Python that has Triton, and with it pip and setuptools, work on a copy of the checkout's files, which a build litters.
func pip(t *testing.T, args ...string) {
	t.Helper()
	checkout := t.TempDir()
	testenv.Run(t, "", "cp", "-R", "../pyproject.toml", "../LICENSE", "../docs", "../python", checkout)
	testenv.Run(t, "", "env", append([]string{"-C", checkout, triton.Python(t), "-m", "pip", args[0], "--no-index", "--no-build-isolation"}, args[1:]...)...)
}

func TestPackage(t *testing.T) {
	program := service.Build(t)
	t.Setenv("LDSPERF_PROGRAM", program)
	t.Setenv("LDSPERF_URL", "")
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	t.Setenv("TRITON_CACHE_DIR", t.TempDir())
	t.Setenv("PYTHONPATH", filepath.Join(testenv.Root(t), "python"))

	t.Run("the client needs only Python", func(t *testing.T) { passes(t, "python3", "test_client.py") })
	t.Run("it calls a service", func(t *testing.T) {
		t.Setenv("LDSPERF_URL", service.Start(t, program).URL)
		t.Setenv("LDSPERF_PROGRAM", "absent")
		got := testenv.Run(t, "", "python3", "-c", "import ldsperf; print(ldsperf.__version__, 'limits' in ldsperf.targets())")
		if want := ldsperf.Version + " True\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
	t.Run("installed from a wheel, it ranks Triton's configs", func(t *testing.T) {
		wheels, site := t.TempDir(), t.TempDir()
		pip(t, "wheel", "--wheel-dir", wheels, ".")
		pip(t, "install", "--target", site, filepath.Join(wheels, "ldsperf-"+ldsperf.Version+"-py3-none-any.whl"))
		if _, err := os.Stat(filepath.Join(site, "ldsperf", "py.typed")); err != nil {
			t.Error(err)
		}
		t.Setenv("PYTHONPATH", site)
		passes(t, triton.Python(t), "test_triton.py")
	})
	t.Run("installed from the checkout, it runs the manual's examples", func(t *testing.T) {
		site := t.TempDir()
		pip(t, "install", "--target", site, ".")
		t.Setenv("PYTHONPATH", site)
		page := testenv.Run(t, "", "cat", "../docs/python.md")
		examples := regexp.MustCompile("(?ms)^```python\n(.*?)^```\n\n```text\n(.*?)^```").FindAllStringSubmatch(page, -1)
		if len(examples) == 0 || len(examples) != strings.Count(page, "```python") {
			t.Fatal("some example shows no output")
		}
		for _, example := range examples {
			script := filepath.Join(t.TempDir(), "example.py") // Triton reads a kernel's source from its file.
			if err := os.WriteFile(script, []byte(example[1]), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := testenv.Run(t, "", triton.Python(t), script); got != example[2] {
				t.Errorf("%sprints\n%s", example[1], got)
			}
		}
	})
}
