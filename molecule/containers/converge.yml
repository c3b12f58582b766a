---
- name: Run the main job
  ansible.builtin.import_playbook: ../../run-matrix.yml
