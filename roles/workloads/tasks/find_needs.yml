---
- name: find_needs | Read the workloads
  sidelab.fleet._plan_provisions:
    workloads: "{{ workloads_planned }}"
  register: __workloads_found

- name: find_needs | Check the host, if the workloads depend on it
  when: __workloads_found['needs_survey']
  block:
    - name: find_needs | Survey the host
      ansible.builtin.include_role:
        name: sidelab.fleet.survey
      vars:
        survey_jobs: "{{ __workloads_found['jobs'] }}"
        survey_as_root: "{{ __workloads_found['as_root'] }}"

    - name: find_needs | Check what the workloads need
      ansible.builtin.include_tasks: check.yml
