---
# A trial imports the other roles' task files, and loads no role. Ansible keeps every role that it loads and walks them
# all for each task, so each trial would cost more than the last. A role's defaults do not load this way.
- name: trial | Run the trial
  block:
    # The host's name is in each item because Ansible merges equal items across hosts, which can change their order.
    - name: trial | Run the roles that prepare the boot, such as bios, microcode and kernel_cmdline
      ansible.builtin.include_tasks: "{{ role_path }}/../{{ __trials_file[0] }}"
      loop: "{{ __trials_next['tasks']['before_boot'] | product([inventory_hostname]) }}"
      loop_control:
        loop_var: __trials_file

    - name: trial | Reboot
      ansible.builtin.import_tasks: ../../reboot/tasks/main.yml
      vars:
        reboot_from_boot: "{{ __trials_armed_in_boot }}"
      when: trials_trial['reboots']

    - name: trial | Run the roles that act in the new boot
      ansible.builtin.include_tasks: "{{ role_path }}/../{{ __trials_file[0] }}"
      loop: "{{ __trials_next['tasks']['after_boot'] | product([inventory_hostname]) }}"
      loop_control:
        loop_var: __trials_file

    - name: trial | Prove the config
      ansible.builtin.import_tasks: ../../proof/tasks/main.yml
      vars:
        proof_config: "{{ trials_trial['config'] }}"
        proof_planned: true
        proof_bios: "{{ bios_reading['reading'] if plan_result['sets_bios'] else none }}"
        proof_trial: "{{ trials_trial['token'] if trials_trial['reboots'] else none }}"
        proof_previous_boot_id: "{{ __trials_armed_in_boot }}"
        proof_stock: "{{ plan_result['stock'] }}"
        proof_as_root: "{{ trials_trial['reboots'] }}"
        # This early proof only avoids running the workloads of a config that never works. Storing proves every trial.
        proof_deferred: "{{ not (trials_trial['untried'] and trials_trial['reboots']) }}"

    - name: trial | Run the workloads
      ansible.builtin.import_tasks: ../../workloads/tasks/main.yml
      vars:
        workloads_prepared: true
        workloads_run: "{{ __sidelab_run['key'] }}"
        workloads_provisions: "{{ plan_result['provisions'] | combine(__trials_next['provisions']) }}"
        workloads_trial: "{{ trials_trial['token'] }}"
        workloads_per_process: "{{ trials_trial['config']['per_process'] }}"
        workloads_after_boot: "{{ trials_trial['reboots'] }}"
        workloads_boot_id: "{{ reboot_result['boot_id'] if trials_trial['reboots'] else none }}"

    - name: trial | Prove the states that were read around the workloads, and store the trial
      sidelab.fleet._store_trial:
        trial: "{{ trials_trial }}"
        armed_in_boot: "{{ __trials_armed_in_boot }}"
        measured: "{{ workloads_result['measured'] }}"
  rescue:
    - name: trial | Store the failure
      sidelab.fleet._store_trial:
        trial: "{{ trials_trial }}"
        failure: "{{ ansible_failed_result }}"

- name: trial | Run its checks
  ansible.builtin.import_tasks: checks.yml
