---
# The loop is over numbers, not trials. Ansible merges hosts by loop item, which would undo their shuffled orders.
- name: steps | Run one trial after another
  ansible.builtin.include_tasks: step.yml
  loop: "{{ range(__trials_steps) | list }}"
  loop_control:
    loop_var: __trials_step
