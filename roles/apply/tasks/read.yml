---
- name: read | Survey the host
  ansible.builtin.import_role:
    name: sidelab.fleet.survey
    rolespec_validate: false
    public: false
  vars:
    survey_boot: true
    survey_services: "{{ __sidelab_settings['services'] }}"

- name: read | Read its boot settings
  sidelab.fleet._read_boot_settings:
    survey: "{{ survey_result['survey'] }}"
  become: "{{ survey_login['needs_become'] }}"
  register: apply_found

- name: read | Survey its BIOS
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
    tasks_from: survey
  when: apply_found['reads_bios']
