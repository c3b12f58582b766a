---
- name: prepare | Send the workloads' files
  sidelab.fleet.workspace:
    run: "{{ workloads_run }}"
    workloads: "{{ workloads_planned }}"
