---
- name: Create
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Start the hosts
      ansible.builtin.command:
        cmd: >-
          {{ ansible_playbook_python }} -m lab up {{ site }}
          --guests {{ groups['guests'] | default([]) | join(' ') }}
          --containers {{ groups['containers'] | join(' ') }}
        chdir: "{{ project }}"
      changed_when: true
