---
- name: close | Prove that nothing of the trial is left, and return the host to service
  block:
    - name: close | Leave a default boot that was taken back
      sidelab.fleet.reboot:
      become: "{{ survey_login['needs_become'] }}"
      when: __apply_given_up['taken_back'] | default(false)

    - name: close | Restore the host
      ansible.builtin.import_role:
        name: sidelab.fleet.restore
        rolespec_validate: false
        public: false
      vars:
        restore_boot: true
        restore_bios: "{{ apply_plan['sets_bios'] }}"
        # A proven change is the host's stock state from now on.
        restore_stock: "{{ none if __apply_proven['proven'] | default(false) else apply_plan['stock'] }}"
        restore_provisions: {as_root: false}
        restore_run: "{{ __sidelab_run['key'] }}"

    - name: close | Return it to service
      ansible.builtin.include_role:
        name: sidelab.fleet.restore
        tasks_from: undrain
      vars:
        __restore_hook_timeout: "{{ apply_plan['hook_timeout'] }}"
      when: __sidelab_session['owes_undrain']

    - name: close | Let the hosts that wait for this canary start
      sidelab.fleet._change_host:
        step: go_on

    - name: close | Record that the host is back
      sidelab.fleet._close_host:
  rescue:
    - name: close | Stop the roll-out
      sidelab.fleet._change_host:
        step: stop

    - name: close | Record that the host is not back
      sidelab.fleet._close_host:
        failure: "{{ ansible_failed_result }}"
