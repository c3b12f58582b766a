---
- name: Forget any earlier failure
  ansible.builtin.set_fact:
    __plan_failure: {}

- name: Survey the host, or note why not
  block:
    - name: Survey the host
      ansible.builtin.include_role:
        name: sidelab.fleet.survey
      vars:
        survey_boot: "{{ __sidelab_settings['reboots'] }}"
        survey_jobs: "{{ __sidelab_settings['jobs'] }}"
        survey_as_root: "{{ __sidelab_settings['as_root'] }}"

    - name: Check what its workloads need
      ansible.builtin.include_role:
        name: sidelab.fleet.workloads
        tasks_from: check

    - name: Survey its BIOS
      ansible.builtin.include_role:
        name: sidelab.fleet.bios
        tasks_from: survey
      when: __sidelab_settings['sets_bios']
  rescue:
    - name: Note why the survey failed
      ansible.builtin.set_fact:
        __plan_failure: "{{ ansible_failed_result }}"

- name: Plan the host's trials, or refuse it
  sidelab.fleet.plan_host:
    run: "{{ __sidelab_run }}"
    survey: "{{ survey_result['survey'] | default(omit) }}"
    bios: "{{ bios_survey['survey'] | default(omit) }}"
    failure: "{{ __plan_failure }}"
  register: plan_result

- name: Print the plan
  sidelab.fleet.show_plan:
    run: "{{ __sidelab_run }}"
    planned: plan_result
    checked: __sidelab_settings
  run_once: true
  any_errors_fatal: true
