---
- name: Check that stock and the trial took the same attempt, and that each guest took its own
  ansible.builtin.assert:
    that:
      - ('panic=-1' in before) == (inventory_hostname == 'initrdless')
      - ('panic=-1' in trial['before']['cmdline']) == (inventory_hostname == 'initrdless')
  vars:
    before: "{{ (lookup('ansible.builtin.file', trials ~ '/../survey.json') | from_json)['state']['cmdline'] }}"
