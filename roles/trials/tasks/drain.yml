---
- name: drain | Run the hook
  ansible.builtin.include_tasks:
    file: "{{ __sidelab_session['drain'] }}"
    apply:
      timeout: "{{ __trials_hook_timeout }}"

- name: drain | Check that no guest is left
  sidelab.fleet._check_drained:
