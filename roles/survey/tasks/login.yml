---
- name: login | Find a usable Python
  sidelab.fleet._find_python:
  register: survey_login

- name: login | Use that Python from now on
  ansible.builtin.set_fact:
    ansible_python_interpreter: "{{ survey_login['interpreter'] }}" # noqa: var-naming[no-role-prefix]
