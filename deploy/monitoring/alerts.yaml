groups:
  - name: ldsperf
    rules:
      - alert: LdsperfDown
        expr: absent(up{job="ldsperf"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No instance of ldsperf can be scraped.

      - alert: LdsperfRestarting
        expr: changes(process_start_time_seconds{job="ldsperf"}[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} restarted {{ $value }} times in 30 minutes."

      # Bad input gets a 4xx, so one 500 is already a bug.
      - alert: LdsperfInternalErrors
        expr: sum by (route) (increase(ldsperf_http_requests_total{job="ldsperf", status="500"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.route }} answered 500."

      - alert: LdsperfOverloaded
        expr: |
          sum by (route) (rate(ldsperf_http_requests_total{job="ldsperf", status="429"}[5m]))
            / sum by (route) (rate(ldsperf_http_requests_total{job="ldsperf"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.route }} turns {{ $value | humanizePercentage }} of its requests away."

      # /readyz answers 503 in every drain.
      - alert: LdsperfOutOfTime
        expr: |
          sum by (route) (rate(ldsperf_http_requests_total{job="ldsperf", status="503", route!="/readyz"}[5m]))
            / sum by (route) (rate(ldsperf_http_requests_total{job="ldsperf"}[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to {{ $labels.route }} run out of time."

      # The rewriter and the proof disagree, so one of them has a fault.
      - alert: LdsperfFixNotProved
        expr: sum(increase(ldsperf_fixed_kernels_total{job="ldsperf", outcome="not_proved"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: /assembly/fix could not prove a change that it had made.

      # The container's limit is 1.33 times GOMEMLIMIT.
      - alert: LdsperfMemoryHigh
        expr: process_resident_memory_bytes{job="ldsperf"} / go_gc_gomemlimit_bytes{job="ldsperf"} > 1.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds {{ $value | humanizePercentage }} of its GOMEMLIMIT."
