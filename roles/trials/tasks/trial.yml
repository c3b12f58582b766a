---
# A trial calls the actions of the roles kernel_cmdline, reboot, proof and workloads itself. Ansible keeps every role
# that it loads and walks them all for each task, so a role in here would make each trial dearer than the last.
- name: trial | Run the trial
  block:
    - name: trial | Boot into the config
      ansible.builtin.import_tasks: boot.yml
      when: __trials_trial['reboots']

    - name: trial | Set the clock, and run the loads that come from other hosts
      ansible.builtin.include_role:
        name: sidelab.fleet.workloads
        tasks_from: surround
      vars:
        workloads_run: "{{ __sidelab_run['key'] }}"
        workloads_provisions: "{{ plan_result['provisions'] }}"
        workloads_trial: "{{ __trials_trial['token'] }}"
        workloads_per_process: "{{ __trials_trial['config']['per_process'] }}"
        workloads_after_boot: "{{ __trials_trial['reboots'] }}"
      when: plan_result['provisions']['tuning'] is truthy or plan_result['provisions']['loads'] is truthy

    - name: trial | Measure, prove and store
      ansible.builtin.import_tasks: measure.yml
  rescue:
    - name: trial | Store the failure
      sidelab.fleet.store_trial:
        trial: "{{ __trials_trial }}"
        failure: "{{ ansible_failed_result }}"

- name: trial | Run its checks
  ansible.builtin.import_tasks: checks.yml
