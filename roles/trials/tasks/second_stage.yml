---
- name: second_stage | Choose the rounds from the noise of the first ones
  sidelab.fleet.second_stage:
    run: "{{ __sidelab_run }}"
  register: __trials_second_stage

- name: second_stage | Take each further step
  ansible.builtin.include_tasks: step.yml
  loop: "{{ range(__trials_second_stage['steps']) | list }}"
  loop_control:
    loop_var: __trials_step
