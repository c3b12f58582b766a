---
- name: platform | Keep services off in the BIOS's own reboots, if it may weaken the host
  sidelab.fleet.boot_entry:
    state: guarded
  become: "{{ survey_login['needs_become'] }}"
  when: plan_result['sets_bios']

# With reboots of its own: firmware that resets to apply a change can use up a one-shot entry.
- name: platform | Bring the BIOS to the config's state
  ansible.builtin.include_role:
    name: sidelab.fleet.bios
  vars:
    bios_config: "{{ __trials_trial['config']['bios'] }}"
    bios_reboot: true
  when: plan_result['sets_bios']

- name: platform | Send the config's microcode
  ansible.builtin.include_role:
    name: sidelab.fleet.microcode
    tasks_from: prepare
  vars:
    microcode_source: "{{ __trials_trial['config']['microcode'] }}"
  when: __trials_trial['config']['microcode'] is not none
