# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: down only once the last instance has been gone for two minutes
    interval: 1m
    input_series:
      - {series: 'up{job="ldsperf", instance="a"}', values: 1 0x20}
      - {series: 'up{job="ldsperf", instance="b"}', values: 1x9 0x10}
      - {series: 'up{job="other", instance="c"}', values: 1x20}
    alert_rule_test:
      - {alertname: LdsperfDown, eval_time: 11m}
      - alertname: LdsperfDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No instance of ldsperf can be scraped.}

  - name: down when there is no target at all
    interval: 1m
    alert_rule_test:
      - alertname: LdsperfDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No instance of ldsperf can be scraped.}

  - name: three restarts, but not two
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="ldsperf", instance="a"}', values: 0 0 100 100 200 200 300 300}
      - {series: 'process_start_time_seconds{job="ldsperf", instance="b"}', values: 0 0 100 100 200 200 200 200}
    alert_rule_test:
      - alertname: LdsperfRestarting
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: ldsperf, instance: a}
            exp_annotations: {summary: a restarted 3 times in 30 minutes.}

  - name: a single 500, for ten minutes
    interval: 1m
    input_series:
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/schedule", status="500"}', values: 0x4 1x20}
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/lds/analyze", status="422"}', values: 0+100x25}
    alert_rule_test:
      - {alertname: LdsperfInternalErrors, eval_time: 4m}
      - alertname: LdsperfInternalErrors
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, route: /schedule}
            exp_annotations: {summary: /schedule answered 500.}
      - {alertname: LdsperfInternalErrors, eval_time: 16m}

  - name: a busy route does not hide an overloaded one
    interval: 1m
    input_series:
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/schedule", status="200"}', values: 0+90x20}
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/schedule", status="429"}', values: 0+10x20}
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/lds/analyze", status="200"}', values: 0+96000x20}
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/lds/analyze", status="429"}', values: 0+4000x20}
    alert_rule_test:
      - {alertname: LdsperfOverloaded, eval_time: 9m}
      - alertname: LdsperfOverloaded
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, route: /schedule}
            exp_annotations: {summary: /schedule turns 10% of its requests away.}

  - name: timeouts count, drains do not
    interval: 1m
    input_series:
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/schedule", status="200"}', values: 0+98x20}
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/schedule", status="503"}', values: 0+2x20}
      - {series: 'ldsperf_http_requests_total{job="ldsperf", route="/readyz", status="503"}', values: 0+20x20}
    alert_rule_test:
      - {alertname: LdsperfOutOfTime, eval_time: 9m}
      - alertname: LdsperfOutOfTime
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, route: /schedule}
            exp_annotations: {summary: 2% of requests to /schedule run out of time.}

  - name: memory well over GOMEMLIMIT, but not at it
    interval: 1m
    input_series:
      - {series: 'go_gc_gomemlimit_bytes{job="ldsperf", instance="a"}', values: 1000x10}
      - {series: 'go_gc_gomemlimit_bytes{job="ldsperf", instance="b"}', values: 1000x10}
      - {series: 'process_resident_memory_bytes{job="ldsperf", instance="a"}', values: 1250x10}
      - {series: 'process_resident_memory_bytes{job="ldsperf", instance="b"}', values: 1050x10}
    alert_rule_test:
      - {alertname: LdsperfMemoryHigh, eval_time: 4m}
      - alertname: LdsperfMemoryHigh
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: ldsperf, instance: a}
            exp_annotations: {summary: a holds 125% of its GOMEMLIMIT.}

  - name: one failed proof, for an hour
    interval: 10m
    input_series:
      - {series: 'ldsperf_fixed_kernels_total{job="ldsperf", outcome="changed"}', values: 0+50x12}
      - {series: 'ldsperf_fixed_kernels_total{job="ldsperf", outcome="not_proved"}', values: 0x2 1x10}
    alert_rule_test:
      - {alertname: LdsperfFixNotProved, eval_time: 20m}
      - alertname: LdsperfFixNotProved
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: /assembly/fix could not prove a change that it had made.}
      - {alertname: LdsperfFixNotProved, eval_time: 100m}
