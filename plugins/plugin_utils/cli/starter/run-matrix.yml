---
- name: Measure what mitigations cost on the fleet
  ansible.builtin.import_playbook: sidelab.fleet.run_matrix
