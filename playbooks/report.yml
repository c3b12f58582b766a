---
- name: Render a stored run again
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Check the controller
      ansible.builtin.import_role:
        name: sidelab.fleet.sidelab
        tasks_from: preflight

    - name: Render the run that sidelab_run names, or else the latest
      ansible.builtin.import_role:
        name: sidelab.fleet.report
