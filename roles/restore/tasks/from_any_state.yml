---
- name: from_any_state | Read the host's last session from the run folders
  sidelab.fleet._recall_session:
    controller: "{{ __restore_in_run['controller'] | default(omit) }}"
  register: __restore_recalled

- name: from_any_state | Recover the host
  block:
    - name: from_any_state | Reach the host, and lock it
      ansible.builtin.import_tasks: break_lock.yml
      vars:
        __sidelab_session: "{{ __restore_recalled['session'] }}"

    - name: from_any_state | Undo the run
      vars:
        __sidelab_session: "{{ __restore_locked['session'] }}"
      block:
        # A failure is ignored here. The proof of the stock state names any switch that is still set.
        - name: from_any_state | Put run-time switches back
          sidelab.fleet._run_time:
            state: absent
          become: "{{ survey_login['needs_become'] }}"
          failed_when: false
          when: survey_result['survey']['left_switched'] | default([]) is truthy

        - name: from_any_state | Restore the host
          ansible.builtin.import_tasks: main.yml
          vars:
            restore_boot: "{{ survey_result['survey']['boot']['touched'] }}"
            restore_stock: "{{ __restore_recalled['stock'] }}"
            restore_provisions:
              as_root: "{{ survey_result['survey']['root_has_files'] }}"

        - name: from_any_state | Return the host to service, if a run had drained it
          ansible.builtin.include_tasks: undrain.yml
          vars:
            __restore_hook_timeout: "{{ __restore_recalled['hook_timeout'] }}"
          when: __sidelab_session['owes_undrain'] and not ansible_check_mode

        - name: from_any_state | Record that the host is stock
          sidelab.fleet._close_host:
            of_every_run: true
  rescue:
    - name: from_any_state | Record that the host is not back
      sidelab.fleet._close_host:
        failure: "{{ ansible_failed_result }}"
      vars:
        __sidelab_session: "{{ __restore_recalled['session'] }}"

    - name: from_any_state | Fail, so that the exit status says so
      ansible.builtin.fail:
        msg: "{{ 'It cannot be restored: ' ~ ansible_failed_result['msg'] if ansible_check_mode else 'It is not back in service.' }}"
      # A run goes on to its report, which fails it.
      when: __restore_in_run is undefined
