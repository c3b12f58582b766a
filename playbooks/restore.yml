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
      block:
        - name: Survey the host
          ansible.builtin.import_role:
            name: sidelab.fleet.survey
      rescue:
        # A BIOS setting may be why it does not boot.
        - name: Have its BMC put the settings back all the same
          ansible.builtin.import_role:
            name: sidelab.fleet.bios
            tasks_from: restore

        - name: Survey it again, or give up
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
