---
- name: Run the host's trials
  block:
    - name: Prepare the workloads
      ansible.builtin.include_role:
        name: sidelab.fleet.workloads
        tasks_from: prepare
      vars:
        workloads_run: "{{ __sidelab_run['key'] }}"
        workloads_provisions: "{{ plan_result['provisions'] }}"

    # Over step numbers, not trials: Ansible merges hosts by loop item, which would undo their shuffles.
    - name: Take each step
      ansible.builtin.include_tasks: step.yml
      loop: "{{ range(plan_result['steps']) | list }}"
      loop_control:
        loop_var: __trials_step

    - name: Go on until the precision is reached
      ansible.builtin.include_tasks: second_stage.yml
      when: plan_result['two_stages']
  rescue:
    - name: Record why the trials stopped
      sidelab.fleet.close_host:
        run: "{{ __sidelab_run }}"
        stopped_by: "{{ ansible_failed_result }}"

- name: Put the host back, and record how it was left
  block:
    - name: Restore the host
      ansible.builtin.include_role:
        name: sidelab.fleet.restore
      vars:
        restore_boot: "{{ plan_result['reboots'] }}"
        restore_bios: "{{ plan_result['sets_bios'] }}"
        restore_stock: "{{ plan_result['stock'] }}"
        restore_provisions: "{{ plan_result['provisions'] }}"
        restore_run: "{{ __sidelab_run['key'] }}"

    - name: Record that the host is stock
      sidelab.fleet.close_host:
        run: "{{ __sidelab_run }}"
  rescue:
    - name: Record that the host is not stock
      sidelab.fleet.close_host:
        run: "{{ __sidelab_run }}"
        failure: "{{ ansible_failed_result }}"
