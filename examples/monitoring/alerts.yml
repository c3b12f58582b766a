---
# Prometheus rules for a run every month and an audit every day. An alert ends when a later run or audit clears it.
groups:
  - name: sidelab
    rules:
      - alert: SidelabGateFailed
        expr: sidelab_run_outcome{outcome="fail"} == 1
        labels: {severity: warning}
        annotations:
          summary: The candidate failed the gate. Do not roll it out.

      - alert: SidelabCannotTell
        expr: sidelab_run_outcome{outcome="unknown"} == 1
        labels: {severity: info}
        annotations:
          summary: The results do not decide the gate. The report says what would.

      # A run counts as broken until it ends, so one that is still going gets a day.
      - alert: SidelabRunBroken
        expr: >-
          sidelab_run_outcome{outcome="broken"} == 1 and ignoring (outcome)
          (sidelab_run_end_timestamp_seconds or time() - sidelab_run_start_timestamp_seconds > 86400)
        labels: {severity: warning}
        annotations:
          summary: The run broke or died. Check its hosts with `sidelab status`.

      - alert: SidelabHostsOutOfService
        expr: sidelab_run_hosts{status=~"lost|not_stock|drained"} > 0
        labels: {severity: critical}
        annotations:
          summary: "Hosts that the run left {{ $labels.status }}: {{ $value }}. Run the playbook sidelab.fleet.restore."

      - alert: SidelabRunOverdue
        expr: time() - sidelab_run_start_timestamp_seconds > 40 * 86400 or absent(sidelab_run_start_timestamp_seconds)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: No run has started for 40 days, or its metrics are missing.

      - alert: SidelabHostDrifted
        expr: sidelab_audit_differences > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} differs from sidelab_desired ({{ $labels.when }}). See audit.json."

      - alert: SidelabHostNotAudited
        expr: sidelab_audit_host_readable == 0
        labels: {severity: warning}
        annotations:
          summary: "The audit could not read {{ $labels.host }}."

      - alert: SidelabAuditOverdue
        expr: time() - sidelab_audit_timestamp_seconds > 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: No audit has run for two days.

      # This one ends after a day.
      - alert: SidelabMoreVulnerabilitiesOpen
        expr: sidelab_survey_open_vulnerabilities > sidelab_survey_open_vulnerabilities offset 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has more open vulnerabilities than yesterday ({{ $labels.threat_model }})."
