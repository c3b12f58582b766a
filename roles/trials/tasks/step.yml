---
- name: step | Ask for the next trial
  sidelab.fleet.next_trial:
    run: "{{ __sidelab_run }}"
    forgiven: "{{ plan_result['forgiven'] }}"
  register: __trials_next

- name: step | Run the trial
  when: __trials_next['due']
  vars:
    __trials_trial: "{{ __trials_next['trial'] }}"
  block:
    - name: step | Boot into the config
      ansible.builtin.include_tasks: boot.yml
      when: __trials_trial['reboots']

    - name: step | Run the workloads
      ansible.builtin.include_role:
        name: sidelab.fleet.workloads
        tasks_from: measure
      vars:
        workloads_run: "{{ __sidelab_run['key'] }}"
        workloads_provisions: "{{ plan_result['provisions'] }}"
        workloads_trial: "{{ __trials_trial['token'] }}"
        workloads_per_process: "{{ __trials_trial['config']['per_process'] }}"
        workloads_after_boot: "{{ __trials_trial['reboots'] }}"

    - name: step | Prove and store the trial
      sidelab.fleet.store_trial:
        run: "{{ __sidelab_run }}"
        trial: "{{ __trials_trial }}"
        armed_in_boot: "{{ kernel_cmdline_result['boot_id'] | default(omit) }}"
        bios: "{{ bios_reading['reading'] if plan_result['sets_bios'] else omit }}"
        measured: "{{ workloads_result['measured'] }}"
  rescue:
    - name: step | Store the failure
      sidelab.fleet.store_trial:
        run: "{{ __sidelab_run }}"
        trial: "{{ __trials_trial }}"
        failure: "{{ ansible_failed_result }}"

- name: step | Run the checks, once for each config
  sidelab.fleet.checks:
    run: "{{ __sidelab_run }}"
    trial: "{{ __trials_next['trial'] }}"
    login_uid: "{{ survey_login['uid'] }}"
  become: "{{ (__sidelab_settings['checks_need_root'] and survey_login['needs_become']) or omit }}"
  when: __sidelab_settings['checks'] and __trials_next['due']
