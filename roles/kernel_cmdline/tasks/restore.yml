---
- name: restore | Undo what the host's journal lists
  sidelab.fleet.boot_entry:
    state: absent
  become: "{{ survey_login['needs_become'] | default(true) }}"
  register: kernel_cmdline_result
