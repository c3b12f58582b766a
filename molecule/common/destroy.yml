---
- name: Destroy
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Remove the hosts
      ansible.builtin.command:
        cmd: "{{ ansible_playbook_python }} -m lab down {{ site }}"
        chdir: "{{ project }}"
      changed_when: true
