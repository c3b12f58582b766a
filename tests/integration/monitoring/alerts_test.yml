---
# For `promtool test rules`. Its clock starts at 0.
rule_files: [../../../examples/monitoring/alerts.yml]
evaluation_interval: 1h
tests:
  - name: A healthy fleet is quiet, until its jobs stop
    interval: 1h
    input_series:
      - {series: 'sidelab_run_outcome{outcome="pass"}', values: 1x1000}
      - {series: 'sidelab_run_outcome{outcome="fail"}', values: 0x1000}
      - {series: 'sidelab_run_outcome{outcome="unknown"}', values: 0x1000}
      - {series: 'sidelab_run_outcome{outcome="broken"}', values: 0x1000}
      - {series: sidelab_run_start_timestamp_seconds, values: 0x1000}
      - {series: sidelab_run_end_timestamp_seconds, values: 60x1000}
      - {series: 'sidelab_run_hosts{status="stock"}', values: 9x1000}
      - {series: 'sidelab_run_hosts{status="lost"}', values: 0x1000}
      - {series: sidelab_audit_timestamp_seconds, values: 0x1000}
      - {series: 'sidelab_audit_differences{host="a"}', values: 0x1000}
      - {series: 'sidelab_audit_host_readable{host="a"}', values: 1x1000}
      - {series: 'sidelab_survey_open_vulnerabilities{host="a"}', values: 2x30 1x970}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 47h, exp_samples: []}
      - expr: count by (alertname) (ALERTS)
        eval_time: 36d
        exp_samples: [{labels: '{alertname="SidelabAuditOverdue"}', value: 1}]
      - expr: count(ALERTS{alertname="SidelabRunOverdue", alertstate="firing"})
        eval_time: 41d
        exp_samples: [{labels: "{}", value: 1}]

  - name: A run is broken once it has ended so, or after a day
    interval: 1h
    input_series:
      - {series: 'sidelab_run_outcome{instance="ended", outcome="broken"}', values: 1x30}
      - {series: 'sidelab_run_start_timestamp_seconds{instance="ended"}', values: 0x30}
      - {series: 'sidelab_run_end_timestamp_seconds{instance="ended"}', values: 60x30}
      - {series: 'sidelab_run_outcome{instance="died", outcome="broken"}', values: 1x30}
      - {series: 'sidelab_run_start_timestamp_seconds{instance="died"}', values: 0x30}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="SidelabRunBroken"})
        eval_time: 8h
        exp_samples: [{labels: '{instance="ended"}', value: 1}]
      - expr: count(ALERTS{alertname="SidelabRunBroken"})
        eval_time: 25h
        exp_samples: [{labels: "{}", value: 2}]

  - name: Each other trouble has its alert
    interval: 1h
    input_series:
      - {series: 'sidelab_run_outcome{outcome="fail"}', values: 1x30}
      - {series: 'sidelab_run_outcome{outcome="unknown"}', values: 1x30}
      - {series: 'sidelab_run_hosts{status="lost"}', values: 2x30}
      - {series: 'sidelab_audit_differences{host="a", when="next_boot"}', values: 1x30}
      - {series: 'sidelab_audit_host_readable{host="b"}', values: 0x30}
      - {series: 'sidelab_survey_open_vulnerabilities{host="a"}', values: 1x10 2x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25h
        exp_samples:
          - {labels: '{alertname="SidelabGateFailed"}', value: 1}
          - {labels: '{alertname="SidelabCannotTell"}', value: 1}
          - {labels: '{alertname="SidelabHostsOutOfService"}', value: 1}
          - {labels: '{alertname="SidelabRunOverdue"}', value: 1}
          - {labels: '{alertname="SidelabHostDrifted"}', value: 1}
          - {labels: '{alertname="SidelabHostNotAudited"}', value: 1}
          - {labels: '{alertname="SidelabMoreVulnerabilitiesOpen"}', value: 1}
    alert_rule_test:
      - alertname: SidelabHostDrifted
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, host: a, when: next_boot}
            exp_annotations: {summary: a differs from sidelab_desired (next_boot). See audit.json.}
