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
          --guests {% for name in groups['guests'] | default([]) %}
          {{ name }}:{{ hostvars[name]['lab_flavour'] | default('') }}{% endfor %}
          --containers {{ groups['containers'] | default([]) | join(' ') }}
          --bmc {{ groups['with_bmc'] | default([]) | join(' ') }}
        chdir: "{{ project }}"
      changed_when: true
