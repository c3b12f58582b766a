---
- name: Take one guest's mitigations apart by the preset, one's by hand, and one's by threat model
  ansible.builtin.import_playbook: ../../run-matrix.yml
