---
- name: Survey the host, or note why not
  block:
    - name: Survey the host
      ansible.builtin.include_role:
        name: sidelab.fleet.survey
      vars:
        survey_sample: true

    - name: Keep the survey
      ansible.builtin.set_fact:
        __census_host: {survey: "{{ survey_result['survey'] }}"}
  rescue:
    - name: Note why the survey failed
      ansible.builtin.set_fact:
        __census_host: {failure: "{{ ansible_failed_result }}"}

- name: Write the fleet's survey and print it
  sidelab.fleet._census:
    surveyed: __census_host
  run_once: true
  any_errors_fatal: true
