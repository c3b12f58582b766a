---
- name: Find a way in
  ansible.builtin.import_tasks: login.yml

- name: Read the host
  sidelab.fleet.survey:
    boot: "{{ survey_boot }}"
    jobs: "{{ survey_jobs }}"
  become: "{{ survey_boot | bool and survey_login['needs_become'] }}"
  register: survey_result
