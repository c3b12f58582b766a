---
- name: Measure what mitigations cost on the fleet
  ansible.builtin.import_playbook: playbooks/run_matrix.yml
