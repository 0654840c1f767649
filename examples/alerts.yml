# Prometheus rules for servers and workers. docs/operations.md explains the metrics.
groups:
  - name: eigengate
    rules:
      - alert: EigengateDatabaseUnreachable
        expr: min(eigengate_stale_galleries) < 0
        for: 1m
      - alert: EigengateCallsFail
        expr: >-
          sum(rate(eigengate_calls_total{code=~"INTERNAL|UNAVAILABLE|DATA_LOSS"}[5m]))
          > 0.01 * sum(rate(eigengate_calls_total[5m]))
        for: 5m
      - alert: EigengateDecisionsAreSlow
        expr: >-
          histogram_quantile(0.99, sum by (le) (rate(eigengate_call_seconds_bucket{rpc="Decide"}[5m])))
          > 1
        for: 5m
      - alert: EigengateCallsQueue
        expr: avg_over_time(eigengate_queued_calls[5m]) > 8
      - alert: EigengateFitsFail
        expr: max(eigengate_failing_galleries) > 0
        for: 5m
      - alert: EigengateRefitsLag
        expr: max(eigengate_refit_lag_seconds) > 900
      - alert: EigengateErasureIsOverdue
        expr: max(eigengate_oldest_erasure_seconds) > 3600
      - alert: EigengateDoorIsDown
        expr: max by (part) (eigengate_door_parts{state="down"}) > 0
        for: 2m
