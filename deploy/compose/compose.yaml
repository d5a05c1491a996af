# ldsperf, Prometheus and Grafana on one machine. Nothing here asks for a password, so every port stays on loopback.
name: ldsperf

services:
  ldsperf:
    build: ../..
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    environment:
      GOMEMLIMIT: 1536MiB
    mem_limit: 2g
    stop_grace_period: 65s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/ldsperf.json
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/ldsperf.yaml:ro
      - ../monitoring/dashboard.json:/etc/grafana/dashboards/ldsperf.json:ro

volumes:
  prometheus:
