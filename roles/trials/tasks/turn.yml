---
- name: turn | Run the host's trials
  block:
    - name: turn | Collect the trial that an interrupted turn had begun
      ansible.builtin.include_tasks: collect.yml
      vars:
        __trials_trial: "{{ __trials_opened['unfinished'] }}"
      when: __trials_opened['unfinished'] is not none

    - name: turn | Take the host out of service
      ansible.builtin.include_tasks: drain.yml
      when: __sidelab_turn['drain'] is not none

    - name: turn | Prepare the workloads
      ansible.builtin.import_role:
        name: sidelab.fleet.workloads
        tasks_from: prepare
        rolespec_validate: false
        public: false
      vars:
        workloads_run: "{{ __sidelab_run['key'] }}"
        workloads_provisions: "{{ plan_result['provisions'] }}"

    # As a role, which a step can end.
    - name: turn | Take the steps
      ansible.builtin.import_role:
        name: sidelab.fleet.trials
        tasks_from: steps
        rolespec_validate: false
        public: false
      vars:
        __trials_steps: "{{ plan_result['steps'] }}"

    - name: turn | Go on until the precision is reached
      ansible.builtin.include_tasks: second_stage.yml
      when: plan_result['two_stages']
  rescue:
    - name: turn | Record why the trials stopped
      sidelab.fleet.close_host:
        stopped_by: "{{ ansible_failed_result }}"

- name: turn | Put the host back, and record how it was left
  block:
    - name: turn | Restore the host
      ansible.builtin.import_role:
        name: sidelab.fleet.restore
        rolespec_validate: false
        public: false
      vars:
        restore_boot: "{{ plan_result['reboots'] }}"
        restore_bios: "{{ plan_result['sets_bios'] }}"
        restore_stock: "{{ plan_result['stock'] }}"
        restore_provisions: "{{ plan_result['provisions'] }}"
        restore_run: "{{ __sidelab_run['key'] }}"

    - name: turn | Return it to service
      ansible.builtin.include_role:
        name: sidelab.fleet.restore
        tasks_from: undrain
      vars:
        __restore_hook_timeout: "{{ plan_result['hook_timeout'] }}"
      when: __sidelab_turn['owes_undrain']

    - name: turn | Record that the host is stock
      sidelab.fleet.close_host:
  rescue:
    - name: turn | Record that the host is not back
      sidelab.fleet.close_host:
        failure: "{{ ansible_failed_result }}"
