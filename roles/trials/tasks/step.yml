---
- name: step | Ask for the next trial
  sidelab.fleet._next_trial:
    forgiven: "{{ plan_result['forgiven'] }}"
  register: __trials_next

# Or a host that has been stopped would wait for its restore while hundreds of steps are skipped.
- name: step | Leave the other steps out once none is due
  ansible.builtin.meta: end_role
  when: not __trials_next['due']

- name: step | Run it
  ansible.builtin.include_tasks: trial.yml
  vars:
    trials_trial: "{{ __trials_next['trial'] }}"
