---
argument_specs:
  main:
    short_description: Write a run's report and print its tables
    options:
      report_run_dir:
        description: The run folder. If empty, the one that sidelab_run names, or else the latest.
        type: raw
      report_require_whole:
        description: Hosts for which a gap, or a state other than stock, fails the play after the report.
        type: list
        elements: str
        default: []
