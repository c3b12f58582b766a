---
- name: Make sidelab_desired permanent
  ansible.builtin.import_playbook: change.yml
  vars: {__sidelab_goal: apply}
