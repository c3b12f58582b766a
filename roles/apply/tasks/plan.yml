---
- name: plan | Leave a host without sidelab_desired alone
  ansible.builtin.meta: end_host
  when: __sidelab_settings['configs'] is falsy

- name: plan | Read the host and plan its change, or refuse it
  block:
    - name: plan | Bring back a host that an interrupted apply or revert has left out of service
      ansible.builtin.include_role:
        name: sidelab.fleet.restore
        tasks_from: from_any_state
      vars:
        __restore_in_run: "{{ __sidelab_run }}"
      when: __sidelab_settings['left_by_a_change'] and not ansible_check_mode

    - name: plan | Read the host
      ansible.builtin.import_tasks: read.yml

    - name: plan | Find the machines that have several names
      sidelab.fleet._find_aliases:
        run: "{{ __sidelab_run }}"
        surveyed: survey_result
      register: __apply_aliases
      run_once: true

    - name: plan | Plan the host's change
      sidelab.fleet._plan_change:
        run: "{{ __sidelab_run }}"
        survey: "{{ survey_result['survey'] }}"
        found: "{{ apply_found }}"
        bios: "{{ bios_survey['survey'] | default(omit) }}"
        aliases: "{{ __apply_aliases['aliases'] }}"
        python: "{{ survey_login['interpreter'] }}"
      register: apply_plan
  rescue:
    - name: plan | Refuse the host
      sidelab.fleet._plan_change:
        run: "{{ __sidelab_run }}"
        failure: "{{ ansible_failed_result }}"
      register: apply_plan

- name: plan | Print the plan
  sidelab.fleet._show_change:
    run: "{{ __sidelab_run }}"
    planned: apply_plan
    checked: __sidelab_settings
  register: apply_fleet
  run_once: true
  any_errors_fatal: true
