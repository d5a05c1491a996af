apiVersion: 1
providers:
  - name: ldsperf
    type: file
    options: {path: /etc/grafana/dashboards}
