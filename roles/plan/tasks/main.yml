---
- name: Survey the host and plan its trials, or refuse it
  block:
    - name: Survey the host
      ansible.builtin.import_role:
        name: sidelab.fleet.survey
        rolespec_validate: false
        public: false
      vars:
        survey_boot: "{{ __sidelab_settings['may_reboot'] }}"
        survey_jobs: "{{ __sidelab_settings['jobs'] }}"
        survey_services: "{{ __sidelab_settings['services'] }}"
        survey_as_root: "{{ __sidelab_settings['as_root'] }}"

    - name: Find the machines that have several names
      sidelab.fleet._find_aliases:
        run: "{{ __sidelab_run }}"
        surveyed: survey_result
      register: plan_aliases
      run_once: true

    - name: Check that the host can get what its workloads need
      ansible.builtin.include_role:
        name: sidelab.fleet.workloads
        tasks_from: check
      when: __sidelab_settings['tunes'] or __sidelab_settings['loads'] is truthy or survey_result['survey']['installable'] is truthy

    - name: Survey its BIOS
      ansible.builtin.include_role:
        name: sidelab.fleet.bios
        tasks_from: survey
      when: __sidelab_settings['sets_bios']

    - name: Plan the host's trials
      sidelab.fleet._plan_host:
        run: "{{ __sidelab_run }}"
        survey: "{{ survey_result['survey'] }}"
        bios: "{{ bios_survey['survey'] | default(omit) }}"
        aliases: "{{ plan_aliases['aliases'] }}"
        checked: __sidelab_settings
        python: "{{ survey_login['interpreter'] }}"
      register: plan_result
  rescue:
    - name: Refuse the host
      sidelab.fleet._plan_host:
        run: "{{ __sidelab_run }}"
        failure: "{{ ansible_failed_result }}"
      register: plan_result

- name: Print the plan
  sidelab.fleet._show_plan:
    run: "{{ __sidelab_run }}"
    planned: plan_result
    checked: __sidelab_settings
  register: plan_fleet
  run_once: true
  any_errors_fatal: true

- name: Mark the hosts that are out of service already
  ansible.builtin.group_by:
    key: sidelab_interrupted
  changed_when: false
  when: plan_result['interrupted'] | default(false)

- name: Put the hosts that were drawn in their random order
  ansible.builtin.add_host:
    name: "{{ __plan_host }}"
    groups: sidelab_pass_1
  loop: "{{ plan_fleet['first'] }}"
  loop_control:
    loop_var: __plan_host
  changed_when: false
  run_once: true
