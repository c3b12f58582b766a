---
- name: step | Ask for the next trial
  sidelab.fleet._next_trial:
    earlier_failures: "{{ plan_result['earlier_failures'] }}"
  register: __trials_next

# Otherwise a stopped host would wait for its restore while Ansible skips hundreds of iterations.
- name: step | End the loop if no trial is due
  ansible.builtin.meta: end_role
  when: not __trials_next['due']

- name: step | Run the trial
  ansible.builtin.include_tasks: trial.yml
  vars:
    trials_trial: "{{ __trials_next['trial'] }}"
