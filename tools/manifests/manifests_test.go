// Package manifests checks deploy/ against the types of Kubernetes, the Prometheus Operator and Compose.
// It is a module of its own so that the program does not depend on them.
package manifests

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	monitoring "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	policy "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

const root = "../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(name string) string { return string(must(os.ReadFile(filepath.Join(root, name)))) }

// stated returns what a pattern's group matches in one of the repository's files.
func stated(t *testing.T, name, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(read(name))
	if found == nil {
		t.Fatalf("%s has no %s", name, pattern)
	}
	return found[1]
}

// decode refuses unknown fields, which kustomize lets through.
func decode(manifest []byte) (runtime.Object, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(apps.AddToScheme, autoscaling.AddToScheme, core.AddToScheme,
		networking.AddToScheme, policy.AddToScheme, monitoring.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return runtime.Decode(serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer(), manifest)
}

func build(t *testing.T, folder string) (objects []runtime.Object) {
	t.Helper()
	built := must(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), filepath.Join(root, "deploy", folder)))
	for _, r := range built.Resources() {
		object, err := decode(must(r.AsYAML()))
		if err != nil {
			t.Fatalf("%s: %v", r.CurId(), err)
		}
		objects = append(objects, object)
	}
	return objects
}

func find[T runtime.Object](t *testing.T, objects []runtime.Object) (found T) {
	t.Helper()
	for _, object := range objects {
		if found, ok := object.(T); ok {
			return found
		}
	}
	t.Fatalf("there is no %T", found)
	return found
}

func selects(selector *meta.LabelSelector, set labels.Set) bool {
	parsed := must(meta.LabelSelectorAsSelector(selector))
	return !parsed.Empty() && parsed.Matches(set)
}

func expect(t *testing.T, claims map[string]bool) {
	t.Helper()
	for claim, holds := range claims {
		if !holds {
			t.Errorf("want: %s", claim)
		}
	}
}

// fitsMemory holds GOMEMLIMIT to three quarters of a container's limit, which the memory alert relies on.
func fitsMemory(goMemLimit string, containerBytes int64) bool {
	limit := resource.MustParse(strings.TrimSuffix(goMemLimit, "B"))
	return 4*limit.Value() == 3*containerBytes
}

// longestExchange is a request's time limit, and as long again for its reply.
func longestExchange(t *testing.T) time.Duration {
	return 2 * must(time.ParseDuration(stated(t, "internal/api/server.go", `DefaultTimeout += (\d+) \* time.Second`)+"s"))
}

func TestMisspeltFieldIsRefused(t *testing.T) {
	misspelt := strings.Replace(read("deploy/kubernetes/deployment.yaml"), "readOnlyRootFilesystem", "readOnlyRootFileSystem", 1)
	if _, err := decode([]byte(misspelt)); err == nil || !strings.Contains(err.Error(), "readOnlyRootFileSystem") {
		t.Errorf("got %v", err)
	}
}

func TestKubernetes(t *testing.T) {
	objects := build(t, "kubernetes")
	deployment := find[*apps.Deployment](t, objects)
	service := find[*core.Service](t, objects).Spec
	scaler := find[*autoscaling.HorizontalPodAutoscaler](t, objects).Spec
	budget := find[*policy.PodDisruptionBudget](t, objects).Spec
	network := find[*networking.NetworkPolicy](t, objects).Spec

	pod, podLabels := deployment.Spec.Template.Spec, deployment.Spec.Template.Labels
	container := pod.Containers[0]
	port, security, ready := container.Ports[0], container.SecurityContext, container.ReadinessProbe
	env := map[string]string{}
	for _, variable := range container.Env {
		env[variable.Name] = variable.Value
	}
	drainDelay := must(time.ParseDuration(env["LDSPERF_DRAIN_DELAY"]))

	expect(t, map[string]bool{
		"the image is this release's":         container.Image == "ldsperf:"+stated(t, "ldsperf.go", `Version = "(.*)"`),
		"the port is the image's":             fmt.Sprint(port.ContainerPort) == stated(t, "Dockerfile", `LDSPERF_ADDR=:(\d+)`),
		"the pod is not root":                 *pod.SecurityContext.RunAsNonRoot && *pod.SecurityContext.RunAsUser != 0,
		"the file system is read-only":        *security.ReadOnlyRootFilesystem,
		"the container has no privileges":     !*security.AllowPrivilegeEscalation && slices.Contains(security.Capabilities.Drop, "ALL"),
		"GOMEMLIMIT fits the memory limit":    fitsMemory(env["GOMEMLIMIT"], container.Resources.Limits.Memory().Value()),
		"readiness asks /readyz":              ready.HTTPGet.Path == "/readyz" && ready.HTTPGet.Port.StrVal == port.Name,
		"liveness asks /healthz":              container.LivenessProbe.HTTPGet.Path == "/healthz" && container.LivenessProbe.HTTPGet.Port.StrVal == port.Name,
		"readiness fails within the delay":    time.Duration(ready.PeriodSeconds*ready.FailureThreshold)*time.Second < drainDelay,
		"the grace period outlasts a drain":   time.Duration(*pod.TerminationGracePeriodSeconds)*time.Second > drainDelay+longestExchange(t),
		"the Deployment selects its pods":     selects(deployment.Spec.Selector, podLabels),
		"the Service reaches the pods":        selects(&meta.LabelSelector{MatchLabels: service.Selector}, podLabels) && service.Ports[0].TargetPort.StrVal == port.Name,
		"the autoscaler alone sets the count": scaler.ScaleTargetRef.Name == deployment.Name && deployment.Spec.Replicas == nil,
		"the autoscaler has a request to use": !container.Resources.Requests.Name(scaler.Metrics[0].Resource.Name, resource.DecimalSI).IsZero(),
		"an eviction leaves a pod serving":    selects(budget.Selector, podLabels) && budget.MaxUnavailable.IntVal < *scaler.MinReplicas,
		"the network policy admits the port":  selects(&network.PodSelector, podLabels) && network.Ingress[0].Ports[0].Port.StrVal == port.Name,
		"the network policy lets nothing out": slices.Contains(network.PolicyTypes, networking.PolicyTypeEgress) && len(network.Egress) == 0,
	})
}

func TestMonitoring(t *testing.T) {
	objects := build(t, "monitoring")
	service := find[*core.Service](t, build(t, "kubernetes"))
	monitor := find[*monitoring.ServiceMonitor](t, objects).Spec
	var alerts monitoring.PrometheusRuleSpec
	if err := yaml.UnmarshalStrict([]byte(read("deploy/monitoring/alerts.yaml")), &alerts); err != nil {
		t.Fatal(err)
	}

	expect(t, map[string]bool{
		"the monitor reaches the Service":    selects(&monitor.Selector, service.Labels) && monitor.Endpoints[0].Port == service.Spec.Ports[0].Name,
		"the job is the one in the queries":  service.Labels[monitor.JobLabel] == "ldsperf",
		"the ConfigMap holds the dashboard":  find[*core.ConfigMap](t, objects).Data["ldsperf.json"] == read("deploy/monitoring/dashboard.json"),
		"prometheus-rule.yaml is up to date": reflect.DeepEqual(find[*monitoring.PrometheusRule](t, objects).Spec, alerts),
	})
}
