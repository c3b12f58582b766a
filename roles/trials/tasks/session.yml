---
- name: session | Run the host's trials
  block:
    - name: session | Collect the trial that an interrupted session had begun
      ansible.builtin.include_tasks: collect.yml
      vars:
        trials_trial: "{{ __trials_opened['unfinished'] }}"
      when: __trials_opened['unfinished'] is not none

    - name: session | Take the host out of service
      ansible.builtin.include_tasks: drain.yml
      vars:
        __trials_hook_timeout: "{{ plan_result['hook_timeout'] }}"
      when: __sidelab_session['drain'] is not none

    # Public, because each trial imports this role's tasks, and they need its variables.
    - name: session | Prepare the workloads
      ansible.builtin.import_role:
        name: sidelab.fleet.workloads
        tasks_from: prepare
        rolespec_validate: false
        public: true
      vars:
        workloads_run: "{{ __sidelab_run['key'] }}"
        workloads_provisions: "{{ plan_result['provisions'] }}"

    # Imported as a role, so that `meta: end_role` can end the loop early.
    - name: session | Run the planned trials
      ansible.builtin.import_role:
        name: sidelab.fleet.trials
        tasks_from: steps
        rolespec_validate: false
        public: false
      vars:
        __trials_steps: "{{ __trials_opened['steps'] }}"

    - name: session | Go on until the precision is reached
      ansible.builtin.include_tasks: second_stage.yml
      when: plan_result['two_stages']
  rescue:
    - name: session | Record why the trials stopped
      sidelab.fleet._close_host:
        stopped_by: "{{ ansible_failed_result }}"

- name: session | Put the host back, and record how it was left
  block:
    - name: session | Restore the host
      ansible.builtin.import_role:
        name: sidelab.fleet.restore
        rolespec_validate: false
        public: false
      vars:
        restore_boot: "{{ plan_result['keeps_journal'] }}"
        restore_bios: "{{ plan_result['sets_bios'] }}"
        restore_stock: "{{ plan_result['stock'] }}"
        restore_provisions: "{{ plan_result['provisions'] }}"
        restore_run: "{{ __sidelab_run['key'] }}"

    - name: session | Return it to service
      ansible.builtin.include_role:
        name: sidelab.fleet.restore
        tasks_from: undrain
      vars:
        __restore_hook_timeout: "{{ plan_result['hook_timeout'] }}"
      when: __sidelab_session['owes_undrain']

    - name: session | Record that the host is stock
      sidelab.fleet._close_host:
  rescue:
    - name: session | Record that the host is not back
      sidelab.fleet._close_host:
        failure: "{{ ansible_failed_result }}"
