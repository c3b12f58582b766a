---
- name: measure | Run the workloads and collect their output
  sidelab.fleet.measure:
    run: "{{ workloads_run }}"
    workloads: "{{ workloads_planned }}"
    trial: "{{ workloads_trial }}"
    per_process: "{{ workloads_per_process }}"
    after_boot: "{{ workloads_after_boot }}"
  register: workloads_result
