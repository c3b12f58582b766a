---
- name: second_stage | Choose the rounds from the noise of the first ones
  sidelab.fleet._second_stage:
    run: "{{ __sidelab_run }}"
  register: __trials_second_stage

- name: second_stage | Run the trials of the added rounds
  ansible.builtin.include_role:
    name: sidelab.fleet.trials
    tasks_from: steps
  vars:
    __trials_steps: "{{ __trials_second_stage['steps'] }}"
