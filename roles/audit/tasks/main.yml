---
- name: Parse each host's settings
  sidelab.fleet._check_settings:
  register: __sidelab_settings # noqa: var-naming[no-role-prefix]

- name: Read the host and compare it, or note why not
  when: __sidelab_settings['configs'] | default([]) is truthy
  block:
    - name: Read the host
      ansible.builtin.import_role:
        name: sidelab.fleet.apply
        tasks_from: read
        rolespec_validate: false

    - name: Compare the host with sidelab_desired
      sidelab.fleet._audit_host:
        survey: "{{ survey_result['survey'] }}"
        found: "{{ apply_found }}"
        bios: "{{ bios_survey['survey'] | default(omit) }}"
      register: audit_result
  rescue:
    - name: Note why the host could not be audited
      sidelab.fleet._audit_host:
        failure: "{{ ansible_failed_result }}"
      register: audit_result

- name: Store and print the audit, and fail if a host differs
  sidelab.fleet._show_audit:
    checked: __sidelab_settings
    audited: audit_result
  run_once: true
  any_errors_fatal: true
