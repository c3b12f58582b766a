---
- name: change | Try the change, make it permanent and prove it
  block:
    - name: change | Take the host out of service
      ansible.builtin.include_role:
        name: sidelab.fleet.trials
        tasks_from: drain
      vars:
        __trials_hook_timeout: "{{ apply_plan['hook_timeout'] }}"
      when: __sidelab_session['drain'] is not none

    - name: change | Begin the trial, unless the roll-out has stopped
      sidelab.fleet._next_trial:
        earlier_failures: []
      register: __apply_next

    - name: change | Go on with the trial
      ansible.builtin.include_tasks: try_and_write.yml
      vars:
        trials_trial: "{{ __apply_next['trial'] }}"
      when: __apply_next['due']
  rescue:
    - name: change | Stop the roll-out, and take back what was written
      sidelab.fleet._change_host:
        step: give_up
        planned: "{{ apply_plan }}"
        failure: "{{ ansible_failed_result }}"
      become: "{{ survey_login['needs_become'] }}"
      register: __apply_given_up
      # The host must be restored whatever happens here.
      failed_when: false
