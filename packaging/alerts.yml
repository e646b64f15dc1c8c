# Example Prometheus alerts for Context Graph. docs/monitoring.md lists the metrics.
groups:
  - name: context-graph
    rules:
      - alert: ContextGraphDown
        expr: context_graph_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The daemon of {{ $labels.user }} is not running. Run `cgctl start`."

      # A daemon that was killed, or hangs, leaves its last file behind, which still says that it is up.
      # Keep the limit well above metrics.interval_seconds.
      - alert: ContextGraphMetricsStale
        expr: time() - context_graph_metrics_timestamp_seconds > 300 and context_graph_up == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "The daemon of {{ $labels.user }} has stopped writing its metrics. Run `cgctl status`."

      - alert: ContextGraphStoreUnwritable
        expr: context_graph_store_ok == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The store of {{ $labels.user }} cannot be written. Free some space, or run `cgctl repair`."

      - alert: ContextGraphEventsLost
        expr: increase(context_graph_dropped_total[15m]) > 0 or increase(context_graph_set_aside_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Events of {{ $labels.user }} were dropped or set aside. Run `cgctl status`."

      - alert: ContextGraphHooksSilent
        expr: context_graph_sessions{status="unknown"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "A session of {{ $labels.user }} works while no hook fires. Run `cgctl doctor`."

      - alert: ContextGraphAgentNeedsUser
        expr: context_graph_sessions_escalated > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "An agent of {{ $labels.user }} stays off course, and nudging has stopped. Run `cgctl top`."

      - alert: ContextGraphSLOBreached
        expr: context_graph_slo_breached == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.objective }} is breached for {{ $labels.user }}. Run `cgctl slo`."
