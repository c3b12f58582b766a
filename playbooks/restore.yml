---
- name: Put hosts back after an interrupted run
  hosts: "{{ sidelab_hosts | default('fleet') }}"
  gather_facts: false
  tasks:
    - name: Check the controller
      ansible.builtin.import_role:
        name: sidelab.fleet.sidelab
        tasks_from: preflight

    - name: Look for what a run left behind
      ansible.builtin.import_role:
        name: sidelab.fleet.survey

    - name: Undo it
      ansible.builtin.import_role:
        name: sidelab.fleet.restore
      vars:
        restore_boot: "{{ survey_result['survey']['boot']['touched'] }}"
        restore_provisions:
          as_root: "{{ survey_result['survey']['root_has_files'] }}"
          tuning: "{{ survey_result['survey']['tuning']['touched'] }}"
