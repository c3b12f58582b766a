---
- name: restore | Remove the workloads' files
  sidelab.fleet.workspace:
    state: absent
    run: "{{ workloads_run }}"
