---
- name: Log in and find Python
  ansible.builtin.import_tasks: login.yml

- name: Read the host
  sidelab.fleet.survey:
    boot: "{{ survey_boot }}"
    jobs: "{{ survey_jobs }}"
    services: "{{ survey_services }}"
    sample: "{{ survey_sample }}"
    login_uid: "{{ survey_login['uid'] if __survey_elevated else omit }}"
  vars:
    __survey_elevated: "{{ (survey_boot | bool or survey_as_root | bool) and survey_login['needs_become'] }}"
  become: "{{ __survey_elevated }}"
  register: survey_result
