---
- name: undrain | Check that the hook is known
  sidelab.fleet._close_host:
    returning: true

- name: undrain | Run the hook
  ansible.builtin.include_tasks:
    file: "{{ __sidelab_session['undrain'] }}"
    apply:
      timeout: "{{ __restore_hook_timeout }}"
