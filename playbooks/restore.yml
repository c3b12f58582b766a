---
- name: Find the fleet
  ansible.builtin.import_playbook: find_fleet.yml

- name: Check the controller
  hosts: "{{ sidelab_hosts | default('fleet') }}"
  gather_facts: false
  strategy: linear
  tasks:
    - name: Check the controller
      ansible.builtin.import_role:
        name: sidelab.fleet.sidelab
        tasks_from: preflight

- name: Put hosts back after an interrupted run
  hosts: "{{ sidelab_hosts | default('fleet') }}"
  gather_facts: false
  strategy: host_pinned
  tasks:
    - name: Restore the host
      ansible.builtin.import_role:
        name: sidelab.fleet.restore
        tasks_from: from_any_state
