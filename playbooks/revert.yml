---
- name: Return hosts to their own boot settings
  ansible.builtin.import_playbook: change.yml
  vars: {__sidelab_goal: revert}
