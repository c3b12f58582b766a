---
- name: Write the report and print its decision
  sidelab.fleet.report:
    run_dir: "{{ report_run_dir }}"
    require_whole: "{{ report_require_whole }}"
  run_once: true
  register: report_result
