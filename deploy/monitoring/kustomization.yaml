# Goes beside ../kubernetes, in a cluster that has the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service-monitor.yaml
  - prometheus-rule.yaml
configMapGenerator:
  - name: ldsperf-dashboard
    files: [ldsperf.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
labels:
  - pairs: {app.kubernetes.io/name: ldsperf}
