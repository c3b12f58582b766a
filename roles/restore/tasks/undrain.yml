---
- name: undrain | See that its hook is known
  sidelab.fleet.close_host:
    returning: true

- name: undrain | Run the hook
  ansible.builtin.include_tasks:
    file: "{{ __sidelab_turn['undrain'] }}"
    apply:
      timeout: "{{ __restore_hook_timeout }}"
