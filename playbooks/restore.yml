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
        - name: Keep why it failed
          ansible.builtin.set_fact:
            __restore_unseen: "{{ ansible_failed_result }}"

        # A BIOS setting may be why it does not boot.
        - name: Have its BMC put the settings back all the same
          ansible.builtin.import_role:
            name: sidelab.fleet.bios
            tasks_from: restore

        - name: Survey it again, if that has brought it back
          ansible.builtin.include_role:
            name: sidelab.fleet.survey
          when: bios_result is changed

        - name: Give up on the host
          ansible.builtin.fail:
            msg: "{{ __restore_unseen['msg'] }}"
          when: bios_result is not changed

    - name: Undo it
      ansible.builtin.import_role:
        name: sidelab.fleet.restore
      vars:
        restore_boot: "{{ survey_result['survey']['boot']['touched'] }}"
        restore_provisions:
          as_root: "{{ survey_result['survey']['root_has_files'] }}"
          tuning: "{{ survey_result['survey']['tuning']['touched'] }}"
