---
- name: Take one guest's mitigations apart by the preset, and another's by hand
  ansible.builtin.import_playbook: ../../run-matrix.yml
