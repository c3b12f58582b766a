---
- name: Check that each kernel got the addon's option once, though only the newer one loads addons
  ansible.builtin.assert:
    that:
      - older['before']['kernel'].startswith('6.1.')
      - older['before']['cmdline'].count('consoleblank') == 1
      - trial['before']['cmdline'].count('consoleblank') == 1
  vars:
    older: "{{ lookup('ansible.builtin.file', trials ~ '/r001-c03.json') | from_json }}"
