---
- name: Check that a new run is refused, because {{ layout_reason }}
  ansible.builtin.command: >-
    {{ run_playbook }} --inventory {{ playbook_dir }}/inventory.yml {{ project }}/run-matrix.yml --check -e sidelab_run=refused
  delegate_to: localhost
  changed_when: false
  register: refused
  failed_when: refused['rc'] == 0 or layout_reason not in refused['stdout'].split() | join(' ')
