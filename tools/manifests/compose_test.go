package manifests

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/compose-spec/compose-go/v2/cli"
)

// The loader is Compose's own, and checks the file against its schema.
func TestCompose(t *testing.T) {
	options := must(cli.NewProjectOptions([]string{filepath.Join(root, "deploy/compose/compose.yaml")}))
	project := must(options.LoadProject(t.Context()))
	for name, service := range project.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes port %s beyond loopback", name, port.Published)
			}
		}
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}

	server := project.Services["ldsperf"]
	expect(t, map[string]bool{
		"the image is built from the repository": server.Build.Context == must(filepath.Abs(root)),
		"GOMEMLIMIT fits the memory limit":       fitsMemory(*server.Environment["GOMEMLIMIT"], int64(server.MemLimit)),
		"the grace period outlasts a drain":      time.Duration(*server.StopGracePeriod) > longestExchange(t),
	})
}
