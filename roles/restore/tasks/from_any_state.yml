---
- name: from_any_state | See what the run folders know of the host
  sidelab.fleet.recall_turn:
    controller: "{{ __restore_in_run['controller'] | default(omit) }}"
  register: __restore_recalled

- name: from_any_state | Put the host right
  block:
    - name: from_any_state | Reach it, and lock it
      ansible.builtin.import_tasks: seize.yml
      vars:
        __sidelab_turn: "{{ __restore_recalled['turn'] }}"

    - name: from_any_state | Undo the run
      vars:
        __sidelab_turn: "{{ __restore_seized['turn'] }}"
      block:
        - name: from_any_state | Restore the host
          ansible.builtin.import_tasks: main.yml
          vars:
            restore_boot: "{{ survey_result['survey']['boot']['touched'] }}"
            restore_stock: "{{ __restore_recalled['stock'] }}"
            restore_provisions:
              as_root: "{{ survey_result['survey']['root_has_files'] }}"
              tuning: "{{ survey_result['survey']['tuning']['touched'] }}"

        - name: from_any_state | Return it to service, if a run had taken it out
          ansible.builtin.include_tasks: undrain.yml
          vars:
            __restore_hook_timeout: "{{ __restore_recalled['hook_timeout'] }}"
          when: __sidelab_turn['owes_undrain'] and not ansible_check_mode

        - name: from_any_state | Record that the host is stock
          sidelab.fleet.close_host:
            of_every_run: true
  rescue:
    - name: from_any_state | Record that the host is not back
      sidelab.fleet.close_host:
        failure: "{{ ansible_failed_result }}"
      vars:
        __sidelab_turn: "{{ __restore_recalled['turn'] }}"

    - name: from_any_state | Fail, so that the exit status says so
      ansible.builtin.fail:
        msg: "{{ 'It cannot be restored: ' ~ ansible_failed_result['msg'] if ansible_check_mode else 'It is not back in service.' }}"
      # A run goes on to its report, which fails it.
      when: __restore_in_run is undefined
