---
- name: Find the fleet
  ansible.builtin.import_playbook: find_fleet.yml

- name: Compare each host with sidelab_desired, and change nothing
  hosts: "{{ sidelab_hosts | default('fleet') }}"
  gather_facts: false
  strategy: linear
  vars:
    __sidelab_goal: audit
  tasks:
    - name: Check the controller
      ansible.builtin.import_role:
        name: sidelab.fleet.sidelab
        tasks_from: preflight

    - name: Audit the hosts
      ansible.builtin.import_role:
        name: sidelab.fleet.audit
