apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: ldsperf
spec:
  # The alerts and the dashboard select job="ldsperf", whatever the Service is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: ldsperf}
  endpoints:
    - {port: http, path: /metrics, interval: 15s}
