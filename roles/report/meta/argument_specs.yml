---
argument_specs:
  main:
    short_description: Write a run's report and print its decision
    description:
      - >-
        The role runs once, on the controller, and registers C(report_result). The playbook C(sidelab.fleet.report) runs
        it.
      - You can use this role in your own playbook.
    examples: |
      - name: Write the report of the run named smt again
        ansible.builtin.include_role:
          name: sidelab.fleet.report
        vars:
          report_run_dir: reports/smt
    options:
      report_run_dir:
        description: The run folder. If not set, the one that sidelab_run names, or else the latest.
        type: str
      report_require_whole:
        description: After the report, fail if one of these hosts lacks results or is not in its stock state.
        type: list
        elements: str
        default: []
