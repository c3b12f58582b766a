---
- name: Find the fleet
  ansible.builtin.import_playbook: find_fleet.yml

- name: Survey the fleet, with no reboot and no root
  hosts: "{{ sidelab_hosts | default('fleet') }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Check the controller
      ansible.builtin.import_role:
        name: sidelab.fleet.sidelab
        tasks_from: preflight

    - name: Read every host, and group them
      ansible.builtin.import_role:
        name: sidelab.fleet.census
